"""The values of table cells: which are numbers or dates, and which a spreadsheet would execute."""

import contextlib
import re
from datetime import date
from typing import NamedTuple

from leanchat.documents.tables.layout import HEAD_ROW_COUNT, detect_delimiter
from leanchat.documents.writers.blocks import Table, join_spans

MAX_EXACT_DIGITS = 15
"""Excel rounds a number with more digits."""

_NUMBER = r"""(?x)
    (?P<sign>[-−+])? (?P<prefix>[$€£¥₩₹][ ]?)?
    (?P<integer>0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[GROUP \xa0\u202f][0-9]{3})+)
    (?:[POINT](?P<fraction>[0-9]+))? (?P<suffix>[ \xa0]?[%$€£¥₩₹円원元])?"""
_POINT_NUMBER = re.compile(_NUMBER.replace("GROUP", ",").replace("POINT", "."))
_COMMA_NUMBER = re.compile(_NUMBER.replace("GROUP", ".").replace("POINT", ","))
_FORMULA = re.compile(r"[=@]|[-+](?![$€£¥₩₹]?[0-9.,]+(?:[eE][-+]?[0-9]+)? ?[%$€£¥₩₹]?$).", re.S)


class TypedCell(NamedTuple):
    """A value, and the Excel number format that displays it as it was written."""

    value: float | date
    number_format: str


def parse_cells(table: Table) -> list[list[TypedCell | None]]:
    """Return the value of each cell in the table's body, or None for text."""
    rows = [[join_spans(cell).strip() for cell in row] for row in table.rows[1:]]
    # "1,234" is ambiguous, so the cells that only one convention can read decide.
    cells = [cell for row in rows for cell in row]
    pattern = max(
        (_POINT_NUMBER, _COMMA_NUMBER),
        key=lambda pattern: sum(bool(pattern.fullmatch(cell)) for cell in cells),
    )
    return [[_parse_number(cell, pattern) or _parse_date(cell) for cell in row] for row in rows]


def get_alignments(table: Table) -> list[str]:
    """Return the alignment of each column. By default, a column of numbers is right-aligned."""
    rows = parse_cells(table)
    alignments = []
    for index, alignment in enumerate(table.alignments):
        cells = filter(None, (row[index] for row in rows))
        number_count = sum(isinstance(cell.value, float) for cell in cells)
        alignments.append(alignment or ("right" if number_count > len(rows) / 2 else "left"))
    return alignments


def compute_column_widths(table: Table, total_width: float) -> list[float]:
    """Share `total_width` by the length of each column's longest cell."""
    columns = zip(*table.rows, strict=True)
    lengths = [min(max(len(join_spans(cell)) for cell in column), 40) + 4 for column in columns]
    return [total_width * length / sum(lengths) for length in lengths]


def escape_formula(cell: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `cell`."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def escape_csv_formulas(text: str, previous_text: str = "") -> str:
    """Apply `escape_formula` to each field of `text` that is not a field of `previous_text`.

    A spreadsheet may split at the file's own delimiter, or at that of its locale.
    """
    delimiter = detect_delimiter(text[:100_000].splitlines()[:HEAD_ROW_COUNT])
    for delimiters in (delimiter, ",;\t"):
        text = _escape_fields(text, previous_text, delimiters)
    return text


def _escape_fields(text: str, previous_text: str, delimiters: str) -> str:
    pattern = re.compile(f'"(?:[^"]|"")*"|[^{re.escape(delimiters)}\r\n]+')
    previous_fields = set(pattern.findall(previous_text))

    def escape_field(match: re.Match[str]) -> str:
        field = match[0]
        if field in previous_fields:
            return field
        is_quoted = len(field) > 1 and field[0] == field[-1] == '"'
        return f'"{escape_formula(field[1:-1])}"' if is_quoted else escape_formula(field)

    return pattern.sub(escape_field, text)


def _parse_number(text: str, pattern: re.Pattern[str]) -> TypedCell | None:
    if not (match := pattern.fullmatch(text)):
        return None
    sign, prefix, integer, fraction, suffix = match.groups("")
    digits = re.sub(r"\D", "", integer)
    is_phone_number = sign == "+" and len(digits) > 6 and not re.search("[.,]", text)
    if len(digits + fraction) > MAX_EXACT_DIGITS or is_phone_number:
        return None
    is_percentage = suffix.endswith("%")
    value = float(f"{sign.replace('−', '-')}{digits}.{fraction}0e{-2 if is_percentage else 0}")
    number_format = "".join(
        [
            prefix and f'"{prefix}"',
            "0" if digits == integer else "#,##0",
            fraction and "." + "0" * len(fraction),
            "%" if is_percentage else suffix and f'"{suffix}"',
        ]
    )
    return TypedCell(value, f"+{number_format};-{number_format}" if sign == "+" else number_format)


def _parse_date(text: str) -> TypedCell | None:
    if re.fullmatch(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", text):
        with contextlib.suppress(ValueError):
            return TypedCell(date.fromisoformat(text), "yyyy-mm-dd")
    return None
