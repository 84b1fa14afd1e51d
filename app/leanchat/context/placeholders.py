"""Formats the text that replaces omitted content, with the `recall` reference that retrieves it."""

from typing import Any

from leanchat.context.rendered_message import is_pageable
from leanchat.context.terms import SHORT_ARGUMENT_CHARACTERS, build_term_index, extract_terms
from leanchat.core.excerpts import TokenCounter, compute_common_cap, take_head_and_tail
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart, ImagePart, JsonObject, OpaquePart, TextPart, ToolResult
from leanchat.core.text import extract_searchable_text
from leanchat.core.tokens import estimate_tokens, format_token_count

_PREVIEW_CHARACTERS = 80
_INDEX_FRACTION = 0.12
_MAX_INDEX_TOKENS = 1200
_MIN_FILE_EXCERPT_TOKENS = 200
_MAX_ARGUMENT_DEPTH = 3
_MAX_ARGUMENT_ITEMS = 12


def compute_index_tokens(replaced_tokens: float) -> float:
    """Return the size of the term index in a placeholder for `replaced_tokens`."""
    return min(_MAX_INDEX_TOKENS, _INDEX_FRACTION * replaced_tokens)


def format_placeholder(message: Message, index: str = "") -> str:
    preview = " ".join(message.result.text[:_PREVIEW_CHARACTERS].split())
    size = format_token_count(message.result.tokens)
    return f"[Cleared {size} tokens; recall ref={message.ref}] {preview}…{_format_index(index)}"


def compute_min_page_tokens(message: Message, count_tokens: TokenCounter) -> float:
    """Return the smallest `max_tokens` at which `format_page` shortens only attached files."""
    return sum(
        _MIN_FILE_EXCERPT_TOKENS if isinstance(part, FilePart) else count_tokens(part.text)
        for part in _get_pageable_parts(message)
    )


def format_page(message: Message, max_tokens: float, count_tokens: TokenCounter) -> str:
    """Return the text of `message` within `max_tokens`, shortening files before typed text."""
    texts = _get_pageable_texts(message)
    typed_indexes = set[int]()
    if message.role == "user" and max_tokens >= compute_min_page_tokens(message, count_tokens):
        parts = enumerate(_get_pageable_parts(message))
        typed_indexes = {index for index, part in parts if isinstance(part, TextPart)}
    if len(texts) == 1 and not typed_indexes:
        return _format_excerpt(message, texts[0], max_tokens, count_tokens)
    sizes = dict(enumerate(map(count_tokens, texts)))
    typed_tokens = sum(map(sizes.pop, typed_indexes))
    cap_tokens = compute_common_cap([*sizes.values()], max_tokens - typed_tokens - 2 * len(texts))
    page = "\n\n".join(
        text
        if index in typed_indexes or sizes[index] <= cap_tokens
        else _format_excerpt(message, text, cap_tokens, count_tokens)
        for index, text in enumerate(texts)
    )
    if count_tokens(page) <= max_tokens:
        return page
    return _format_excerpt(message, "\n".join(texts), max_tokens, count_tokens)


def shorten_arguments(
    message: Message, index: str = "", retained_call_id: str | None = None
) -> tuple[JsonObject, ...]:
    """Return each call's arguments with long values truncated. `index` follows the first one.

    The call `retained_call_id` is unchanged.
    """
    suffixes = iter([_format_index(index)])

    def truncate_text(text: str) -> str:
        note = f"[shortened after the call; recall ref={message.ref}]"
        return f"{text[:_PREVIEW_CHARACTERS]}… {note}{next(suffixes, '')}"

    def shorten_value(value: Any, depth: int) -> Any:
        if not isinstance(value, str | dict | list):
            return value
        if len(text := str(value)) <= SHORT_ARGUMENT_CHARACTERS:
            return value
        if (
            isinstance(value, str)
            or depth == _MAX_ARGUMENT_DEPTH
            or len(value) > _MAX_ARGUMENT_ITEMS
        ):
            return truncate_text(text)
        if isinstance(value, list):
            return [shorten_value(item, depth + 1) for item in value]
        return {
            key[:SHORT_ARGUMENT_CHARACTERS]: shorten_value(item, depth + 1)
            for key, item in value.items()
        }

    shortened = (
        call.arguments if call.id == retained_call_id else shorten_value(call.arguments, 0)
        for call in message.calls
    )
    return tuple(value if isinstance(value, dict) else {"arguments": value} for value in shortened)


def format_media_note(message: Message) -> str:
    """Return a note that names the message's media and opaque parts, or "" if it has none."""
    kinds = []
    for part in message.parts:
        if isinstance(part, ImagePart) or (isinstance(part, ToolResult) and part.images):
            kinds.append("images")
        elif isinstance(part, FilePart) and part.images:
            kinds.append(f"the images of files, which recall ref={message.ref} shows")
        elif isinstance(part, FilePart) and part.data and part.media_type == "application/pdf":
            kinds.append("pictures of PDF pages")
        elif isinstance(part, OpaquePart):
            kinds.append("the provider's own tool results")
    listing = ", ".join(dict.fromkeys(kinds))
    return f"[Left out of {message.ref} to make room: {listing}]" if kinds else ""


def _get_pageable_texts(message: Message) -> list[str]:
    if message.role == "tool":
        return [message.result.text]
    return [
        f"{part.name}\n{part.text}" if isinstance(part, FilePart) else part.text
        for part in _get_pageable_parts(message)
    ]


def _get_pageable_parts(message: Message) -> list[TextPart | FilePart]:
    return [
        part
        for part in message.parts
        if isinstance(part, TextPart | FilePart) and is_pageable(part)
    ]


def _format_excerpt(
    message: Message, text: str, max_tokens: float, count_tokens: TokenCounter
) -> str:
    """Return the head and tail of `text`, around a marker that indexes the omitted middle."""
    start = 0 if message.role == "tool" else max(0, extract_searchable_text(message).find(text))
    size = format_token_count(message.tokens if len(message.parts) == 1 else estimate_tokens(text))

    def format_marker(offset: int, index: str) -> str:
        reference = f"recall ref={message.ref} offset={start + offset}"
        return f"\n[Part of {size} tokens; {reference}]{_format_index(index)}\n"

    index_tokens = compute_index_tokens(max_tokens)
    text_tokens = max_tokens - index_tokens - count_tokens(format_marker(len(text), " ")) - 2
    head, tail = take_head_and_tail(text, text_tokens, count_tokens)
    if len(head) + len(tail) == len(text):
        return text
    omitted_terms = extract_terms(text[len(head) : len(text) - len(tail)])
    visible_terms = set(extract_terms(f"{head}\n{tail}"))
    index = build_term_index(omitted_terms, index_tokens, visible_terms, count_tokens)
    return f"{head}{format_marker(len(head), index)}{tail}"


def _format_index(index: str) -> str:
    return f"\nNames: {index}" if index else ""
