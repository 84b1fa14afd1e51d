"""Loads JSON and Parquet files, whose values have types of their own."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from leanchat.core.errors import LeanchatError
from leanchat.documents.tables.model import TableNote, TableSource
from leanchat.documents.tables.sql_text import quote_identifier, quote_path, quote_string
from leanchat.documents.text_encoding import decode_text
from leanchat.system.secret_detection import find_secret_line

MAX_MONEY_SCALE = 4
SCAN_BATCH_ROW_COUNT = 100_000
_ISO_DATE_FORMAT = "'%Y-%m-%d'"
"""Keeps DuckDB from guessing the order of day and month."""


def load_parquet(db: DuckDBPyConnection, source: TableSource, path: Path) -> int | None:
    """Create the table, and return the number of a row that appears to contain a secret."""
    table = quote_identifier(source.table_name)
    db.execute(
        f"CREATE TABLE {table} AS FROM read_parquet({quote_path(path)}, hive_partitioning = false)"
    ).fetchall()
    names = db.sql(f"FROM {table}").columns
    batches = db.execute(
        f"SELECT string_agg(concat_ws(chr(9), *COLUMNS(*)), chr(10) ORDER BY rowid) FROM {table}"
        f" GROUP BY rowid // {SCAN_BATCH_ROW_COUNT} ORDER BY min(rowid)"
    ).fetchall()
    for index, [text] in enumerate(batches):
        if line := find_secret_line("\t".join(names) + "\n" + text):
            return index * SCAN_BATCH_ROW_COUNT + line
    return None


def load_json(
    db: DuckDBPyConnection, source: TableSource, path: Path, temporary_path: Path
) -> tuple[list[TableNote], int | None]:
    """Create the table. Return its notes, and a line that appears to contain a secret."""
    data = path.read_bytes()
    if not data.isascii() or b"\0" in data:
        data = decode_text(source.file_name, data).text.encode(errors="replace")
        path = temporary_path
        path.write_bytes(data)
    table = quote_identifier(source.table_name)
    secret_line = find_secret_line(data)
    try:
        db.execute(
            f"CREATE TABLE {table} AS FROM read_json({quote_path(path)}, sample_size = -1,"
            f" maximum_object_size = {_select_buffer_size(source, data)},"
            f" dateformat = {_ISO_DATE_FORMAT}, timestampformat = 'iso',"
            " compression = 'uncompressed', hive_partitioning = false)"
        ).fetchall()
    except duckdb.Error:
        if secret_line:  # DuckDB's message may quote the file, which nobody has approved yet.
            raise LeanchatError(f"{source.file_name} is not a valid JSON table.") from None
        raise
    notes = _unwrap_records(db, table)
    _convert_money_columns(db, table)
    relation = db.sql(f"FROM {table}")
    notes += (
        TableNote("Its values have different types, so it is JSON: use TRY_CAST.", name)
        for name, sql_type in zip(relation.columns, relation.types, strict=True)
        if str(sql_type) == "JSON"
    )
    return notes, secret_line


def _select_buffer_size(source: TableSource, data: bytes) -> int:
    """A single object must fit the buffer, of which DuckDB allocates several."""
    is_one_object = source.suffix == ".json" and data[:100].lstrip().startswith(b"{")
    return max(len(data) if is_one_object else 0, 2**24)


def _unwrap_records(db: DuckDBPyConnection, table: str) -> list[TableNote]:
    """If the file is one object with one array of objects, make those the rows."""
    relation = db.sql(f"FROM {table}")
    array_names = [
        name
        for name, sql_type in zip(relation.columns, map(str, relation.types), strict=True)
        if sql_type.startswith("STRUCT(") and sql_type.endswith(")[]")
    ]
    if len(array_names) != 1 or relation.count("*").fetchall() != [(1,)]:
        return []
    [name] = array_names
    others = ", ".join(column for column in relation.columns if column != name)
    db.execute(
        f"CREATE OR REPLACE TABLE {table} AS"
        f" SELECT unnest({quote_identifier(name)}, max_depth := 2) FROM {table}"
    ).fetchall()
    omission = f" The other keys are not in the table: {others[:200]}." if others else ""
    return [TableNote(f"The rows are the items of {quote_string(name)}.{omission}")]


def _convert_money_columns(db: DuckDBPyConnection, table: str) -> None:
    """Give an exact type to each DOUBLE column whose values have few decimal places."""
    relation = db.sql(f"FROM {table}")
    for name, sql_type in zip(relation.columns, map(str, relation.types), strict=True):
        column = quote_identifier(name)
        for scale in (2, MAX_MONEY_SCALE) if sql_type == "DOUBLE" else ():
            decimal_type = f"DECIMAL(18,{scale})"
            if not db.execute(
                f"SELECT 1 FROM {table} WHERE abs({column}) >= 1e11 OR"
                f" TRY_CAST({column} AS {decimal_type})::DOUBLE IS DISTINCT FROM {column} LIMIT 1"
            ).fetchall():
                db.execute(f"ALTER TABLE {table} ALTER {column} TYPE {decimal_type}").fetchall()
                break
