"""Renders a Parquet file as text, for a model that cannot query it."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from leanchat.core.i18n import TranslatableString
from leanchat.documents.extraction import Extraction
from leanchat.documents.tables.database import TableDatabase
from leanchat.documents.tables.formatting import format_csv_lines
from leanchat.documents.tables.model import ReadOptions, TableSource

MAX_ROWS = 2000
MAX_CELL_CHARACTERS = 2000


def read_parquet_text(data: bytes, extraction: Extraction) -> str:
    """Return the first `MAX_ROWS` rows as CSV."""
    with TemporaryDirectory(prefix="leanchat-") as directory, closing(TableDatabase()) as database:
        path = Path(directory, "table")
        path.write_bytes(data)
        source = TableSource("rows", extraction.name, (), len(data))
        database.load_table(source, path, ReadOptions(), path.parent)
        result = database.run_query('FROM "rows"', MAX_ROWS, MAX_CELL_CHARACTERS)
    if len(result.rows) != result.row_count:
        extraction.add_notice(
            TranslatableString(
                "As text, it has only its first {count} rows.", count=len(result.rows)
            )
        )
    return "\n".join(format_csv_lines(result))
