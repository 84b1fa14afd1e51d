"""Reads a model's metadata from the header of its GGUF file.

The `gguf` package is not used because it requires numpy, and takes seconds to parse the
vocabulary, which this module skips.
"""

import functools
import mmap
import stat
import struct
from pathlib import Path
from typing import Any

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.providers.local.catalog import LocalModel, has_reasoning_switch

DEFAULT_WINDOW_TOKENS = 16_384
"""Memory use grows with the window, and many models' maximum window does not fit in memory."""
MAX_HEADER_ITEMS = 4_000_000
"""The limit on keys, array elements and string bytes in total: several large vocabularies."""

_STRING_TYPE = 8
_ARRAY_TYPE = 9
_STRUCT_CODES = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
"""The `struct` format character of each scalar GGUF type."""
_STRING_LENGTH = struct.Struct("<Q")


def describe_model_file(model_id: str, path: Path) -> LocalModel:
    """Return the model in `path`. Raise `LeanchatError` if it is unreadable or invalid."""
    try:
        file_stat = path.stat()
        if not stat.S_ISREG(file_stat.st_mode):
            raise ValueError(f"{path} is not a regular file")
        return _read_model_file(model_id, path, file_stat.st_size, file_stat.st_mtime_ns)
    except OSError as error:
        raise LeanchatError(
            TranslatableString(
                "Can't read the model {path}: {reason}.", path=path, reason=error.strerror
            ),
            remedy="model",
        ) from error
    except (ValueError, KeyError, OverflowError, struct.error) as error:
        raise LeanchatError(
            TranslatableString(
                "{name} is not a language model in GGUF format, or is damaged.", name=path.name
            ),
            remedy="model",
        ) from error


@functools.lru_cache(maxsize=32)
def _read_model_file(model_id: str, path: Path, size_bytes: int, mtime_ns: int) -> LocalModel:
    """`mtime_ns` is only part of the cache key."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        metadata = _HeaderReader(data).read_metadata()
    trained_tokens = int(metadata[f"{metadata['general.architecture']}.context_length"])
    if trained_tokens <= 0:
        raise ValueError(f"context_length must be positive, got {trained_tokens}")
    templates = [
        text for key, text in metadata.items() if key.startswith("tokenizer.chat_template")
    ]
    return LocalModel(
        id=model_id,
        name=path.stem,
        size_bytes=size_bytes,
        window_tokens=min(trained_tokens, DEFAULT_WINDOW_TOKENS),
        memory_bytes=2 * size_bytes,
        tools=any("tools" in template for template in templates),
        optional_reasoning=any(map(has_reasoning_switch, templates)),
        license=metadata.get("general.license", ""),
    )


class _HeaderReader:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._offset = 0
        self._item_count = 0

    def read_metadata(self) -> dict[str, str]:
        """Return every value as a string. Arrays are skipped, and become empty strings."""
        magic, version, _tensor_count, key_count = self._read_struct("<4sIQQ")
        if magic != b"GGUF" or version not in (2, 3):
            raise ValueError(f"unsupported magic {magic!r} or version {version}")
        self._count_items(key_count)
        return {self._read_string(): self._read_value() for _ in range(key_count)}

    def _read_value(self) -> str:
        (value_type,) = self._read_struct("<I")
        if value_type == _STRING_TYPE:
            return self._read_string()
        if value_type == _ARRAY_TYPE:
            self._skip_array()
            return ""
        (value,) = self._read_struct(f"<{_STRUCT_CODES[value_type]}")
        return str(value)

    def _read_string(self) -> str:
        (length,) = self._read_struct("<Q")
        self._count_items(length)
        self._offset += length
        return self._data[self._offset - length : self._offset].decode(errors="replace")

    def _skip_array(self) -> None:
        element_type, element_count = self._read_struct("<IQ")
        if element_type == _STRING_TYPE:
            self._count_items(element_count)
            for _ in range(element_count):
                (length,) = _STRING_LENGTH.unpack_from(self._data, self._offset)
                self._offset += _STRING_LENGTH.size + length
        else:
            self._offset += element_count * struct.calcsize(_STRUCT_CODES[element_type])

    def _read_struct(self, struct_format: str) -> tuple[Any, ...]:
        values = struct.unpack_from(struct_format, self._data, self._offset)
        self._offset += struct.calcsize(struct_format)
        return values

    def _count_items(self, count: int) -> None:
        self._item_count += count
        if self._item_count > MAX_HEADER_ITEMS:
            raise ValueError(f"the header has more than {MAX_HEADER_ITEMS} items")
