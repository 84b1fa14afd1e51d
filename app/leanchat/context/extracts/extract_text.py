"""Writes the text of an extract: any earlier summary, a log of steps, passages and an index."""

from collections.abc import Iterator

from leanchat.context.edit_state import SUMMARY_POSITION
from leanchat.context.extracts.passages import MessageSplitter, Passage, describe_calls
from leanchat.context.extracts.scope import ExtractScope
from leanchat.context.extracts.selection import Selection, select_content
from leanchat.context.extracts.usage_model import ScannedMessage, UsageModel
from leanchat.context.request_builder import RequestBuilder
from leanchat.core.excerpts import abridge_text, take_head
from leanchat.core.messages import Message
from leanchat.core.parts import TextPart
from leanchat.core.text import format_single_line

_PASSAGE_CHARACTERS = 6000
_SMALL_PASSAGE_CHARACTERS = 1000
_STEP_CHARACTERS = 100
_MAX_LOGGED_MESSAGES = 400
_MAX_VISIBLE_TOKENS = 40_000
_LOG_TOKENS = 200
_MIN_LOG_ENTRY_TOKENS = 10


def write_extract(
    builder: RequestBuilder, scope: ExtractScope, max_tokens: float, min_density: float
) -> str:
    """Return a text of at most `max_tokens`, after the text of any earlier summary."""
    count_tokens = builder.calibration.count_new_tokens
    splitter = MessageSplitter(
        _SMALL_PASSAGE_CHARACTERS if scope.has_small_budget else _PASSAGE_CHARACTERS
    )
    model = UsageModel(builder, splitter)
    log = _format_log(builder, scope.through, max_tokens)
    splits = [
        builder.compute_cached(splitter, message)
        for message in _iterate_visible_messages(builder, scope)
    ]
    for split in (*splits, splitter(Message("user", (TextPart(log),)))):
        model.mark_visible((*split.lines, *split.arguments), split.terms)
    max_estimate = (max_tokens - count_tokens(log)) / max(1, builder.calibration.token_ratio)
    selection = select_content(model, scope.through, min_density, max_estimate)
    text = "\n".join(filter(None, [log, *_format_selection(selection)]))
    text = take_head(text, max_tokens, count_tokens)
    if summary := builder.edit_state.written_summary:
        return f"Summary of m1 to m{summary.through}:\n{summary.text}\n{text}"
    return text


def _iterate_visible_messages(builder: RequestBuilder, scope: ExtractScope) -> Iterator[Message]:
    """Yield the newest messages that the request contains besides the extract, as they are sent."""
    remaining_tokens = _MAX_VISIBLE_TOKENS
    for position, rendered in reversed(builder.rendered.items()):
        is_kept = position in scope.user_sizes or position in builder.edit_state.pinned
        if position != SUMMARY_POSITION and (position > scope.through or is_kept):
            yield builder.get_message(position)
            if (remaining_tokens := remaining_tokens - rendered.tokens) < 0:
                return


def _format_log(builder: RequestBuilder, through: int, max_tokens: float) -> str:
    """Return the latest steps. The more of a chat is conversation, the more of it is logged."""
    count_tokens = builder.calibration.count_new_tokens
    messages = builder.history[max(0, through - _MAX_LOGGED_MESSAGES) : through]
    replaced = [message for message in messages if message.role != "user"]
    answers = [message for message in replaced if message.role != "tool" and not message.calls]
    replaced_tokens = max(1, sum(message.tokens for message in replaced))
    answer_share = sum(message.tokens for message in answers) / replaced_tokens
    remaining_tokens = max(min(_LOG_TOKENS, max_tokens / 10), answer_share**2 * max_tokens)
    entries = []
    for message in reversed(messages):
        if remaining_tokens < _MIN_LOG_ENTRY_TOKENS:
            break
        if message.role != "tool":
            entries.append(
                abridge_text(_format_step(builder, message), remaining_tokens - 5, count_tokens)
            )
            remaining_tokens -= count_tokens(entries[-1]) + 1
    return "\n".join(["Latest steps:", *reversed(entries)]) if entries else ""


def _format_step(builder: RequestBuilder, message: Message) -> str:
    preview = format_single_line(message.text, _STEP_CHARACTERS)
    if message.role == "user":
        return f"[{message.ref} earlier message] {preview}"
    if not message.calls:
        return f"[{message.ref} your reply] {message.text}"
    subjects = builder.compute_cached(describe_calls, message).values()
    return f"[{message.ref} {'; '.join(subject.label for subject in subjects)}] {preview}".rstrip()


def _format_selection(selection: Selection) -> Iterator[str]:
    previous: tuple[object, ...] = ()
    for scanned, passage in selection.passages:
        source = scanned.message.position, passage.call_id, passage.field
        if previous != (*source, passage.index - 1):
            yield _format_label(scanned, passage)
        yield passage.text.removesuffix("\n")
        previous = (*source, passage.index)
    if selection.terms:
        yield f"Names: {' '.join(selection.terms)}"
    if selection.arguments:
        yield from ("Used in calls:", *selection.arguments)


def _format_label(scanned: ScannedMessage, passage: Passage) -> str:
    message, subject = scanned.message, scanned.subjects.get(passage.call_id)
    call_label = subject.label if subject else ""
    if message.role == "tool":
        source = f"tool output of {call_label or message.result.name}"
    elif message.role == "user":
        source = f"attachment {passage.field}" if passage.field else "earlier message"
    else:
        source = f"{passage.field} of {call_label}" if subject else "your reply"
    if passage.first_line_number:
        source += f", from line {passage.first_line_number}"
    elif passage.index:
        source += ", a later part"
    return f"[{message.ref} {source}]"
