"""Formats tables for a model: a query's result, and the summary of a large file."""

import csv
import io
from collections.abc import Iterable, Sequence

from leanchat.core.excerpts import take_head
from leanchat.core.tokens import estimate_tokens
from leanchat.documents.tables.model import AMBIGUITY_PREFIX, QueryResult, Row, TableInfo, TableNote
from leanchat.documents.tables.sql_text import format_examples, quote_identifier, quote_string

SAMPLE_ROW_COUNT = 5

_SUMMARY_INTRODUCTION = (
    "[A large table: only its columns and first rows are shown. Use run_sql for all rows.]"
)


def format_csv_line(row: Row) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(row)
    return line.getvalue().removesuffix("\r\n")


def format_csv_lines(result: QueryResult) -> list[str]:
    """Return the header and the rows."""
    header = tuple(column.name for column in result.columns)
    return list(map(format_csv_line, [header, *result.rows]))


def format_columns(table: TableInfo, max_tokens: float) -> str:
    heading = f"{quote_string(table.name)} has {table.row_count:,} rows. Columns: "
    columns = [
        f"{quote_identifier(column.name)} {column.sql_type[:200]}" for column in table.columns
    ]
    taken = _take_items(columns, max_tokens - estimate_tokens(heading))
    if omitted_count := len(columns) - len(taken):
        taken.append(f"and {omitted_count} more (use DESCRIBE)")
    return heading + ", ".join(taken)


def format_notes(table_name: str, notes: Iterable[TableNote], max_tokens: float) -> list[str]:
    """Return one bracketed line for each distinct note. Ambiguities are the last to be omitted."""
    columns_by_text: dict[str, list[str]] = {}
    for note in sorted(notes, key=lambda note: not note.text.startswith(AMBIGUITY_PREFIX)):
        columns_by_text.setdefault(note.text, []).append(note.column)
    lines = []
    for text, columns in columns_by_text.items():
        subject = f", column {format_examples(columns, 10)}" if any(columns) else ""
        lines.append(f"[{table_name}{subject}: {text}]")
    taken = _take_items(lines, max_tokens)
    if omitted_count := len(lines) - len(taken):
        taken.append(f"[{table_name}: {omitted_count} more notes. Select fewer columns for them.]")
    return taken


def format_summary(
    samples: Sequence[tuple[TableInfo, QueryResult]], other_names: Sequence[str], max_tokens: float
) -> str:
    """Describe each table of a file within `max_tokens`. `other_names` are only listed."""
    ending = f"Further sheets: {format_examples(other_names, 20, 80)}" if other_names else ""
    available_tokens = max_tokens - estimate_tokens(_SUMMARY_INTRODUCTION + ending)
    sections = []
    for index, (table, sample) in enumerate(samples):
        section = _format_table(table, sample, available_tokens / (len(samples) - index))
        available_tokens -= estimate_tokens(section)
        sections.append(section)
    text = "\n\n".join(filter(None, [_SUMMARY_INTRODUCTION, *sections, ending]))
    return take_head(text, max_tokens, estimate_tokens)


def _format_table(table: TableInfo, sample: QueryResult, max_tokens: float) -> str:
    lines = [
        format_columns(table, max_tokens * 0.6),
        *format_notes(table.name, table.notes, max_tokens * 0.2),
    ]
    rows = map(format_csv_line, sample.rows)
    return "\n".join(lines + _take_items(rows, max_tokens - estimate_tokens("\n".join(lines))))


def _take_items(items: Iterable[str], max_tokens: float) -> list[str]:
    taken = []
    for item in items:
        max_tokens -= estimate_tokens(item) + 1
        if max_tokens < 0:
            break
        taken.append(item)
    return taken
