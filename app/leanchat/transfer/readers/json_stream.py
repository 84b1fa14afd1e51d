"""Reads the entries of a JSON file one at a time, so that only one entry is held in memory."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.limits import MAX_JSON_DEPTH

MAX_CHAT_CHARACTERS = 200_000_000
MAX_NATIVE_CHAT_CHARACTERS = 2_000_000_000
"""Larger, because Leanchat's export embeds a chat's attachments."""
READ_CHARACTERS = 1 << 20

_DECODER = json.JSONDecoder()
_WHITESPACE = re.compile(r"\s*")
_LIST_START = re.compile(r'(\{\s*"conversations"\s*:\s*)?\[')
_INCOMPLETE_TOKEN = re.compile(r"[\w.+\\-]{0,12}")


class InvalidExportError(LeanchatError):
    """The file is empty, is not valid JSON, or is not an export."""


class JsonStream:
    """An incremental JSON reader. `name` identifies `file` in error messages."""

    def __init__(self, file: io.BufferedReader, name: str) -> None:
        self._file = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), newline="")
        self._name = name
        self._buffer = ""
        self._offset = 0
        self._discarded_count = 0

    def close(self) -> None:
        self._file.close()

    def iterate_entries(self) -> Iterator[Any]:
        """Yield the items of a list, those of a "conversations" list, or concatenated objects."""
        first_character = self._peek_character()
        if not first_character:
            raise InvalidExportError(TranslatableString("{name} is empty.", name=self._name))
        if first_character not in "[{":
            raise create_not_export_error(self._name)
        while self._peek_character():
            if not (list_start := _LIST_START.match(self._buffer, self._offset)):
                match value := self._read_value():
                    case {"conversations": list(entries)}:
                        yield from entries
                    case _:
                        yield value
                continue
            self._offset = list_start.end()
            if not self._consume_if_next("]"):
                yield self._read_value()
                while self._consume_if_next(","):
                    yield self._read_value()
                self._require_next("]")
            # Skip the remaining keys of the object that contains "conversations".
            while list_start[1] and not self._consume_if_next("}"):
                self._require_next(",")
                self._read_value()
                self._require_next(":")
                self._read_value()

    def _read_value(self) -> Any:
        self._peek_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._offset)
            except RecursionError:
                raise create_depth_error(self._name) from None
            except json.JSONDecodeError as error:
                is_incomplete = _INCOMPLETE_TOKEN.fullmatch(self._buffer, error.pos)
                if not (is_incomplete or error.msg.startswith("Unterminated")):
                    raise self._create_syntax_error(error.pos) from None
            except ValueError:
                raise LeanchatError(
                    TranslatableString("{name} holds a number too long to read.", name=self._name)
                ) from None
            else:
                # A number may continue beyond the end of the buffer.
                is_number = type(value) in (int, float)
                may_continue = is_number and _INCOMPLETE_TOKEN.fullmatch(self._buffer, end)
                if not (may_continue and self._extend_buffer()):
                    self._offset = end
                    return value
                continue
            if not self._extend_buffer():
                raise self._create_truncation_error()

    def _peek_character(self) -> str:
        """Skip whitespace, and return the next character, or "" at the end of the file."""
        while True:
            self._offset = _WHITESPACE.match(self._buffer, self._offset).end()  # type: ignore[union-attr]
            if self._offset < len(self._buffer) or not self._extend_buffer():
                return self._buffer[self._offset : self._offset + 1]

    def _consume_if_next(self, character: str) -> bool:
        if self._peek_character() != character:
            return False
        self._offset += 1
        return True

    def _require_next(self, character: str) -> None:
        if not self._consume_if_next(character):
            if not self._peek_character():
                raise self._create_truncation_error()
            raise self._create_syntax_error(self._offset)

    def _extend_buffer(self) -> bool:
        """Read the next chunk, and return False at the end of the file.

        The buffer grows geometrically, because an incomplete entry is parsed again from its start.
        """
        buffered_count = len(self._buffer) - self._offset
        is_native = self._buffer.startswith('{"leanchat"', self._offset)
        limit = MAX_NATIVE_CHAT_CHARACTERS if is_native else MAX_CHAT_CHARACTERS
        if buffered_count >= limit:
            raise LeanchatError(
                TranslatableString(
                    "{name} holds a chat of more than {limit:,} MB.",
                    name=self._name,
                    limit=limit // 10**6,
                )
            )
        try:
            chunk = self._file.read(
                min(max(READ_CHARACTERS, 3 * buffered_count), limit - buffered_count)
            )
        except UnicodeDecodeError as error:
            if error.reason in ("unexpected end of data", "truncated data"):
                raise self._create_truncation_error() from None
            raise InvalidExportError(
                TranslatableString("{name} is not UTF-8 text, as an export is.", name=self._name)
            ) from None
        if chunk:
            self._discarded_count += self._offset
            self._buffer, self._offset = self._buffer[self._offset :] + chunk, 0
        return bool(chunk)

    def _create_truncation_error(self) -> LeanchatError:
        return LeanchatError(
            TranslatableString("{name} is cut short: download or copy it again.", name=self._name)
        )

    def _create_syntax_error(self, offset: int) -> LeanchatError:
        return InvalidExportError(
            TranslatableString(
                "{name} is not valid JSON at character {place:,}.",
                name=self._name,
                place=self._discarded_count + offset + 1,
            )
        )


def check_depth(value: Any, name: str, limit: int = MAX_JSON_DEPTH) -> None:
    """Raise `LeanchatError` if `value` has more than `limit` levels of lists and objects."""
    containers = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not containers:
            return
        containers = [
            child
            for container in containers
            for child in (container.values() if type(container) is dict else container)
            if type(child) is dict or type(child) is list
        ]
    if containers:
        raise create_depth_error(name)


def create_not_export_error(name: str) -> InvalidExportError:
    return InvalidExportError(
        TranslatableString("{name} is not a ChatGPT, Claude or Leanchat export.", name=name)
    )


def create_depth_error(name: str) -> LeanchatError:
    return LeanchatError(
        TranslatableString(
            "{name} is nested more than {limit} levels deep.", name=name, limit=MAX_JSON_DEPTH
        )
    )
