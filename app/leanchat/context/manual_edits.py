"""Edits that the user requests. Each function returns the edits or raises `LeanchatError`."""

from collections.abc import Sequence
from dataclasses import replace

from leanchat.context import placeholders
from leanchat.context.edit_state import EditState
from leanchat.context.request_builder import find_last_reply_position
from leanchat.context.terms import build_term_index, extract_message_terms
from leanchat.core.edits import (
    ClearEdit,
    ContextEdit,
    PinEdit,
    RestoreEdit,
    SummaryEdit,
    UndoSummaryEdit,
)
from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import Message
from leanchat.core.tokens import estimate_tokens


def clear_result(
    history: Sequence[Message], edits: Sequence[ContextEdit], position: int
) -> tuple[ContextEdit, ...]:
    message, edit_state = _get_result_message(history, position), EditState(edits)
    if position in edit_state.cleared:
        return ()
    if position > find_last_reply_position(history):
        raise LeanchatError(
            TranslatableString("The model has not answered this result yet, so it stays for now.")
        )
    index_tokens = placeholders.compute_index_tokens(message.tokens)
    index = build_term_index(extract_message_terms(message), index_tokens, set(), estimate_tokens)
    placeholder = placeholders.format_placeholder(message, index)
    if estimate_tokens(placeholder) >= message.result.tokens:
        raise LeanchatError(
            TranslatableString("This result is no larger than the note that would replace it.")
        )
    unpin_edits = pin_result(history, edits, position, pinned=False)
    return (*unpin_edits, ClearEdit(position, placeholder, "user"))


def pin_result(
    history: Sequence[Message], edits: Sequence[ContextEdit], position: int, pinned: bool = True
) -> tuple[ContextEdit, ...]:
    """Pin or unpin a result. Pinning also restores one that was cleared or summarized."""
    _get_result_message(history, position)
    return () if (position in EditState(edits).pinned) == pinned else (PinEdit(position, pinned),)


def restore_all(
    history: Sequence[Message], edits: Sequence[ContextEdit]
) -> tuple[ContextEdit, ...]:
    return (RestoreEdit(len(history)),) if EditState(edits).is_restorable else ()


def edit_summary(edits: Sequence[ContextEdit], text: str) -> tuple[ContextEdit, ...]:
    if not isinstance(summary := EditState(edits).summary, SummaryEdit):
        raise LeanchatError(TranslatableString("This chat has no summary to edit."))
    if not (text := text.strip()):
        raise LeanchatError(
            TranslatableString("A summary cannot be empty. Undo it to bring the messages back.")
        )
    return () if text == summary.text else (replace(summary, text=text, author="user"),)


def undo_summary(
    history: Sequence[Message], edits: Sequence[ContextEdit]
) -> tuple[ContextEdit, ...]:
    if not EditState(edits).summary:
        raise LeanchatError(TranslatableString("This chat has no summary to undo."))
    return (UndoSummaryEdit(len(history)),)


def _get_result_message(history: Sequence[Message], position: int) -> Message:
    if not 0 < position <= len(history) or history[position - 1].role != "tool":
        raise LeanchatError(TranslatableString("That message is not a tool result of this chat."))
    return history[position - 1]
