"""Converts a branch to the turns and items that both the Markdown and the HTML export render."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import assert_never

from leanchat.core.messages import Message
from leanchat.core.model import get_model_display_name
from leanchat.core.parts import (
    Citation,
    FilePart,
    ImagePart,
    OpaquePart,
    Part,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)
from leanchat.documents.markdown.parser import is_safe_link
from leanchat.documents.text_encoding import normalize_newlines

_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class MarkdownItem:
    """The Markdown text of a reply."""

    markdown: str


@dataclass(frozen=True)
class PlainTextItem:
    """The user's text, which is shown as typed and not parsed as Markdown."""

    text: str


@dataclass(frozen=True)
class LabeledItem:
    """A label, with optional text that is shown verbatim below it."""

    label: str
    text: str = ""
    is_step: bool = False
    """Whether it is reasoning, a tool call or a tool result."""


@dataclass(frozen=True)
class CitationsItem:
    """The sources that a reply cites."""

    citations: tuple[Citation, ...]


OutlineItem = MarkdownItem | PlainTextItem | LabeledItem | CitationsItem | ImagePart
DelegatedTask = tuple[str, Sequence[Message]]
"""The title and the messages of a child chat."""


@dataclass(frozen=True)
class OutlineTurn:
    """One user message, or all replies and tool results between two user messages."""

    is_user: bool
    heading: str
    items: list[OutlineItem]


def strip_control_characters(text: str) -> str:
    return _CONTROL_CHARACTER.sub("", normalize_newlines(text))


def iterate_turns(
    messages: Sequence[Message], tasks: Sequence[DelegatedTask]
) -> Iterator[OutlineTurn]:
    """Yield the turns of `messages`, and then those of each child chat in `tasks`."""
    yield from _iterate_branch_turns(messages)
    for title, task_messages in tasks:
        for turn in _iterate_branch_turns(task_messages):
            yield replace(turn, heading=f"Delegated task: {title}") if turn.is_user else turn


def _iterate_branch_turns(messages: Sequence[Message]) -> Iterator[OutlineTurn]:
    for is_user, group in itertools.groupby(messages, lambda message: message.role == "user"):
        if is_user:
            yield from (_create_turn([message]) for message in group)
        else:
            yield _create_turn(list(group))


def _create_turn(messages: Sequence[Message]) -> OutlineTurn:
    first = messages[0]
    is_user = first.role == "user"
    heading = "You" if is_user else _get_author(first)
    if first.created_at:
        heading += f" · {datetime.fromtimestamp(first.created_at, UTC):%Y-%m-%d %H:%M} UTC"
    return OutlineTurn(
        is_user, heading, [item for message in messages for item in _convert_message(message)]
    )


def _get_author(message: Message) -> str:
    return get_model_display_name(message.reply.model if message.reply else "") or "Assistant"


def _convert_message(message: Message) -> Iterator[OutlineItem]:
    items = (item for part in message.parts for item in _convert_part(part))
    # A provider may split one paragraph into several text parts, at its citations.
    for is_markdown, group in itertools.groupby(items, lambda item: isinstance(item, MarkdownItem)):
        if is_markdown:
            text = "".join(item.markdown for item in group if isinstance(item, MarkdownItem))
            yield PlainTextItem(text) if message.role == "user" else MarkdownItem(text)
        else:
            yield from group
    text_parts = (part for part in message.parts if isinstance(part, TextPart))
    cited = dict.fromkeys(citation for part in text_parts for citation in part.citations)
    if citations := tuple(citation for citation in cited if is_safe_link(citation.url)):
        yield CitationsItem(citations)
    if message.reply and not message.reply.is_complete:
        yield LabeledItem("This reply was cut short.")


def _convert_part(part: Part) -> Iterator[OutlineItem]:
    match part:
        case ReasoningPart():
            if part.text:
                label = "Result" if part.is_tool_result else "Reasoning"
                yield LabeledItem(label, part.text, is_step=True)
        case ToolCall():
            arguments = json.dumps(part.arguments, ensure_ascii=False, indent=2)
            yield LabeledItem(
                f"Call: {part.name}", part.broken_arguments or arguments, is_step=True
            )
        case ToolResult():
            for nested in part.nested_calls:
                yield from _convert_part(nested.call)
                yield from _convert_part(nested.result)
            outcome = f" ({part.outcome})" if part.is_error else ""
            yield LabeledItem(f"Result: {part.name}{outcome}", part.text, is_step=True)
            yield from part.images
        case FilePart():
            yield LabeledItem(f"Attachment: {part.name}", part.text)
            yield from part.images
        case ImagePart():
            yield part
        case OpaquePart():
            if part.label:
                yield LabeledItem(part.label)
        case TextPart():
            if part.text and not part.hidden:
                yield MarkdownItem(strip_control_characters(part.text))
        case _:
            assert_never(part)
