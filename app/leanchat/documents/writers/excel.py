"""Writes blocks as a workbook: one sheet per table, and a sheet for the remaining text."""

import io
import itertools
import re
from functools import cache
from typing import Any, assert_never

import xlsxwriter

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.documents.writers.blocks import (
    Block,
    Code,
    Heading,
    Paragraph,
    Picture,
    Rule,
    Span,
    Table,
    join_spans,
)
from leanchat.documents.writers.cells import TypedCell, get_alignments, parse_cells

MAX_SHEET_NAME_LENGTH = 31
MAX_CELL_CHARACTERS = 32_767
MAX_COLUMN_WIDTH = 60
NOTES_COLUMN_WIDTH = 100
ROW_HEIGHT = 20


def write_document(blocks: list[Block]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        _WorkbookWriter(workbook).add_blocks(blocks)
    return file.getvalue()


class _WorkbookWriter:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._get_format = cache(lambda **properties: workbook.add_format(properties))
        self._picture_anchor: tuple[Any, int, int] | None = None
        """The sheet, row and column of the next picture."""

    def add_blocks(self, blocks: list[Block]) -> None:
        notes: list[list[Span]] = []
        heading: list[Span] = []
        for block in blocks:
            match block:
                case Heading():
                    heading = [span._replace(is_bold=True) for span in block.spans]
                    notes.append(heading)
                case Table():
                    sheet = self._add_sheet(join_spans(heading))
                    if notes and notes[-1] is heading and sheet.name == join_spans(heading):
                        notes.pop()
                    self._write_table(sheet, block)
                case Picture():
                    self._add_picture(block)
                case Paragraph(spans, depth, marker):
                    label = marker and ("•" if marker.number is None else f"{marker.number}.")
                    notes.append([Span("   " * depth + (f"{label} " if label else "")), *spans])
                case Code():
                    notes.append([Span(block.text)])
                case Rule():
                    continue
                case _:
                    assert_never(block)
        if notes:
            sheet = self._add_sheet("Notes")
            sheet.set_column(0, 0, NOTES_COLUMN_WIDTH)
            for row, spans in enumerate(notes):
                self._write_cell(sheet, row, 0, spans, None, align="left", text_wrap=True)

    def _add_sheet(self, title: str) -> Any:
        """Name it after `title`, within Excel's rules."""
        base = re.sub(r"[\[\]:*?/\\\s]+", " ", title).strip("' ") or "Sheet"
        # Excel reserves "History".
        used_names = {"history", *(sheet.name.lower() for sheet in self._workbook.worksheets())}
        suffixes = itertools.chain([""], (f" {number}" for number in itertools.count(2)))
        names = (base[: MAX_SHEET_NAME_LENGTH - len(end)].strip("' ") + end for end in suffixes)
        name = next(name for name in names if name.lower() not in used_names)
        sheet = self._workbook.add_worksheet(name)
        sheet.fit_to_pages(1, 0)
        return sheet

    def _write_table(self, sheet: Any, table: Table) -> None:
        header, *rows = table.rows
        values = parse_cells(table)
        for column, alignment in enumerate(get_alignments(table)):
            # UTF-8 makes East Asian characters, which are wider, count more.
            length = max(len(join_spans(row[column]).encode()) for row in table.rows)
            sheet.set_column(column, column, min(length + 4, MAX_COLUMN_WIDTH))
            title = [span._replace(is_bold=True) for span in header[column]]
            self._write_cell(sheet, 0, column, title, None, align=alignment, bg_color="#EEEEF0")
            for index, row in enumerate(rows):
                is_wrapped = length > MAX_COLUMN_WIDTH or "\n" in join_spans(row[column])
                properties = {"align": alignment, "text_wrap": is_wrapped}
                value = values[index][column]
                self._write_cell(sheet, index + 1, column, row[column], value, **properties)
        sheet.freeze_panes(1, 0)
        self._picture_anchor = sheet, 1, len(header) + 1

    def _write_cell(
        self,
        sheet: Any,
        row: int,
        column: int,
        spans: list[Span],
        value: TypedCell | None,
        **properties: object,
    ) -> None:
        """Write `value`, or else the text of `spans`, which never becomes a formula."""
        spans = [span for span in spans if span.text] or [Span("")]
        if len(spans) > 1:
            spans = list(map(_spell_out_link, spans))
        text = join_spans(spans)
        if len(text) > MAX_CELL_CHARACTERS:
            raise LeanchatError(
                TranslatableString(
                    "A cell has {length:,} characters, and Excel allows {limit:,}.",
                    length=len(text),
                    limit=MAX_CELL_CHARACTERS,
                )
            )
        cell_format = self._get_format(
            indent=1,
            num_format=value.number_format if value else "General",
            **_get_font(spans[0]),
            **properties,
        )
        if value:
            sheet.write(row, column, value.value, cell_format)
            return
        if spans[0].url:
            sheet.write_url(row, column, spans[0].url)
        if len(spans) == 1:
            sheet.write_string(row, column, text, cell_format)
        else:
            fragments = ((self._get_format(**_get_font(span)), span.text) for span in spans)
            sheet.write_rich_string(row, column, *itertools.chain(*fragments), cell_format)

    def _add_picture(self, picture: Picture) -> None:
        """Put it beside the latest table, below the pictures that are already there."""
        import PIL.Image

        sheet, row, column = self._picture_anchor or (self._add_sheet("Charts"), 1, 1)
        width, height = picture.fit_size(800, 800)
        image = PIL.Image.open(io.BytesIO(picture.data))
        scale = width / image.width * image.info.get("dpi", [96])[0] / 96
        options = {
            "image_data": io.BytesIO(picture.data),
            "description": picture.description,
            "x_scale": scale,
            "y_scale": scale,
        }
        sheet.insert_image(row, column, "picture", options)
        self._picture_anchor = sheet, row + int(height / ROW_HEIGHT) + 2, column


def _spell_out_link(span: Span) -> Span:
    """Only a whole cell can be a link."""
    text = span.text if span.url in ("", span.text) else f"{span.text} ({span.url})"
    return span._replace(text=text, url="")


def _get_font(span: Span) -> dict[str, object]:
    font = {"bold": span.is_bold, "italic": span.is_italic, "font_strikeout": span.is_struck}
    return {**font, **({"underline": 1, "font_color": "#2459D6"} if span.url else {})}
