"""Adds to an XLSX file's values what calamine does not read: styles, visibility and notes.

Cells are scanned with regular expressions, which is over ten times as fast as parsing them.
"""

import functools
import html
import re
from collections.abc import Iterator

from lxml import etree

from leanchat.documents.office.annotations import (
    MARKS_BY_ALIGNMENT,
    Annotator,
    format_comment,
    mark_text,
)
from leanchat.documents.office.drawings import A, describe_graphic, get_drawing_text
from leanchat.documents.office.number_formats import NumberFormat
from leanchat.documents.office.package import Element, Package, R, is_true, parse_xml
from leanchat.documents.office.workbook import (
    MAX_COLUMN_COUNT,
    CellStyle,
    Position,
    Sheet,
    convert_values_only,
    format_column_name,
    format_sheets,
    load_sheets,
)
from leanchat.documents.symbol_fonts import is_symbol_font

_CELL = rb'<c r="([A-Z]+)(\d+)"'
_FORMULA = re.compile(
    _CELL + rb"([^>]*)>\s*<f\b([^>]*?)(?:/>|>([^<]*)</f>)\s*(?:<v\b[^>]*>([^<]*))?"
)
_HIDDEN_ROW = re.compile(rb'<row\b[^>]*\shidden="(?:1|true)"[^>]*>\s*' + _CELL)
_SIGNIFICANT_RUN_FORMAT = re.compile(rb'vertAlign|strike\b[^<>]*>|"Symbol"|"Wingdings')
# General, text, and the usual date and time formats, which calamine applies.
_PLAIN_FORMAT_IDS = {0, 49, *range(14, 23), 45, 46, 47}
_PLAIN_CODE = re.compile(r"(?i)General|[ymd][ymdhs\\/:., -]*")
# Built-in formats that anydoc lacks. The sign depends on the locale, so most files define them.
_CURRENCY_FORMATS = {
    **dict.fromkeys(("5", "6", "42"), "$#,##0"),
    **dict.fromkeys(("7", "8", "44"), "$#,##0.00"),
    "41": "#,##0",
    "43": "#,##0.00",
}
_MAX_EMPTY_CELL_COUNT = 1_000_000


def convert_xlsx(package: Package, annotator: Annotator) -> str:
    workbook_path = package.find_main_path("xl/workbook.xml")
    if workbook_path.endswith(".bin"):
        return convert_values_only(package.save_zip(), annotator.extraction)
    workbook = package.load_xml(workbook_path)
    relationships = package.load_relationships(workbook_path)
    for path in package.find_related_paths(workbook_path, "sharedStrings"):
        if _SIGNIFICANT_RUN_FORMAT.search(package.read_part(path)):
            _annotate_rich_text(package.load_xml(path))
    styles = {
        index: style
        for path in package.find_related_paths(workbook_path, "styles")
        for index, style in _load_cell_styles(package.load_xml(path))
    }
    # Libraries that cannot calculate save 0 as each formula's value, and set this attribute.
    is_uncalculated = any(is_true(e.get("fullCalcOnLoad")) for e in workbook.iter("{*}calcPr"))
    parts = {
        element.get("name"): _SheetPart(package, relationships[element.get(f"{R}id")].target)
        for element in workbook.iterfind("{*}sheets/{*}sheet")
        if element.get(f"{R}id")
    }
    sheets = list(load_sheets(package.save_zip()))
    for sheet in sheets:
        part = parts[sheet.name]
        part.restore_positions(sheet)
        part.read_cell_attributes(sheet, styles)
        part.read_formulas(sheet, is_uncalculated)
        part.read_sheet_properties(sheet)
        part.read_related_parts(sheet, annotator)
    # Pictures that are cell values.
    cell_images = [
        annotator.insert_image(package.read_part(path), "in a cell")
        for part_path in package.list_paths()
        if part_path.startswith("xl/richdata/") and part_path.endswith(".xml")
        for path in package.find_related_paths(part_path, "image")
    ]
    return "\n\n".join([format_sheets(sheets, annotator.extraction), *cell_images])


class _SheetPart:
    """The XML of one sheet."""

    def __init__(self, package: Package, path: str) -> None:
        self._package, self._path = package, path
        xml = package.read_part(path)
        cell_count = xml.count(b"<c ") + xml.count(b"<c>")
        is_regular = 0 < cell_count == xml.count(b'<c r="') and b"<rPr" not in xml
        self._xml = xml = xml if is_regular else _normalize_cells(package.load_xml(path))
        start, end = xml.find(b"<sheetData"), xml.rfind(b"</sheetData>")
        self._root = parse_xml(xml[:start] + b"<sheetData>" + xml[end:] if end > 0 else xml)
        self._rows: list[int] = []
        self._columns: list[int] = []
        package.replace_part(path, self._compact_cells(cell_count))

    def _compact_cells(self, cell_count: int) -> bytes:
        """Remove the gaps of a sparse sheet, since calamine allocates every cell of its extent."""
        last_cell = re.match(_CELL, self._xml[self._xml.rfind(b'<c r="') :][:30])
        row_count = int(last_cell[2]) if last_cell else 0
        if row_count <= cell_count and not re.search(rb'<c r="[A-Z]{2}', self._xml):
            return self._xml
        columns = sorted(map(_parse_column, set(re.findall(rb'<c r="([A-Z]+)', self._xml))))
        if row_count * (columns[-1] + 1) <= 2 * cell_count + _MAX_EMPTY_CELL_COUNT:
            return self._xml
        self._rows = sorted({int(row) - 1 for _, row in re.findall(_CELL, self._xml)})
        self._columns = columns
        row_numbers = {row: number for number, row in enumerate(self._rows, 1)}
        names = {column: format_column_name(index) for index, column in enumerate(columns)}

        def move_cell(match: re.Match[bytes]) -> bytes:
            row, column = _parse_position(match[1], match[2])
            return f'<c r="{names[column]}{row_numbers[row]}"'.encode()

        return re.sub(_CELL, move_cell, self._xml)

    def restore_positions(self, sheet: Sheet) -> None:
        if self._rows:
            sheet.rows = {
                self._rows[row]: {self._columns[column]: value for column, value in cells.items()}
                for row, cells in sheet.rows.items()
            }

    def read_cell_attributes(self, sheet: Sheet, styles: dict[bytes, CellStyle]) -> None:
        if styles:
            # A cell without the `s` attribute has style 0.
            pattern = rb'[^>]*?\ss="(%b)"' % b"|".join(styles)
            pattern = rb'(?:%b|(?![^>]*\ss="))' % pattern if b"0" in styles else pattern
            positions = {index: sheet.styled_cells[style] for index, style in styles.items()}
            for column, row, index in re.findall(_CELL + pattern, self._xml):
                positions[index or b"0"].append(_parse_position(column, row))
        if b'hidden="' in self._xml:
            sheet.hidden_rows = {int(row) - 1 for _, row in _HIDDEN_ROW.findall(self._xml)}
        if b' vm="' in self._xml:
            # The saved value of a picture or a linked data type is #VALUE!.
            for column, row in re.findall(_CELL + rb'(?=[^>]* t="e")[^>]* vm="', self._xml):
                sheet.set_text(_parse_position(column, row), "[picture or linked data]")

    def read_formulas(self, sheet: Sheet, is_uncalculated: bool) -> None:
        shared_formulas: dict[bytes, str] = {}
        matches = _FORMULA.findall(self._xml) if b"</f>" in self._xml else ()
        for column, row, cell_attributes, attributes, source, value in matches:
            position, formula = _parse_position(column, row), f"={html.unescape(source.decode())}"
            if link := re.match(r'=HYPERLINK\("([^"]+)"[,)]', formula):
                sheet.links[position] = link[1]
            if (shared := re.search(rb'si="(\d+)"', attributes)) and source:
                shared_formulas[shared[1]] = f"{formula} (filled from {(column + row).decode()})"
            elif shared:
                formula = shared_formulas.get(shared[1], formula)
            # In a string cell, an empty value is the result "".
            if (not value and b't="str"' not in cell_attributes) or (
                is_uncalculated and value == b"0"
            ):
                sheet.formulas[position] = formula
                sheet.links.pop(position, None)

    def read_sheet_properties(self, sheet: Sheet) -> None:
        for column in self._root.iterfind("{*}cols/{*}col"):
            if is_true(column.get("hidden")) or column.get("width") == "0":
                last = min(int(column.get("max")), MAX_COLUMN_COUNT)
                sheet.hidden_columns.update(range(int(column.get("min")) - 1, last))
        relationships = self._package.load_relationships(self._path)
        for link in self._root.iterfind("{*}hyperlinks/{*}hyperlink"):
            if relationship := relationships.get(link.get(f"{R}id")):
                fragment = f"#{link.get('location')}" if link.get("location") else ""
                sheet.links[_parse_reference(link.get("ref"))] = relationship.target + fragment
        for element in self._root.iterfind("{*}headerFooter/*"):
            label = "Header" if element.tag.endswith("Header") else "Footer"
            sheet.add_header(label, element.text or "")

    def read_related_parts(self, sheet: Sheet, annotator: Annotator) -> None:
        package = self._package
        # This part also has a copy of each threaded comment, after a notice for old versions.
        for path in package.find_related_paths(self._path, "comments"):
            root = package.load_xml(path)
            _annotate_rich_text(root)
            authors = {str(index): e.text for index, e in enumerate(root.iter("{*}author"))}
            for comment in root.iter("{*}comment"):
                text = "".join(element.text or "" for element in comment.iter("{*}t"))
                author = authors.get(comment.get("authorId")) or ""
                if author.startswith("tc="):
                    author, text = "", text.split("\n\n", 2)[-1].partition(":")[2] or text
                text = format_comment(author, text.removeprefix(f"{author}:"))
                sheet.comments[_parse_reference(comment.get("ref"))] = text
        for path in package.find_related_paths(self._path, "drawing"):
            relationships = package.load_relationships(path)
            for element in package.load_xml(path).iter("{*}txBody", f"{A}blip", f"{A}graphicData"):
                sheet.paragraphs.append(
                    get_drawing_text(element)
                    if element.tag.endswith("txBody")
                    else describe_graphic(element, package, relationships, annotator)
                )
        if package.find_related_paths(self._path, "oleObject", "package"):
            annotator.report_embedded_object()


@functools.cache
def _parse_column(letters: bytes) -> int:
    return functools.reduce(lambda total, code: total * 26 + code - ord("A") + 1, letters, 0) - 1


def _parse_position(column: bytes, row: bytes) -> Position:
    return int(row) - 1, _parse_column(column)


def _parse_reference(reference: str) -> Position:
    """Return the first position of a range such as "B2:C3"."""
    return _parse_position(*re.findall(rb"([A-Z]+)\$?(\d+)", reference.upper().encode())[0])


def _normalize_cells(root: Element) -> bytes:
    """Serialize a sheet without a namespace prefix, with `r` as each cell's first attribute."""
    _annotate_rich_text(root)
    row_number = 0
    for row in root.iterfind("{*}sheetData/{*}row"):
        row_number, column = int(row.get("r", row_number + 1)), -1
        for cell in row.iterfind("{*}c"):
            attributes = dict(cell.attrib)
            column = _parse_reference(attributes.pop("r"))[1] if "r" in attributes else column + 1
            cell.attrib.clear()
            cell.attrib.update({"r": f"{format_column_name(column)}{row_number}", **attributes})
    xml: bytes = etree.tostring(root, encoding="utf-8")
    return re.sub(rb"(</?)%b:" % root.prefix.encode(), rb"\1", xml) if root.prefix else xml


def _get_font_style(font: Element, number_format: NumberFormat | None = None) -> CellStyle:
    properties = {etree.QName(child).localname: child.get("val", "1") for child in font}
    marks = {MARKS_BY_ALIGNMENT.get(properties.get("vertAlign", ""))}
    marks.add("struck" if is_true(properties.get("strike")) else None)
    name = properties.get("name") or properties.get("rFont", "")
    return CellStyle(number_format, frozenset(marks - {None}), name * is_symbol_font(name))


def _annotate_rich_text(root: Element) -> None:
    for properties in root.iter("{*}rPr"):
        style = _get_font_style(properties)
        for text in properties.itersiblings("{*}t"):
            text.text = mark_text(text.text or "", style.marks, style.font)


def _load_cell_styles(root: Element) -> Iterator[tuple[bytes, CellStyle]]:
    """Yield the index of each style that affects meaning, and that style."""
    codes = {e.get("numFmtId"): e.get("formatCode") for e in root.iterfind("{*}numFmts/{*}numFmt")}
    codes = _CURRENCY_FORMATS | codes
    fonts = dict(enumerate(root.iterfind("{*}fonts/*")))
    for index, element in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        format_id = element.get("numFmtId", "0")
        number_format = codes.get(format_id) or int(format_id)
        is_plain = number_format in _PLAIN_FORMAT_IDS or _PLAIN_CODE.fullmatch(str(number_format))
        font = fonts.get(int(element.get("fontId", "0")), ())
        if (style := _get_font_style(font, None if is_plain else number_format)) != CellStyle():
            yield str(index).encode(), style
