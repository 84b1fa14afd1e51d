"""Extracts the plain text of a message, and formats text as a single line."""

import unicodedata
from collections.abc import Iterator
from typing import Any, assert_never

from leanchat.core.invisible_characters import is_control, replace_characters
from leanchat.core.messages import Message
from leanchat.core.parts import (
    FilePart,
    ImagePart,
    OpaquePart,
    Part,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)


def extract_searchable_text(message: Message) -> str:
    """Return the text of `message` without its reasoning, as search and `recall` read it."""
    return "\n".join(text for part in message.parts if (text := _extract_part_text(part)))


def extract_sent_text(message: Message) -> str:
    """Like `extract_searchable_text`, but without imported tool results, which are never sent."""
    parts = (part for part in message.parts if not isinstance(part, ReasoningPart))
    return "\n".join(filter(None, map(_extract_part_text, parts)))


def format_single_line(text: str, width: int = 100) -> str:
    """Return at most `width` characters without control characters. Only a prefix is scanned."""
    text = text.strip()
    prefix = replace_characters(text[: 4 * width], _is_control_or_surrogate, lambda _: " ")
    line = " ".join(prefix.split())
    return line if len(line) <= width and len(text) <= 4 * width else f"{line[: width - 1]}…"


def iterate_leaves(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each scalar in a JSON value as text, after the key of its nearest enclosing object."""
    if isinstance(value, dict):
        for item_key, item in value.items():
            yield from iterate_leaves(item, item_key)
    elif isinstance(value, list):
        for item in value:
            yield from iterate_leaves(item, key)
    else:
        yield key, str(value)


def _is_control_or_surrogate(character: str) -> bool:
    return is_control(character) or unicodedata.category(character) == "Cs"


def _extract_part_text(part: Part) -> str:
    match part:
        case TextPart():
            return "" if part.hidden else part.text
        case ToolResult():
            return part.text
        case FilePart():
            return f"{part.name}\n{part.text}"
        case ImagePart():
            return part.name
        case ToolCall():
            return "\n".join([part.name, *(value for _, value in iterate_leaves(part.arguments))])
        case ReasoningPart():
            return part.text if part.is_tool_result else ""
        case OpaquePart():
            return ""
    assert_never(part)
