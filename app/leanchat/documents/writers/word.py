"""Writes blocks as a Word document, with named styles and real lists."""

import io
from datetime import UTC, datetime
from typing import assert_never

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from leanchat.documents.writers.blocks import (
    Block,
    Code,
    Heading,
    ListMarker,
    Paragraph,
    Picture,
    Rule,
    Span,
    Table,
)
from leanchat.documents.writers.cells import compute_column_widths, get_alignments

TEXT_WIDTH_MM = 160
MAX_PICTURE_SIZE = (600, 800)
"""The text area of an A4 page, in CSS pixels."""
LIST_INDENT_PT = 18
MAX_LIST_LEVEL = 8
BORDER = 'w:val="single" w:sz="4" w:color="C8CAD0"'


def write_document(blocks: list[Block]) -> bytes:
    writer = _WordWriter()
    for block in blocks:
        writer.add_block(block)
    file = io.BytesIO()
    writer.document.save(file)
    return file.getvalue()


class _WordWriter:
    def __init__(self) -> None:
        self.document = document = docx.Document()
        self._numbering_ids: dict[int, int] = {}
        self._follows_table = False
        properties, section = document.core_properties, document.sections[0]
        properties.author = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        section.page_width, section.page_height = Mm(210), Mm(297)
        section.left_margin = section.right_margin = Mm((210 - TEXT_WIDTH_MM) / 2)
        self._define_styles()

    def add_block(self, block: Block) -> None:
        match block:
            case Heading():
                self._add_spans(self._add_paragraph(f"Heading{block.level}"), block.spans)
            case Paragraph():
                self._add_text(block)
            case Code():
                self._add_paragraph("Code").add_run(block.text)
            case Table():
                self._add_table(block)
            case Picture():
                width, _ = block.fit_size(*MAX_PICTURE_SIZE)
                run = self._add_paragraph().add_run()
                shape = run.add_picture(io.BytesIO(block.data), width=Pt(width * 0.75))
                shape._inline.docPr.set("descr", block.description)
            case Rule():
                self._add_paragraph("Rule")
            case _:
                assert_never(block)

    def _define_styles(self) -> None:
        styles = self.document.styles
        styles["Normal"].font.name = "Calibri"
        styles["Normal"].paragraph_format.space_after = Pt(8)
        styles["Quote"].paragraph_format.left_indent = Pt(LIST_INDENT_PT)
        for level, size in enumerate((20, 15, 12, 11, 11, 11), 1):
            heading = styles[f"Heading {level}"]
            heading.font.size, heading.paragraph_format.space_after = Pt(size), Pt(6)
            heading.font.color.rgb = RGBColor.from_string("1B1C1F")
        for name in ("Code", "Rule", "Table Text"):
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        styles["Code"].font.name, styles["Code"].font.size = "Consolas", Pt(9)
        for name, xml in (
            ("Code", '<w:shd w:val="clear" w:fill="F3F3F5"/>'),
            ("Rule", f"<w:pBdr><w:bottom {BORDER}/></w:pBdr>"),
            ("Table Text", '<w:spacing w:before="50" w:after="50" w:line="240"/>'),
        ):
            styles[name].element.get_or_add_pPr().append(_parse_element(xml))
        borders = styles["Table Grid"].element.xpath("w:tblPr/w:tblBorders")[0]
        borders[:] = [_parse_element(f"<w:{side} {BORDER}/>") for side in ("bottom", "insideH")]

    def _add_paragraph(self, style_id: str | None = None) -> WordParagraph:
        paragraph = self.document.add_paragraph()
        paragraph._p.style = style_id  # Looking a style up by its name is slow.
        if self._follows_table and not (style_id or "").startswith("Heading"):
            paragraph.paragraph_format.space_before = Pt(10)
        self._follows_table = False
        return paragraph

    def _add_text(self, block: Paragraph) -> None:
        list_style_id = "ListParagraph" if block.list_depth else None
        paragraph = self._add_paragraph("Quote" if block.is_quoted else list_style_id)
        if block.marker:
            level = min(block.list_depth - 1, MAX_LIST_LEVEL)
            numbering = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            numbering.get_or_add_ilvl().val = level
            numbering.get_or_add_numId().val = self._get_numbering_id(block.marker, level)
        elif block.list_depth:
            paragraph.paragraph_format.left_indent = Pt(LIST_INDENT_PT * block.list_depth)
        self._add_spans(paragraph, block.spans)

    def _get_numbering_id(self, marker: ListMarker, level: int) -> int:
        """Each list has a definition of its own, so that it starts at its own number."""
        if marker.list_id not in self._numbering_ids:
            definitions = self.document.part.numbering_part.element
            definition_id = 1000 + marker.list_id  # Above those of the template.
            kind, text = ("bullet", "•") if marker.number is None else ("decimal", f"%{level + 1}.")
            indent = LIST_INDENT_PT * 20  # In twentieths of a point.
            definition = _parse_element(
                f'<w:abstractNum w:abstractNumId="{definition_id}"><w:lvl w:ilvl="{level}">'
                f'<w:start w:val="{marker.number or 0}"/><w:numFmt w:val="{kind}"/>'
                f'<w:lvlText w:val="{text}"/>'
                f'<w:pPr><w:ind w:left="{indent * (level + 1)}" w:hanging="{indent}"/></w:pPr>'
                "</w:lvl></w:abstractNum>"
            )
            definitions.insert(0, definition)
            self._numbering_ids[marker.list_id] = definitions.add_num(definition_id).numId
        return self._numbering_ids[marker.list_id]

    def _add_table(self, block: Table) -> None:
        if self._follows_table:
            self._add_paragraph()  # Word merges adjacent tables.
        alignments = list(map(WD_ALIGN_PARAGRAPH.from_xml, get_alignments(block)))
        table = self.document.add_table(0, len(alignments), "Table Grid")
        widths = compute_column_widths(block, Mm(TEXT_WIDTH_MM))
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Emu(round(width))
        for index, cells in enumerate(block.rows):
            for cell, spans, alignment in zip(
                table.add_row().cells, cells, alignments, strict=True
            ):
                paragraph = cell.paragraphs[0]
                paragraph._p.style, paragraph.alignment = "TableText", alignment
                if not index:
                    spans = [span._replace(is_bold=True) for span in spans]
                self._add_spans(paragraph, spans)
        table.rows[0]._tr.get_or_add_trPr().append(_parse_element("<w:tblHeader/>"))
        self._follows_table = True

    def _add_spans(self, paragraph: WordParagraph, spans: list[Span]) -> None:
        for span in spans:
            run = paragraph.add_run(span.text)
            for name, is_set in (
                ("bold", span.is_bold),
                ("italic", span.is_italic),
                ("strike", span.is_struck),
                ("underline", span.url),
            ):
                if is_set:
                    setattr(run.font, name, True)
            if span.is_code:
                run.font.name = "Consolas"
            if span.url:
                run.font.color.rgb = RGBColor.from_string("2459D6")
                link_id = paragraph.part.relate_to(span.url, RELATIONSHIP_TYPE.HYPERLINK, True)
                link = _parse_element(f'<w:hyperlink r:id="{link_id}"/>')
                paragraph._p.append(link)
                link.append(run._r)


def _parse_element(xml: str) -> BaseOxmlElement:
    element: BaseOxmlElement = parse_xml(f"<w:body {nsdecls('w', 'r')}>{xml}</w:body>")[0]
    return element
