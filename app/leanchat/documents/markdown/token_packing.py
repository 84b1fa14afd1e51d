"""Stores tokens as bytes, which the garbage collector does not scan.

A megabyte of Markdown can have 400,000 tokens, whose collection would stall the window.
"""

import marshal
from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter

from markdown_it.token import Token

_MARSHAL_VERSION = 2
"""Later versions encode object identity, so equal tokens could give different bytes."""
_get_field_values = attrgetter(*(field.name for field in fields(Token)))


def pack_tokens(tokens: Iterable[Token]) -> bytes:
    """Return b"" if there are no `tokens`. Their inline content must not be parsed yet."""
    values = list(map(_get_field_values, tokens))
    return marshal.dumps(values, _MARSHAL_VERSION) if values else b""


def unpack_tokens(data: bytes) -> tuple[Token, ...]:
    return tuple(Token(*values) for values in marshal.loads(data)) if data else ()
