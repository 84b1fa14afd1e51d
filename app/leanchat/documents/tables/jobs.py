"""The jobs that run in a worker process. Only running one imports DuckDB."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from leanchat.documents.formats import WORKBOOK_SUFFIXES
from leanchat.documents.tables.formatting import SAMPLE_ROW_COUNT, format_summary
from leanchat.documents.tables.model import (
    JSON_SUFFIXES,
    EmptyTableError,
    QueryResult,
    ReadOptions,
    TableInfo,
    TableSource,
)
from leanchat.documents.tables.sql_text import quote_identifier

if TYPE_CHECKING:
    from leanchat.documents.tables.database import TableDatabase

MAX_CACHED_DATABASES = 8
MAX_CACHED_SOURCE_BYTES = 200_000_000
MAX_SUMMARIZED_SHEETS = 12
MAX_SAMPLE_CELL_CHARACTERS = 60
MIN_JSON_ROW_COUNT = 100
"""A JSON file with fewer records is more likely a document, such as a configuration."""


class DatabaseKey(Struct, frozen=True):
    """The tables of a query, and how they are read."""

    sources: tuple[TableSource, ...]
    options: ReadOptions

    @property
    def size_bytes(self) -> int:
        return sum(source.size_bytes for source in self.sources)


class TableSummary(Struct, frozen=True):
    """Describes a table file in place of its content."""

    text: str
    row_count: int


_databases: "dict[DatabaseKey, tuple[TableDatabase, list[TableInfo]]]" = {}
"""The least recently used is first."""


def find_loaded_tables(key: DatabaseKey) -> list[TableInfo] | None:
    if key not in _databases:
        return None
    _databases[key] = _databases.pop(key)
    return _databases[key][1]


def load_tables(
    key: DatabaseKey, paths: Mapping[str, Path], temporary_directory: Path
) -> list[TableInfo]:
    """Load and cache the database for `key`. `paths` has the file of each table name."""
    from leanchat.documents.tables.database import TableDatabase

    while _databases and (
        len(_databases) >= MAX_CACHED_DATABASES
        or sum(cached.size_bytes for cached in (*_databases, key)) > MAX_CACHED_SOURCE_BYTES
    ):
        _databases.pop(next(iter(_databases)))[0].close()
    database = TableDatabase()
    tables = [
        database.load_table(source, paths[source.table_name], key.options, temporary_directory)
        for source in key.sources
    ]
    database.lock_access()
    _databases[key] = database, tables
    return tables


def run_query(key: DatabaseKey, sql: str, max_rows: int, max_cell_characters: int) -> QueryResult:
    """Query the database that `load_tables` has loaded."""
    return _databases[key][0].run_query(sql, max_rows, max_cell_characters)


def summarize_file(
    source: TableSource, path: Path, temporary_directory: Path, max_tokens: float
) -> TableSummary | None:
    """Describe each table of the file, or return None if it is not tabular."""
    from leanchat.documents.tables.database import TableDatabase
    from leanchat.documents.tables.sheets import list_sheet_names

    sheet_names = list_sheet_names(source, path) if source.suffix in WORKBOOK_SUFFIXES else []
    sources = [
        replace(source, table_name=f"{source.table_name}#{name}", sheet_name=name)
        for name in sheet_names
    ]
    if len(sources) <= 1:
        sources = [source]
    database, samples = TableDatabase(), []
    for sheet_source in sources[:MAX_SUMMARIZED_SHEETS]:
        try:
            table = database.load_table(sheet_source, path, ReadOptions(), temporary_directory)
        except EmptyTableError:
            continue
        sql = f"FROM {quote_identifier(table.name)}"
        samples.append(
            (table, database.run_query(sql, SAMPLE_ROW_COUNT, MAX_SAMPLE_CELL_CHARACTERS))
        )
    database.close()
    tables = [table for table, _ in samples]
    row_count = sum(table.row_count for table in tables)
    is_json_document = source.suffix in JSON_SUFFIXES and (
        row_count < MIN_JSON_ROW_COUNT or len(tables[0].columns) == 1
    )
    if row_count <= SAMPLE_ROW_COUNT or is_json_document:
        return None
    other_names = [other.table_name for other in sources[MAX_SUMMARIZED_SHEETS:]]
    return TableSummary(format_summary(samples, other_names, max_tokens), row_count)
