"""Converts files to attachments. These functions block, so use `run_cancellable`."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leanchat.core.parts import Attachment, FilePart
from leanchat.documents.file_reader import check_size, read_regular_file
from leanchat.documents.formats import WORKBOOK_SUFFIXES, detect_format, get_suffix
from leanchat.documents.readers import extract_attachment
from leanchat.documents.tables.model import is_large_table
from leanchat.documents.text_encoding import normalize_newlines

if TYPE_CHECKING:
    from leanchat.documents.tables.jobs import TableSummary

LARGE_WORKBOOK_BYTES = 500_000
LONG_PASTE_CHARACTERS = 10_000
"""A longer paste becomes an attachment."""
MAX_IN_PROCESS_TEXT_BYTES = 256_000
"""Detecting the encoding of a longer text would hold the GIL, and stall the window."""


def read_attachment(path: Path) -> Attachment:
    name = path.name.encode(errors="replace").decode() or str(path)
    return parse_attachment(name, read_regular_file(path, name))


def parse_attachment(name: str, data: bytes) -> Attachment:
    """Return the content of a file and, for a large table, its summary."""
    check_size(name, len(data))
    with ThreadPoolExecutor(1) as executor:
        future = None
        if get_suffix(name) in WORKBOOK_SUFFIXES and len(data) > LARGE_WORKBOOK_BYTES:
            # A second worker summarizes the workbook while the first one reads it.
            future = executor.submit(copy_context().run, partial(_summarize_table, name, data))
        content = parse_file(name, data)
    if isinstance(content, FilePart) and is_large_table(content):
        source = content.data or content.text.encode(errors="replace")
        if summary := future.result() if future else _summarize_table(name, source):
            return replace(content, table_summary=summary.text, table_row_count=summary.row_count)
    return content


def _summarize_table(name: str, data: bytes) -> "TableSummary | None":
    from leanchat.documents.tables.summaries import summarize_table

    return summarize_table(name, data)


def parse_file(name: str, data: bytes, *, include_images: bool = True) -> Attachment:
    """Without `include_images`, a document's images get their markers but are not decoded."""
    check_size(name, len(data))
    if not needs_worker(name, data):
        return extract_attachment(name, data)
    from leanchat.system.worker import run_job

    return run_job(extract_attachment, name, data, include_images, subject=name)


def needs_worker(name: str, data: bytes) -> bool:
    return len(data) > MAX_IN_PROCESS_TEXT_BYTES or detect_format(name, data) != "text"


def create_text_attachment(name: str, text: str) -> FilePart:
    data = text.encode(errors="replace")
    check_size(name, len(data))
    return FilePart(name, "text/plain", normalize_newlines(data.decode()))
