"""Decides whether a tool result's structured content adds anything to its content blocks."""

import json
import re
from collections.abc import Sequence

import mcp_types as types

MAX_PROSE_FIELD_COUNT = 20

_WRAPPER_KEYS = ("result", "content")
"""The keys under which the official SDKs and reference servers wrap a non-object value."""


def format_structured_content(result: types.CallToolResult) -> str | None:
    """Return `structured_content` as compact JSON; None if absent or repeated in `content`."""
    structured = result.structured_content
    if structured is None or (result.content and _is_repeated(structured, result.content)):
        return None
    text = json.dumps(structured, ensure_ascii=False, separators=(",", ":"))
    for block in result.content:
        if isinstance(block, types.ImageContent | types.AudioContent) and block.data:
            text = text.replace(json.dumps(block.data), f'"[{block.type} data]"')
    return text


def _is_repeated(structured: object, blocks: Sequence[types.ContentBlock]) -> bool:
    texts = [block.text for block in blocks if isinstance(block, types.TextContent)]
    candidates = [structured]
    if isinstance(structured, dict) and len(structured) == 1:
        candidates += [structured[key] for key in _WRAPPER_KEYS if key in structured]
    parsed = list(map(_parse_json, texts))
    dumped = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in blocks]
    # A list is also sent as one block per item. Compared as JSON, since True == 1 in Python.
    repeated = set(map(_to_canonical_json, [*texts, *parsed, texts, parsed, dumped]))
    if not repeated.isdisjoint(map(_to_canonical_json, candidates)):
        return True
    text = "\n".join(texts)
    return _contains_as_json(structured, text) or _contains_as_fields(structured, text)


def _parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _to_canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _contains_as_json(structured: object, text: str) -> bool:
    """Return whether `text` contains the object or array as JSON, such as in a code fence."""
    return isinstance(structured, dict | list) and any(
        json.dumps(structured, ensure_ascii=False, indent=indent, separators=separators) in text
        for indent, separators in ((None, None), (None, (",", ":")), (2, None))
    )


def _contains_as_fields(structured: object, text: str) -> bool:
    """Return whether `text` has each field of a flat object as its key followed by its value."""
    if not isinstance(structured, dict) or len(structured) > MAX_PROSE_FIELD_COUNT:
        return False
    for key, value in structured.items():
        if isinstance(value, dict | list) or not 0 < len(str(value)) <= 200:
            return False
        # A sole one-letter key, as in {"n": 2}, carries no information of its own.
        is_unnamed = len(structured) == 1 and len(key) == 1 and key.isascii()
        prefix = r"(?<!\S)" if is_unnamed else rf"(?<!\w)(?i:{re.escape(key)})[ :=]+"
        literal = re.escape(value if isinstance(value, str) else json.dumps(value))
        if not re.search(rf"{prefix}{literal}(?=[.,;]?(?:\s|$))", text):
            return False
    return True
