"""The values that a table job takes and returns."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from leanchat.core.errors import LeanchatError
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart
from leanchat.documents.formats import BINARY_TABLE_SUFFIXES, get_suffix

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *JSON_SUFFIXES, *BINARY_TABLE_SUFFIXES)

AMBIGUITY_PREFIX = "Ambiguous:"
"""Starts a note on a guess that may be wrong."""
NO_HEADER_ROW = -1
MAX_COUNTED_ROWS = 10_000_000
MAX_FILE_BYTES = 1_000_000_000
LARGE_TABLE_TOKENS = 4000
"""A table with more text is summarized for a model that can query it."""
MAX_SUMMARY_TOKENS = 1500
"""Leaves a margin below 2,000, since a tokenizer may count more than the estimate."""

DecimalMark = Literal[".", ","]
Row = tuple[str | None, ...]
"""The values of a row as text. None is NULL."""


class EmptyTableError(LeanchatError):
    """A file or a sheet has no cells."""


class ReadOptions(Struct, frozen=True):
    """Overrides what is otherwise inferred from a delimited file or a sheet."""

    day_first: bool | None = None
    decimal_mark: DecimalMark | None = None
    header_row: int = 0
    """Counted from 1, or `NO_HEADER_ROW`. With 0, it is detected."""
    raw: bool = False
    """Reads each row as it is: no header, no types and no excluded rows."""


class TableSource(Struct, frozen=True):
    """A file, or one sheet of it, and the name of its table in SQL."""

    table_name: str
    file_name: str
    """Its suffix selects the reader."""
    version: tuple[int | str, ...]
    """Identifies the content. A loaded table is reused while this is unchanged."""
    size_bytes: int
    sheet_name: str | None = None
    """None selects the first visible sheet that has a table."""

    @property
    def suffix(self) -> str:
        return get_suffix(self.file_name)


class Column(Struct, frozen=True):
    """A column's name and DuckDB type."""

    name: str
    sql_type: str


class TableNote(Struct, frozen=True):
    """One sentence on how a table was interpreted. `column` is empty if it concerns rows."""

    text: str
    column: str = ""


class TableInfo(Struct, frozen=True):
    """Describes a loaded table."""

    name: str
    columns: list[Column]
    row_count: int
    notes: list[TableNote]
    secret_line: int | None = None
    """The first line or row that appears to contain a secret."""


class QueryResult(Struct, frozen=True):
    """The first `rows` of a query, which has `row_count` rows."""

    columns: list[Column]
    rows: list[Row]
    row_count: int | None
    """None if there are more than `MAX_COUNTED_ROWS`."""
    has_shortened_cells: bool


def is_table_name(file_name: str) -> bool:
    return file_name.lower().endswith(TABLE_SUFFIXES)


def is_large_table(file: FilePart) -> bool:
    return is_table_name(file.name) and file.tokens > LARGE_TABLE_TOKENS


def list_attached_tables(history: Sequence[Message]) -> list[FilePart]:
    """Return the attachments that `run_sql` can read, oldest first."""
    return [
        part
        for message in history
        if message.role == "user"
        for part in message.parts
        if isinstance(part, FilePart) and is_table_name(part.name)
        # A workbook that an earlier release attached has only its text.
        if part.data or not part.name.lower().endswith(BINARY_TABLE_SUFFIXES)
    ]
