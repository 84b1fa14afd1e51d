"""The combined effect of a branch's edits on each message."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, assert_never

from leanchat.core.edits import (
    ClearEdit,
    ContextEdit,
    DropReasoningEdit,
    EditCause,
    ExtractEdit,
    PageEdit,
    PinEdit,
    PrefixEdit,
    RestoreEdit,
    RetrievalEdit,
    ServerClearEdit,
    SummaryEdit,
    TrimEdit,
    UndoSummaryEdit,
)
from leanchat.core.messages import Message

SUMMARY_POSITION = 0
"""The position of the summary or extract in a request."""
NO_SERVER_CLEARING = ServerClearEdit(0, 0, 0)


@dataclass(frozen=True)
class MessageEdit:
    """How and why the model's view of a message differs from the original."""

    kind: Literal["cleared", "shortened", "summarised", "compacted"]
    cause: EditCause
    text: str
    """The replacement that the model sees. Empty if the server wrote the placeholder."""

    @property
    def is_shared(self) -> bool:
        """Whether `text` is a summary or an extract, which replaces other messages too."""
        return self.kind in ("summarised", "compacted")


class EditState:
    """The edits in effect, by message position, after applying `edits` in order."""

    def __init__(self, edits: Iterable[ContextEdit] = ()) -> None:
        self.cleared: dict[int, ClearEdit] = {}
        self.paged: dict[int, PageEdit] = {}
        self.trimmed: dict[int, TrimEdit] = {}
        self.retrieved: dict[int, RetrievalEdit] = {}
        """The retrievals that requests still contain."""
        self.ever_retrieved: dict[int, RetrievalEdit] = {}
        """Those, and the retrievals that have been removed since."""
        self.pinned: set[int] = set()
        self.server_clearing: ServerClearEdit | None = None
        self.reasoning_dropped_through = 0
        self.restored_through = 0
        self.is_client_only = False
        """The branch has permanently left the native route."""
        self.was_ever_shortened = False
        """Content has been omitted from a request, even if it was restored since."""
        self._summaries: list[PrefixEdit] = []
        for edit in edits:
            # Fast path: a long chat has thousands of these, and only the first changes the flags.
            if type(edit) is ClearEdit and self.cleared:
                self.cleared[edit.target] = edit
            else:
                self.apply_edit(edit)

    @property
    def summary(self) -> PrefixEdit | None:
        """The summary or extract that requests start with."""
        return self._summaries[-1] if self._summaries else None

    @property
    def written_summary(self) -> SummaryEdit | None:
        """The latest summary, even if an extract has replaced it."""
        summaries = (edit for edit in reversed(self._summaries) if isinstance(edit, SummaryEdit))
        return next(summaries, None)

    @property
    def is_restorable(self) -> bool:
        return bool(
            self.cleared or self.paged or self.trimmed or self.server_clearing or self._summaries
        )

    def get_message_edit(self, message: Message) -> MessageEdit | None:
        position = message.position
        summary, server = self.summary, self.server_clearing
        if position == SUMMARY_POSITION:
            return None
        if summary and position <= summary.through:
            is_kept = position in summary.kept or position in self.pinned
            if not is_kept:
                is_extract = isinstance(summary, ExtractEdit)
                return MessageEdit(
                    "compacted" if is_extract else "summarised", summary.cause, summary.text
                )
        if cleared := self.cleared.get(position):
            return MessageEdit("cleared", cleared.cause, cleared.placeholder)
        by_server = server and message.role == "tool" and is_cleared_by_server(server, position)
        if by_server and position not in self.pinned:
            return MessageEdit("cleared", "server", "")
        if paged := self.paged.get(position):
            is_extracted = isinstance(summary, ExtractEdit) and position in summary.kept
            cause = summary.cause if summary and is_extracted else "limit"
            return MessageEdit("shortened", cause, paged.text)
        if trimmed := self.trimmed.get(position):
            calls = (json.dumps(arguments, ensure_ascii=False) for arguments in trimmed.arguments)
            return MessageEdit("shortened", trimmed.cause, trimmed.note or "\n".join(calls))
        return None

    def apply_edit(self, edit: ContextEdit) -> None:
        match edit:
            case ClearEdit():
                self.cleared[edit.target] = edit
                self._leave_native_route()
            case TrimEdit():
                self.trimmed[edit.target] = edit
                self.was_ever_shortened = True
            case PageEdit():
                self.paged[edit.target] = edit
                self.was_ever_shortened = True
            case RetrievalEdit(passages=()):
                self.retrieved.pop(edit.target, None)
            case RetrievalEdit():
                self.retrieved[edit.target] = self.ever_retrieved[edit.target] = edit
            case DropReasoningEdit():
                self.reasoning_dropped_through = max(self.reasoning_dropped_through, edit.through)
            case ServerClearEdit():
                self.server_clearing = edit if edit.results or edit.reasoning else None
                self.was_ever_shortened = True
            case SummaryEdit():
                if isinstance(self.summary, SummaryEdit) and self.summary.through == edit.through:
                    self._summaries.pop()
                self._replace_prefix(edit)
            case ExtractEdit():
                self._replace_prefix(edit)
            case UndoSummaryEdit():
                del self._summaries[-1:]
                self.restored_through = max(self.restored_through, edit.through)
            case PinEdit(pinned=True):
                self.pinned.add(edit.target)
                self.cleared.pop(edit.target, None)
                self.trimmed.pop(edit.target, None)
                self.is_client_only = True
            case PinEdit():
                self.pinned.discard(edit.target)
            case RestoreEdit():
                self.cleared, self.trimmed, self.retrieved, self._summaries = {}, {}, {}, []
                self.paged = {
                    position: page
                    for position, page in self.paged.items()
                    if position in self.pinned
                }
                self.server_clearing = None
                self.restored_through = edit.through
            case _:
                assert_never(edit)

    def _replace_prefix(self, edit: PrefixEdit) -> None:
        self._summaries.append(edit)
        self.retrieved = {
            position: retrieval
            for position, retrieval in self.retrieved.items()
            if position > edit.through
        }
        self._leave_native_route()

    def _leave_native_route(self) -> None:
        self.is_client_only = self.was_ever_shortened = True


def is_cleared_by_server(edit: ServerClearEdit, position: int) -> bool:
    return position <= edit.through and position not in edit.kept_positions
