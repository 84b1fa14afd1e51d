"""Applies changes to the text of the settings file, preserving its comments and layout."""

import codecs
import contextlib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from leanchat.core.i18n import TranslatableString
from leanchat.core.options import KeyPath, Options
from leanchat.settings.parsing import SettingsError


def apply_changes(content: bytes, changes: Mapping[KeyPath, Any]) -> bytes:
    """Return `content` with `changes` applied, keeping its line endings and byte order mark."""
    original_text = content.decode("utf-8-sig")
    text = original_text.replace("\r\n", "\n")
    for key_path, value in changes.items():
        for assignment in _split_change(tomllib.loads(text), key_path, _serialize_value(value)):
            text = _apply_assignment(text, *assignment)
    line_ending = "\r\n" if "\r\n" in original_text else "\n"
    byte_order_mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return byte_order_mark + text.replace("\n", line_ending).encode(errors="replace")


def _apply_assignment(text: str, key_path: KeyPath, value: Any) -> str:
    expected = tomllib.loads(text)
    _set_value(expected, key_path, value)
    # WORKAROUND: among dotted keys, tomlkit can insert a table header that captures the following
    # keys, or drop a table that became empty. Each result is therefore parsed and verified.
    for representation in (value, _convert_to_inline_table(value)):
        with contextlib.suppress(ValueError, LookupError, TOMLKitError):
            document = tomlkit.parse(text)
            _set_value(document, key_path, representation)
            new_text = tomlkit.dumps(document)
            if _normalize_document(tomllib.loads(new_text)) == _normalize_document(expected):
                return new_text
    raise SettingsError(
        TranslatableString(
            "Can't change {key} as the settings file has it laid out; edit it there.",
            key=".".join(key_path),
        )
    )


def _normalize_document(document: dict[str, Any]) -> tuple[Any, set[str]]:
    """Return a form for comparison. An empty table is significant only as a connection."""
    return _remove_empty_tables(document), set(document.get("connections", ()))


def _remove_empty_tables(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = {key: _remove_empty_tables(item) for key, item in value.items()}
    return {key: item for key, item in table.items() if item != {}}


def _convert_to_inline_table(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _convert_to_inline_table(item) for key, item in value.items()})
    return table


def _serialize_value(value: Any) -> Any:
    if isinstance(value, Options):
        value = value.model_dump(exclude_defaults=True)
    if isinstance(value, Mapping):
        return {key: _serialize_value(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_serialize_value(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _split_change(
    table: dict[str, Any], key_path: KeyPath, value: Any
) -> Iterator[tuple[KeyPath, Any]]:
    """Yield assignments to single keys of existing tables. Replacing a table loses its comments."""
    key, subpath = key_path[0], key_path[1:]
    current = table.get(key)
    nested_changes: list[tuple[KeyPath, Any]] = []
    if isinstance(current, dict) and subpath:
        nested_changes = [(subpath, value)]
    elif isinstance(current, dict) and isinstance(value, dict):
        nested_changes = [((name,), value.get(name)) for name in value | current]
    elif subpath:
        if value is not None:
            yield from _split_change(table, key_path[:-1], {key_path[-1]: value})
    elif current != value or isinstance(current, bool) != isinstance(value, bool):
        yield key_path, value
    for nested_change in nested_changes:
        for nested_path, nested_value in _split_change(table[key], *nested_change):
            yield (key, *nested_path), nested_value


def _set_value(table: Any, key_path: KeyPath, value: Any) -> None:
    for key in key_path[:-1]:
        table = table[key]
    if value is None:
        del table[key_path[-1]]
    else:
        table[key_path[-1]] = value
