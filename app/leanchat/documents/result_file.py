"""A file that a card shows, and the types that may be handed to another application."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from leanchat.documents.file_reader import READ_FLAGS, read_regular_file
from leanchat.documents.formats import IMAGE_SUFFIXES, detect_format, get_suffix
from leanchat.system.resolved_paths import open_resolved_path

BROWSER_SUFFIXES = (".html", ".htm", ".xhtml", ".svg")
"""These can contain scripts, so they open only from the preview, which shows their source."""
SIGNATURE_BYTES = 4096

_TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".csv", ".tsv", ".json", ".log")
_CONTAINER_SUFFIXES = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub")
"""The older and the macro-enabled formats of Microsoft Office are left out."""
_EXECUTABLE_CONTENT = re.compile(
    rb"\A(?:#!|\x7fELF|MZ.*\0)|\[Desktop Entry\]|\A.{0,256}<(?:!doctype html|html|script|svg)\b",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class ResultFile:
    """One version of a file in a granted directory, or of one that is stored in a chat."""

    name: str
    size_bytes: int
    path: Path | None = None
    """Without symbolic links. None if the content is `data`."""
    modified_at_ns: int = 0
    data: bytes = field(default=b"", repr=False)

    @property
    def suffix(self) -> str:
        return get_suffix(self.name)

    @property
    def has_openable_suffix(self) -> bool:
        return self.suffix in (*_TEXT_SUFFIXES, *_CONTAINER_SUFFIXES, *IMAGE_SUFFIXES, ".pdf")

    def read_data(self) -> bytes:
        if not self.path:
            return self.data
        return read_regular_file(self.path, self.name, opener=open_resolved_path)

    def read_head(self) -> bytes:
        if not self.path:
            return self.data[:SIGNATURE_BYTES]
        with os.fdopen(open_resolved_path(self.path, READ_FLAGS), "rb") as file:
            return file.read(SIGNATURE_BYTES)


def is_web_page(file: ResultFile, head: bytes) -> bool:
    return file.suffix in BROWSER_SUFFIXES and head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<"


def is_safe_to_open(file: ResultFile, head: bytes) -> bool:
    """Check the first `SIGNATURE_BYTES` too, since some desktops choose the program by content."""
    if file.suffix in (*_TEXT_SUFFIXES, ".bmp"):  # These have no signature.
        return not _EXECUTABLE_CONTENT.search(head)
    return file.has_openable_suffix and detect_format("", head) in ("pdf", "image", "zip")
