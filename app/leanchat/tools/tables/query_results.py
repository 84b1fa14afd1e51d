"""Converts a query's rows to the output of `run_sql`, and reads them back from its result.

The text starts with the rows as CSV. `QueryRecord` has their types, and the rows that did not fit.
"""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import accumulate, takewhile

from msgspec import Struct

from leanchat.core.messages import Message
from leanchat.core.pagination import PageBudget
from leanchat.core.parts import ToolResult
from leanchat.documents.tables.formatting import format_csv_lines
from leanchat.documents.tables.model import MAX_COUNTED_ROWS, QueryResult
from leanchat.tools.definition import ToolOutput
from leanchat.tools.result_details import QueryRecord, parse_details

MAX_STORED_CHARACTERS = 300_000
"""Limits the rows that are stored for a chart, but not sent to the model."""

Value = str | int | float | Decimal | None


class QueryTable(Struct, frozen=True):
    """The rows of a stored result. A number has its Python type, and a date is ISO text."""

    columns: list[str]
    rows: list[list[Value]]
    is_complete: bool


class ShownRows(Struct, frozen=True):
    """The text of a result, split into its parts."""

    rows: list[list[str]]
    """Starts with the header."""
    is_numeric: list[bool]
    notes: list[str]
    """Starts with the result's name and row count."""


def create_query_output(
    name: str, result: QueryResult, notes: Sequence[str], budget: PageBudget
) -> ToolOutput:
    """Return as many rows as fit `budget` beside `notes`. `name` identifies them for a chart."""
    lines = format_csv_lines(result)
    row_budget = budget.limit_to(budget.max_tokens - budget.measure("\n".join(notes)))
    shown_lines, _ = row_budget.take_lines(lines)
    table_text, shown_count = "\n".join(shown_lines), len(shown_lines) - 1
    stored_lines = _take_characters(lines[len(shown_lines) :], MAX_STORED_CHARACTERS)
    count = f"over {MAX_COUNTED_ROWS:,}" if result.row_count is None else f"{result.row_count:,}"
    status = f"Result {name}: {count} {'row' if result.row_count == 1 else 'rows'}."
    if shown_count != result.row_count:
        status += f" Only the first {shown_count:,} are shown: aggregate, filter or use OFFSET."
    record = QueryRecord(
        name,
        [column.sql_type for column in result.columns],
        len(table_text),
        "\n".join(stored_lines),
        is_complete=shown_count + len(stored_lines) == result.row_count,
    )
    return ToolOutput("\n".join([table_text, f"[{status}]", *notes]), details=[record])


def parse_shown_rows(result: ToolResult) -> ShownRows | None:
    """Return what the text of `result` shows, or None if it is not the result of a query."""
    record = parse_details(result, QueryRecord)
    if record is None or not record.types:
        return None
    return ShownRows(
        _parse_csv(result.text[: record.table_length]),
        [_get_number_type(sql_type) is not None for sql_type in record.types],
        result.text[record.table_length :].strip().splitlines(),
    )


def parse_query_table(result: ToolResult) -> QueryTable | None:
    """Return all stored rows of `result`, which must not be a preview."""
    record = parse_details(result, QueryRecord)
    if record is None:
        return None
    header, *rows = _parse_csv(f"{result.text[: record.table_length]}\n{record.further_rows}")
    values = [list(map(_parse_value, row, record.types)) for row in rows]
    return QueryTable(header, values, record.is_complete)


def find_query_table(history: Sequence[Message], name: str) -> QueryTable | None:
    """Return the newest result of that `name`, also from a script."""
    for message in reversed(history):
        for result in reversed(message.result.flatten_results() if message.role == "tool" else ()):
            if (record := parse_details(result, QueryRecord)) and record.name == name:
                return parse_query_table(result)
    return None


def _take_characters(lines: Sequence[str], max_characters: int) -> Sequence[str]:
    lengths: Iterable[int] = accumulate(len(line) + 1 for line in lines)
    return lines[: sum(1 for _ in takewhile(max_characters.__ge__, lengths))]


def _parse_csv(text: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text, newline=""))) or [[]]
    except csv.Error:  # An imported result can contain anything.
        return [[]]


def _get_number_type(sql_type: str) -> type[int | float | Decimal] | None:
    if sql_type.endswith(("INT", "INTEGER")):
        return int
    if sql_type.startswith("DECIMAL") and sql_type.endswith(")"):
        return Decimal
    return float if sql_type in ("DOUBLE", "FLOAT") else None


def _parse_value(text: str, sql_type: str) -> Value:
    try:
        return (_get_number_type(sql_type) or str)(text) if text else None
    except (ValueError, ArithmeticError):
        return text
