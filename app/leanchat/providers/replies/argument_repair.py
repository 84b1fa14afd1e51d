"""Repairs calls whose arguments are complete, but are not one JSON object."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from leanchat.core.arguments import parse_literal
from leanchat.core.parts import ToolCall
from leanchat.providers.replies.call_syntaxes import decode_json_value

_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_SEPARATOR = re.compile(r"[\s,]*")


def repair_call(call: ToolCall) -> list[ToolCall]:
    """Return one call for each distinct object in `call.broken_arguments`; else `call` itself.

    Servers join the arguments of parallel calls, and models quote or fence them. Nothing is
    guessed: truncated arguments stay broken. The added calls have no id.
    """
    try:
        values = _parse_values(call.broken_arguments or "")
    except ValueError:
        return [call]
    if not values or not all(isinstance(value, dict) for value in values):
        return [call]
    # Some servers send "{}" before the real arguments, or send the arguments twice.
    first, *others = list({repr(value): value for value in values if value}.values()) or values[:1]
    return [
        replace(call, arguments=first, broken_arguments=None),
        *(ToolCall("", call.name, arguments) for arguments in others),
    ]


def _parse_values(text: str) -> list[Any]:
    text = text.strip()
    if match := _CODE_FENCE.fullmatch(text):
        text = match[1].strip()
    with suppress(ValueError):
        value = parse_literal(text)
        if isinstance(value, str):
            return _parse_values(value)
        return value if isinstance(value, list) else [value]
    values, offset = [], 0
    while offset < len(text):
        value, offset = decode_json_value(text, offset)
        values.append(value)
        if separator := _SEPARATOR.match(text, offset):
            offset = separator.end()
    return values
