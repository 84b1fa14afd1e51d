"""Writes blocks as a 16:9 presentation. Lengths are in points."""

import io
from datetime import UTC, datetime
from typing import Any

import pptx
from pptx.enum.text import MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt

from leanchat.documents.writers.blocks import Block, Paragraph, Picture, Span, Table
from leanchat.documents.writers.cells import compute_column_widths, get_alignments
from leanchat.documents.writers.slides import (
    BODY_HEIGHT,
    BODY_WIDTH,
    CAPTION_WIDTH,
    PARAGRAPH_GAP,
    TABLE_TEXT_SIZE,
    TEXT_SIZE,
    Slide,
    create_slides,
    measure_rows,
    measure_text,
)

MARGIN = 48
BODY_TOP = 112
SLIDE_WIDTH, SLIDE_HEIGHT = BODY_WIDTH + 2 * MARGIN, 540
TITLE_LAYOUT, CONTENT_LAYOUT, TITLE_ONLY_LAYOUT = 0, 1, 5
"""Indexes in python-pptx's template."""


def write_document(blocks: list[Block]) -> bytes:
    presentation = _create_presentation()
    for slide in create_slides(blocks):
        _add_slide(presentation, slide)
    file = io.BytesIO()
    presentation.save(file)
    return file.getvalue()


def _create_presentation() -> Any:
    """Widen the 4:3 template and reduce its fonts in the master, which added slides inherit."""
    presentation: Any = pptx.Presentation()
    properties, master = presentation.core_properties, presentation.slide_master
    properties.title = properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    scale = Pt(SLIDE_WIDTH) / presentation.slide_width
    presentation.slide_width, presentation.slide_height = Pt(SLIDE_WIDTH), Pt(SLIDE_HEIGHT)
    for part in (master, *presentation.slide_layouts):
        for element in part.element.xpath("p:cSld//p:sp//a:xfrm/*"):
            name = "x" if "x" in element.attrib else "cx"
            element.set(name, str(round(int(element.get(name)) * scale)))
    title, body, *_ = master.placeholders
    _set_bounds(title, MARGIN, 28, BODY_WIDTH, BODY_TOP - 36)
    _set_bounds(body, MARGIN, BODY_TOP, BODY_WIDTH, BODY_HEIGHT)
    title, subtitle, *_ = presentation.slide_layouts[TITLE_LAYOUT].placeholders
    _set_bounds(title, MARGIN, 190, BODY_WIDTH, 90)
    _set_bounds(subtitle, MARGIN, 280, BODY_WIDTH, 120)
    master.element.xpath("//p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    master.element.xpath("//p:titleStyle//a:defRPr")[0].attrib.update({"sz": "3000", "b": "1"})
    for element in master.element.xpath("//p:bodyStyle//a:defRPr"):
        element.set("sz", str(TEXT_SIZE * 100))
    return presentation


def _add_slide(presentation: Any, slide: Slide) -> None:
    layout_index = CONTENT_LAYOUT if slide.paragraphs else TITLE_ONLY_LAYOUT
    layout = presentation.slide_layouts[TITLE_LAYOUT if slide.is_title_slide else layout_index]
    shapes = presentation.slides.add_slide(layout).shapes
    _add_spans(shapes.title.text_frame.paragraphs[0], slide.title)
    left, top = MARGIN, float(BODY_TOP)
    if slide.paragraphs:
        body = shapes.placeholders[1]
        _write_paragraphs(body.text_frame, slide.paragraphs)
        if isinstance(slide.visual, Picture):
            _set_bounds(body, left, top, CAPTION_WIDTH, BODY_HEIGHT)
            left += CAPTION_WIDTH + 16
        elif slide.visual:
            height = measure_text(slide.paragraphs, BODY_WIDTH) + PARAGRAPH_GAP
            text_offset = sum(measure_rows(slide.visual)) if slide.is_visual_first else 0
            _set_bounds(body, left, top + text_offset, BODY_WIDTH, height)
            top += 0 if slide.is_visual_first else height
    for placeholder in list(shapes.placeholders):
        if not placeholder.text:
            placeholder.element.getparent().remove(placeholder.element)
    if isinstance(slide.visual, Picture):
        _add_picture(shapes, slide.visual, left)
    elif slide.visual:
        _add_table(shapes, slide.visual, top)


def _write_paragraphs(frame: Any, paragraphs: list[Paragraph]) -> None:
    frame.auto_size = MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
    first_numbers: dict[int, int] = {}
    for index, block in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        paragraph.level = min(max(block.list_depth - 1, 0), 8)
        paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(PARAGRAPH_GAP)
        properties = paragraph._p.get_or_add_pPr()
        namespace = properties.tag.removesuffix("pPr")
        if not block.marker:
            properties.attrib.update({"marL": str(Pt(27 * block.list_depth)), "indent": "0"})
            properties.append(properties.makeelement(f"{namespace}buNone"))
        elif block.marker.number is not None:
            # Consecutive paragraphs with the same start are counted as one list.
            start = first_numbers.setdefault(block.marker.list_id, max(block.marker.number, 1))
            attributes = {"type": "arabicPeriod", "startAt": str(min(start, 32767))}
            properties.append(properties.makeelement(f"{namespace}buAutoNum", attributes))
        spans = [span._replace(is_italic=span.is_italic or block.is_quoted) for span in block.spans]
        _add_spans(paragraph, spans)


def _add_picture(shapes: Any, picture: Picture, left: float) -> None:
    available_width = MARGIN + BODY_WIDTH - left
    enlarged = picture._replace(width=picture.width * 2, height=picture.height * 2)
    width, height = enlarged.fit_size(available_width, BODY_HEIGHT)
    left += (available_width - width) / 2
    shape = shapes.add_picture(
        io.BytesIO(picture.data), Pt(left), Pt(BODY_TOP), Pt(width), Pt(height)
    )
    shape.element.nvPicPr.cNvPr.set("descr", picture.description)


def _add_table(shapes: Any, block: Table, top: float) -> None:
    widths, row_count = compute_column_widths(block, BODY_WIDTH), len(block.rows)
    table = shapes.add_table(
        row_count, len(widths), Pt(MARGIN), Pt(top), Pt(BODY_WIDTH), Pt(28 * row_count)
    ).table
    for column, (width, alignment) in enumerate(zip(widths, get_alignments(block), strict=True)):
        table.columns[column].width = Pt(width)
        for index, row in enumerate(block.rows):
            paragraph = table.cell(index, column).text_frame.paragraphs[0]
            paragraph.alignment = getattr(PP_ALIGN, alignment.upper())
            _add_spans(paragraph, row[column] or [Span(" ")], Pt(TABLE_TEXT_SIZE))


def _add_spans(paragraph: Any, spans: list[Span], font_size: int | None = None) -> None:
    for span in spans:
        for index, line in enumerate(span.text.split("\n")):
            if index:
                paragraph.add_line_break()
            run = paragraph.add_run()
            run.text, run.font.size = line, font_size
            run.font.bold, run.font.italic = span.is_bold or None, span.is_italic or None
            if span.is_struck:
                run._r.get_or_add_rPr().set("strike", "sngStrike")
            if span.is_code:
                run.font.name = "Consolas"
            if span.url:
                run.hyperlink.address = span.url


def _set_bounds(shape: Any, *bounds: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, bounds)
