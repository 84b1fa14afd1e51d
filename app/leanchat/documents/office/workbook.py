"""Renders the sheets of a workbook, whose values calamine reads, as Markdown tables."""

import datetime
import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from leanchat.core.i18n import TranslatableString
from leanchat.documents.extraction import Extraction
from leanchat.documents.office.annotations import Mark, mark_text
from leanchat.documents.office.number_formats import (
    NumberFormat,
    format_numbers,
    format_plain_number,
)

MAX_COLUMN_COUNT = 16_384
MAX_FORMATTED_NUMBER_COUNT = 40_000
"""Of distinct numbers in one sheet. Formatting takes ten times as long as reading."""

_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[A-Z])')

Position = tuple[int, int]
"""The zero-based row and column."""


@dataclass(frozen=True)
class CellStyle:
    """The formatting that affects the meaning of a cell."""

    number_format: NumberFormat | None = None
    marks: frozenset[Mark | None] = frozenset()
    font: str = ""


@dataclass
class Sheet:
    """The non-empty cells by row and column, and what the file adds to their values."""

    name: str
    is_hidden: bool
    rows: dict[int, dict[int, Any]]
    styled_cells: dict[CellStyle, list[Position]] = field(default_factory=lambda: defaultdict(list))
    links: dict[Position, str] = field(default_factory=dict)
    comments: dict[Position, str] = field(default_factory=dict)
    formulas: dict[Position, str] = field(default_factory=dict)
    """Only those without a saved value."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    paragraphs: list[str] = field(default_factory=list)
    """Drawings, headers and footers."""

    def add_header(self, label: str, source: str) -> None:
        """Add a page header or footer without its codes, unless it only numbers the pages."""
        text = "&".join(_HEADER_CODE.sub(" ", part) for part in source.split("&&"))
        paragraph = f"[{label}] {' '.join(text.split())}"
        if re.sub(r"Page|of|[\W\d]", "", text) and paragraph not in self.paragraphs:
            self.paragraphs.append(paragraph)

    def get_value(self, position: Position) -> Any:
        return self.rows.get(position[0], {}).get(position[1], "")

    def get_text(self, position: Position) -> str:
        value = self.get_value(position)
        return _FORMATTERS.get(type(value), str)(value)

    def set_text(self, position: Position, text: str) -> None:
        if text:
            self.rows.setdefault(position[0], {})[position[1]] = text.strip()


def load_sheets(data: bytes) -> Iterator[Sheet]:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for metadata in workbook.sheets_metadata:
            rows = {}
            if metadata.typ == SheetTypeEnum.WorkSheet:
                source = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                first_row, first_column = source.start or (0, 0)
                grid: Sequence[Sequence[Any]] = source.to_python(preserve_errors=True)
                for index, row in enumerate(grid, first_row):
                    cells = dict(enumerate(row, first_column))
                    if "" in row:
                        cells = {column: value for column, value in cells.items() if value != ""}
                    if cells:
                        rows[index] = cells
            yield Sheet(metadata.name, metadata.visible != SheetVisibleEnum.Visible, rows)


def convert_values_only(data: bytes, extraction: Extraction) -> str:
    extraction.add_notice(
        TranslatableString(
            "Only cell values are read. Number formats, comments and drawings are left out, and "
            "hidden rows and columns are not marked."
        )
    )
    return format_sheets(load_sheets(data), extraction)


def format_sheets(sheets: Iterable[Sheet], extraction: Extraction) -> str:
    blocks = []
    for sheet in sheets:
        _apply_number_formats(sheet, extraction)
        _apply_annotations(sheet, extraction)
        columns = sorted(set().union(*sheet.rows.values()))
        has_hidden_cells = not (
            sheet.hidden_rows.isdisjoint(sheet.rows) and sheet.hidden_columns.isdisjoint(columns)
        )
        _report_hidden_content(sheet.name, sheet.is_hidden, has_hidden_cells, extraction)
        blocks += [f"## {sheet.name}{' (hidden)' * sheet.is_hidden}"]
        blocks += [_format_cells(sheet, columns), *sheet.paragraphs]
    return "\n\n".join(filter(None, blocks))


def _report_hidden_content(
    name: str, is_hidden: bool, has_hidden_cells: bool, extraction: Extraction
) -> None:
    if is_hidden:
        extraction.add_notice(
            TranslatableString("The hidden sheet {name} is included, marked as hidden.", name=name)
        )
    elif has_hidden_cells:
        extraction.add_notice(
            TranslatableString(
                "Hidden rows or columns of {name} are included, marked as hidden.", name=name
            )
        )


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Format `rows`, of which the first is the header."""
    if not rows:
        return ""
    # Escape the whole table at once, with control characters as separators until then.
    text = "\1".join(map("\0".join, rows))
    for old, new in (("|", "\\|"), ("\r", ""), ("\n", " "), ("\0", " | "), ("\1", " |\n| ")):
        text = text.replace(old, new)
    header, separator, body = f"| {text} |".partition("\n")
    return f"{header}\n|{'---|' * len(rows[0])}{separator}{body}"


def format_column_name(index: int) -> str:
    prefix = format_column_name(index // 26 - 1) if index >= 26 else ""
    return prefix + chr(ord("A") + index % 26)


def _apply_number_formats(sheet: Sheet, extraction: Extraction) -> None:
    """Apply each format to all of its numbers or to none, within `MAX_FORMATTED_NUMBER_COUNT`."""
    positions: dict[NumberFormat, dict[float, list[Position]]] = {}
    for style, cells in sheet.styled_cells.items():
        if style.number_format:
            values = positions.setdefault(style.number_format, defaultdict(list))
            for position in cells:
                if type(value := sheet.get_value(position)) in (float, int):
                    values[value].append(position)
    numbers: list[tuple[NumberFormat, float]] = []
    for number_format, values in sorted(positions.items(), key=lambda item: len(item[1])):
        if len(numbers) + len(values) <= MAX_FORMATTED_NUMBER_COUNT:
            numbers += ((number_format, value) for value in values)
        else:
            extraction.add_notice(
                TranslatableString(
                    "{name} has too many numbers to format, so {value} stands for {displayed}, "
                    "and likewise in its column.",
                    name=sheet.name,
                    value=format_plain_number(value := max(values)),
                    displayed=format_numbers([(number_format, value)])[0],
                )
            )
    for (number_format, value), text in zip(numbers, format_numbers(numbers), strict=True):
        for row, column in positions[number_format][value]:
            sheet.rows[row][column] = text


def _apply_annotations(sheet: Sheet, extraction: Extraction) -> None:
    for position, formula in sheet.formulas.items():
        sheet.set_text(position, formula)
    if sheet.formulas:
        extraction.add_notice(
            TranslatableString("Formulas without a saved value are shown as formulas.")
        )
    for style, cells in sheet.styled_cells.items():
        for position in cells if style.marks or style.font else ():
            sheet.set_text(position, mark_text(sheet.get_text(position), style.marks, style.font))
    for position, url in sheet.links.items():
        if (text := sheet.get_text(position)) != url.removeprefix("mailto:"):
            sheet.set_text(position, f"[{text}]({url})")
    for position, comment in sheet.comments.items():
        sheet.set_text(position, f"{sheet.get_text(position)} {comment}")


def _format_cells(sheet: Sheet, columns: Sequence[int]) -> str:
    """Omit empty rows and columns. If that moves cells, label them for the sake of formulas."""
    row_indexes = sorted(sheet.rows)
    rows = [sheet.rows[index] for index in row_indexes]
    table = list(map(list, zip(*(_format_column(rows, column) for column in columns), strict=True)))
    for cells, index in zip(table, row_indexes, strict=True):
        if index in sheet.hidden_rows:
            cells[0] = f"[hidden row] {cells[0]}".rstrip()
    for index, column in enumerate(columns):
        if column in sheet.hidden_columns:
            table[0][index] = f"{table[0][index]} [hidden column]".lstrip()
    if sheet.formulas and (_has_gaps(row_indexes) or _has_gaps(columns)):
        table = [[str(index + 1), *cells] for index, cells in zip(row_indexes, table, strict=True)]
        table.insert(0, ["", *map(format_column_name, columns)])
    return format_table(table)


def _format_column(rows: Iterable[dict[int, Any]], column: int) -> list[str]:
    return [
        value if type(value) is str else _FORMATTERS.get(type(value), str)(value)
        for value in map(dict.get, rows, repeat(column), repeat(""))
    ]


def _has_gaps(indexes: Collection[int]) -> bool:
    return max(indexes) >= len(indexes)


def _format_duration(duration: datetime.timedelta) -> str:
    minutes, seconds = divmod(round(abs(duration.total_seconds()), 3), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return f"-{text}" if duration.days < 0 else text


_FORMATTERS: dict[type, Callable[[Any], str]] = {
    float: format_plain_number,
    datetime.date: lru_cache(10_000)(datetime.date.isoformat),
    bool: lambda value: str(value).upper(),
    datetime.timedelta: _format_duration,
    CellError: lambda error: error.value,
}
