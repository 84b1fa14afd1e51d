"""Finds the delimiter and the header of a table, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, pairwise

from leanchat.documents.tables.column_formats import get_cell_kind
from leanchat.documents.tables.model import NO_HEADER_ROW, ReadOptions, TableNote
from leanchat.documents.tables.sql_text import format_examples

HEAD_ROW_COUNT = 200
MAX_PREAMBLE_ROWS = 40
NO_DELIMITER = "\x1f"

_DELIMITERS = "\t;|,"
"""In the order of preference. A comma is the most likely to be part of a value."""
_SEPARATOR_LINE = re.compile(r'(?i)"?sep=(.)"?\s*')
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")

Cells = Sequence[str]


def detect_delimiter(lines: Sequence[str]) -> str:
    """Return the delimiter that splits most of `lines` into the same number of fields."""
    lines = [line[:100_000] for line in lines if line.strip()]
    if lines and (declaration := _SEPARATOR_LINE.fullmatch(lines[0])):
        return declaration[1]
    scores = {delimiter: _count_regular_rows(lines, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(scores, key=scores.__getitem__)
    is_one_number_column = (
        bool(lines)
        and delimiter not in lines[0]
        and all(get_cell_kind(line.strip()) == "number" for line in lines[1:])
    )
    return delimiter if scores[delimiter] and not is_one_number_column else NO_DELIMITER


def _count_regular_rows(lines: Sequence[str], delimiter: str) -> int:
    """Return how many rows have the most common width, or 0 if most rows have one field."""
    widths = Counter(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    single_count = widths.pop(1, 0)
    row_count = max(widths.values(), default=0)
    is_below_titles = row_count > 1 and delimiter in lines[-1] and single_count < 10
    return row_count if row_count >= single_count or is_below_titles else 0


class TableLayout:
    """Splits `head`, the first rows of a table, into the preamble, the header and the data."""

    def __init__(self, head: Sequence[Cells], options: ReadOptions) -> None:
        self.header: Cells = ()
        self.data_index = 0
        """The index of the first row after the header."""
        self.notes: list[TableNote] = []
        if options.raw or options.header_row == NO_HEADER_ROW or not any(map(any, head)):
            return
        index = options.header_row - 1 if options.header_row else _find_first_index(head)
        row = head[index] if index < len(head) else ()
        if preamble := [join_cells(cells) for cells in head[:index] if any(cells)]:
            examples = format_examples(preamble, width=60)
            hint = f"If row {index + 1} does not start it, pass header_row (-1 for none)."
            self.notes.append(TableNote(f"Skipped above the table: {examples}. {hint}"))
        if options.header_row or not _is_data_row(row, head[index + 1 :]):
            self.header, self.data_index = row, index + 1
        else:
            self.data_index = index
            self.notes.append(
                TableNote(f"Row {index + 1} is read as data. If it is the header, pass header_row.")
            )

    def create_column_names(self, width: int) -> list[str]:
        cells = [*self.header, *[""] * width][:width]
        return make_names_unique(
            " ".join(cell.split()) or f"column{number}" for number, cell in enumerate(cells, 1)
        )


def make_names_unique(names: Iterable[str]) -> list[str]:
    """Number each name that repeats an earlier one, ignoring case as DuckDB does."""
    unique_names: dict[str, str] = {}
    for name in names:
        candidates = (f"{name}_{number}" if number > 1 else name for number in count(1))
        unique_name = next(other for other in candidates if other.lower() not in unique_names)
        unique_names[unique_name.lower()] = unique_name
    return list(unique_names.values())


def join_cells(cells: Cells) -> str:
    return " | ".join(filter(None, cells))


def _find_first_index(head: Sequence[Cells]) -> int:
    """Return the index of the first row that is not a title, metadata or a group heading."""
    filled_counts = [sum(map(bool, row)) for row in head]
    frequencies = Counter(filter(None, filled_counts))
    repeated_counts = [filled for filled, frequency in frequencies.items() if frequency > 1]
    width = max(repeated_counts or frequencies)
    indexes = [index for index, filled in enumerate(filled_counts) if filled]
    # The header of a two-column table may lack its first name, which makes it look like a title.
    wide_indexes = [
        index
        for index in indexes
        if filled_counts[index] > width / 2 or (width == 2 and head[index][:1] == [""])
    ]
    first_index = wide_indexes[0] if wide_indexes[0] <= MAX_PREAMBLE_ROWS else indexes[0]
    # Metadata or group headings may be wide too. The header then has more distinct names, and
    # is the last row of only text before the first complete row of data.
    best_index = first_index
    for index in wide_indexes[:MAX_PREAMBLE_ROWS]:
        if not _has_values(head[index]):
            if _count_names(head[index]) > _count_names(head[best_index]):
                best_index = index
        elif filled_counts[index] >= width:
            follows_header = not any(filled_counts[best_index + 1 : index])
            return best_index if follows_header else first_index
    return first_index


def _count_names(row: Cells) -> int:
    return len(set(filter(None, row)))


def _has_values(row: Cells) -> bool:
    return any(get_cell_kind(cell) in ("number", "date") for cell in row)


def _is_data_row(row: Cells, later_rows: Sequence[Cells]) -> bool:
    """Return whether `row` has numbers or dates, and the same kinds of cells as the next row."""
    next_row = next(filter(any, later_rows), ())
    pairs = list(zip(row, next_row, strict=False))
    if not (pairs and _has_values(row)):
        return False
    kinds = [(get_cell_kind(cell), get_cell_kind(next_cell)) for cell, next_cell in pairs]
    if any(kind != next_kind and "empty" not in (kind, next_kind) for kind, next_kind in kinds):
        return False
    numbers = [pair for pair, (kind, _) in zip(pairs, kinds, strict=True) if kind == "number"]
    # Years, or the numbers of months or weeks, can name columns.
    if numbers and all(_YEAR.fullmatch(a) and not _YEAR.fullmatch(b) for a, b in numbers):
        return False
    integers = [int(cell) for cell, _ in numbers if cell.isdecimal()]
    is_sequence = len(integers) > 3 and all(b == a + 1 for a, b in pairwise(integers))
    return not is_sequence
