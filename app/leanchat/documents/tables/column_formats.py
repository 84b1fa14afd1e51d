"""Infers the format of each column of a table from the distinct values of its cells."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from leanchat.documents.tables.date_formats import infer_date_format, is_date
from leanchat.documents.tables.model import AMBIGUITY_PREFIX, DecimalMark, ReadOptions
from leanchat.documents.tables.number_formats import infer_number_format, is_number
from leanchat.documents.tables.spellings import ColumnFormat
from leanchat.documents.tables.sql_text import format_examples

KIND_SAMPLE_COUNT = 50
MAX_TYPED_CELL_CHARACTERS = 60

CellKind = Literal["empty", "number", "date", "text"]

_NULL_MARKER = re.compile(
    r"(?i)n/?a|n\.a\.|nan|null|none|\\N|(?:[$€£] *)?[-–—]+(?: *€)?|\.+|#[A-Z/0]+[!?]?"
)
_LEADING_ZERO = re.compile(r"0[0-9]+|[0-9]{19,}")


def get_cell_kind(cell: str) -> CellKind:
    if not cell or _NULL_MARKER.fullmatch(cell):
        return "empty"
    if len(cell) > MAX_TYPED_CELL_CHARACTERS or not any(map(str.isdigit, cell)):
        return "text"
    if cell.isdigit() or is_number(cell):
        return "number"
    return "date" if is_date(cell) else "text"


def infer_formats(
    columns: Sequence[Collection[str]], options: ReadOptions, delimiter: str
) -> list[ColumnFormat]:
    """Return a format for each set of non-empty values. A column's evidence guides the others."""
    # Spreadsheets separate fields by semicolons where the decimal mark is a comma.
    default_mark: DecimalMark = "," if delimiter == ";" else "."
    formats = [_infer_format(values, options, default_mark, None) for values in columns]
    evidence = {column_format.evidence for column_format in formats}
    if len(evidence & {".", ","}) == 1:
        default_mark = "," if "," in evidence else "."
    day_first = True if default_mark == "," else None
    if len(evidence & {True, False}) == 1:
        day_first = True in evidence
    return [
        _infer_format(values, options, default_mark, day_first)
        if any(note.startswith(AMBIGUITY_PREFIX) for note in column_format.notes)
        else column_format
        for values, column_format in zip(columns, formats, strict=True)
    ]


def _infer_format(
    cells: Collection[str], options: ReadOptions, default_mark: DecimalMark, day_first: bool | None
) -> ColumnFormat:
    null_markers = sorted(filter(_NULL_MARKER.fullmatch, cells))
    values = [cell for cell in cells if cell not in null_markers]
    kinds = [get_cell_kind(value) for value in islice(values, KIND_SAMPLE_COUNT)]
    if options.raw or not kinds or kinds.count("text") > len(kinds) / 2:
        return ColumnFormat()
    if kinds.count("date") > kinds.count("number"):
        is_given = options.day_first is not None
        column_format = infer_date_format(
            values, options.day_first if is_given else day_first, is_order_given=is_given
        )
    elif any(map(_LEADING_ZERO.fullmatch, values)):
        return ColumnFormat(notes=["It is text, to keep leading zeros and all digits."])
    else:
        column_format = infer_number_format(
            values, options.decimal_mark or default_mark, is_mark_given=bool(options.decimal_mark)
        )
    if len(column_format.invalid_values) == len(values):
        return ColumnFormat()
    if not null_markers:
        return column_format
    notes = [*column_format.notes, f"Read as NULL: {format_examples(null_markers)}."]
    return replace(column_format, null_markers=null_markers, notes=notes)
