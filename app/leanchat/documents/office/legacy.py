"""Reads the binary formats of Office 97 to 2003."""

import io
import re
import tempfile
from pathlib import Path
from typing import Any, Literal

import anydoc

from leanchat.core.i18n import TranslatableString
from leanchat.documents.office.annotations import (
    Annotator,
    Mark,
    compact_tables,
    format_comment,
    mark_text,
)
from leanchat.documents.office.package import Package
from leanchat.documents.office.powerpoint import convert_pptx
from leanchat.documents.office.slide_tables import rebuild_tables
from leanchat.documents.office.word import convert_docx
from leanchat.documents.office.workbook import (
    CellStyle,
    Sheet,
    convert_values_only,
    format_sheets,
    load_sheets,
)
from leanchat.documents.symbol_fonts import is_symbol_font

# The diagnostic codes with which doc2docx and ppt2pptx report lost content.
_OMISSION_CODE = re.compile(
    r"(TEXTBOX|PICTURE|OBJECT|OLE|CHART|SMARTART|AUDIO|VIDEO|HEADER|NOTE|NUMBERING|OFFICEART)"
    r".*_(OMITTED|DEFERRED|MALFORMED|MISSING)|COMMENT.*_SKIPPED"
)
# The start of an XLS file's OBJ record for a shape, chart, text box or picture.
_XLS_DRAWING = re.compile(rb"(?s)\x5d\0..\x15\0\x12\0[\x02\x03\x05\x06\x08\x1e]\0")
# The start of a HEADER or FOOTER record, which xlrd skips. Its text starts with an alignment code.
_XLS_HEADER = re.compile(rb"(?s)([\x14\x15])\0..(.)\0(?:\0(?=&[LCR])|(\x01)(?=&\0[LCR]))")
_MARKS_BY_ESCAPEMENT: dict[int, Mark] = {1: "superscript", 2: "subscript"}


def convert_legacy_document(
    data: bytes, document_format: Literal["doc", "ppt"], annotator: Annotator
) -> str:
    """Upgrade the file first: of these formats, anydoc reads deleted text as if it stood."""
    extraction = annotator.extraction
    try:
        upgraded, report = _upgrade_document(data, document_format)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001
        # The converters reject irregular files and Word 95, which anydoc reads.
        markdown = compact_tables(anydoc.to_markdown_bytes(data, document_format))
        extraction.add_notice(
            TranslatableString(
                "Only the main text of this old format is read. Superscripts, hidden text and "
                "tracked changes are not marked. Save it in a current format to include all."
            )
        )
        return markdown
    diagnostics = report.get("diagnostics") or report.get("warnings", ())
    if any(_OMISSION_CODE.search(diagnostic["code"]) for diagnostic in diagnostics):
        _report_drawings(annotator)
    package = Package(extraction.name, upgraded)
    for path in package.list_paths():
        if path.startswith("ppt/slides/slide"):
            rebuild_tables(package.load_xml(path))
    convert = convert_docx if document_format == "doc" else convert_pptx
    return convert(package, annotator).replace("\ufffc", "[Object left out]")


def convert_xls(data: bytes, annotator: Annotator) -> str:
    """calamine reads the values, and xlrd the styles, visibility, links and comments."""
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001
        # xlrd rejects irregular files, which calamine reads.
        return convert_values_only(data, annotator.extraction)
    styles = [_get_font_style(book, xf.font_index, xf.format_key) for xf in book.xf_list]
    sheets = list(load_sheets(data))
    for sheet in sheets:
        if sheet.name in book.sheet_names():
            _annotate_sheet(sheet, book.sheet_by_name(sheet.name), styles)
    for match in _XLS_HEADER.finditer(data):
        encoding, unit_bytes = ("utf-16-le", 2) if match[3] else ("latin-1", 1)
        text = data[match.end() : match.end() + unit_bytes * match[2][0]].decode(
            encoding, "replace"
        )
        sheets[0].add_header("Header" if match[1] == b"\x14" else "Footer", text)
    if _XLS_DRAWING.search(data):
        _report_drawings(annotator)
    return format_sheets(sheets, annotator.extraction)


def _report_drawings(annotator: Annotator) -> None:
    annotator.extraction.add_notice(
        TranslatableString(
            "Some drawings, text boxes or objects of this old format may be left out. Save it in "
            "a current format to include them."
        )
    )


def _upgrade_document(data: bytes, suffix: str) -> tuple[bytes, dict[str, Any]]:
    """Return the DOCX or PPTX file and the converter's report. The converters take only paths."""
    if suffix == "doc":
        from doc2docx import convert
    else:
        from ppt2pptx import convert
    with tempfile.TemporaryDirectory(prefix="leanchat-") as directory:
        source, target = Path(directory, f"a.{suffix}"), Path(directory, f"a.{suffix}x")
        source.write_bytes(data)
        report = convert(source, target).report.to_dict()
        return target.read_bytes(), report


def _get_font_style(book: Any, font_index: int, format_id: int = 0) -> CellStyle:
    font = book.font_list[font_index]
    marks = {_MARKS_BY_ESCAPEMENT.get(font.escapement)}
    marks.add("struck" if font.struck_out else None)
    code = getattr(book.format_map.get(format_id), "format_str", None)
    number_format = code if code and code.lower() != "general" else None
    return CellStyle(
        number_format, frozenset(marks - {None}), font.name * is_symbol_font(font.name)
    )


def _annotate_sheet(sheet: Sheet, source: Any, styles: list[CellStyle]) -> None:
    for row, cells in sheet.rows.items():
        for column in cells:
            sheet.styled_cells[styles[source.cell_xf_index(row, column)]].append((row, column))
    for position, runs in source.rich_text_runlist_map.items():
        text = sheet.get_text(position)
        for offset, font_index in reversed(runs):
            style = _get_font_style(source.book, font_index)
            end = next((start for start, _ in runs if start > offset), len(text))
            text = text[:offset] + mark_text(text[offset:end], style.marks, style.font) + text[end:]
        sheet.set_text(position, text)
    sheet.hidden_rows = {index for index, row in source.rowinfo_map.items() if row.hidden}
    sheet.hidden_columns = {index for index, column in source.colinfo_map.items() if column.hidden}
    for link in source.hyperlink_list:
        if isinstance(link.url_or_path, str):
            sheet.links[link.frowx, link.fcolx] = link.url_or_path
    for position, note in source.cell_note_map.items():
        sheet.comments[position] = format_comment(note.author.strip(), note.text)
