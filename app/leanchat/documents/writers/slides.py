"""Distributes blocks over slides, so that none overflows. Lengths are in points."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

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
from leanchat.documents.writers.cells import compute_column_widths, get_alignments

BODY_WIDTH = 864
BODY_HEIGHT = 390
CAPTION_WIDTH = 300
"""The width of the text beside a picture."""
TEXT_SIZE = 20
TABLE_TEXT_SIZE = 14
PARAGRAPH_GAP = 8


@dataclass
class Slide:
    """Text, and at most one table or one picture."""

    title: list[Span]
    paragraphs: list[Paragraph] = field(default_factory=list)
    visual: Table | Picture | None = None
    is_visual_first: bool = False
    is_title_slide: bool = False


def create_slides(blocks: list[Block]) -> list[Slide]:
    """A rule, or a heading of the first two levels in use, starts a slide."""
    top_level = min((block.level for block in blocks if isinstance(block, Heading)), default=1)
    sections: list[tuple[Heading | None, list[Paragraph | Table | Picture]]] = [(None, [])]
    for block in blocks:
        match block:
            case Rule():
                sections.append((None, []))
            case Heading() if block.level <= top_level + 1 or sections[-1] == (None, []):
                sections.append((block, []))
            case Heading():
                spans = [span._replace(is_bold=True) for span in block.spans]
                sections[-1][1].append(Paragraph(spans))
            case Code():
                lines = block.text.split("\n")
                sections[-1][1].extend(Paragraph([Span(line, is_code=True)]) for line in lines)
            case _:
                sections[-1][1].append(block)
    slides = [
        slide
        for heading, content in sections
        if heading or content
        for slide in _paginate_section(heading.spans if heading else [], content)
    ]
    if len(slides) > 1 and slides[0].title and not slides[0].visual:
        subtitle = slides[0].paragraphs
        slides[0].is_title_slide = len(subtitle) <= 2 and all(
            not paragraph.list_depth and measure_text([paragraph], BODY_WIDTH) < 3 * TEXT_SIZE
            for paragraph in subtitle
        )
    return slides or [Slide([])]


def measure_text(paragraphs: list[Paragraph], width: float) -> float:
    return sum(
        _measure_spans(paragraph.spans, width - 30 * paragraph.list_depth, TEXT_SIZE)
        + PARAGRAPH_GAP
        for paragraph in paragraphs
    )


def _paginate_section(title: list[Span], content: list[Paragraph | Table | Picture]) -> list[Slide]:
    slides = [Slide(title)]
    for block in itertools.chain.from_iterable(map(_split_block, content)):
        if not _has_room(slides[-1], block):
            slides.append(Slide(title))
        if isinstance(block, Paragraph):
            slides[-1].paragraphs.append(block)
        else:
            slides[-1].visual, slides[-1].is_visual_first = block, not slides[-1].paragraphs
    return slides


def _has_room(slide: Slide, block: Paragraph | Table | Picture) -> bool:
    if not slide.paragraphs and not slide.visual:
        return True
    if slide.visual and not isinstance(block, Paragraph):
        return False
    if isinstance(slide.visual, Table) and not slide.is_visual_first:
        return False  # The text is one shape, above the table or below it.
    paragraphs, visual = slide.paragraphs, slide.visual
    if isinstance(block, Paragraph):
        paragraphs = [*paragraphs, block]
    else:
        visual = block
    table_height = sum(measure_rows(visual)) if isinstance(visual, Table) else 0
    width = CAPTION_WIDTH if isinstance(visual, Picture) else BODY_WIDTH
    return measure_text(paragraphs, width) + table_height <= BODY_HEIGHT


def _split_block(block: Paragraph | Table | Picture) -> Iterator[Paragraph | Table | Picture]:
    """Split a table that is too tall for one slide, and repeat its header."""
    if not isinstance(block, Table):
        yield block
        return
    alignments: list[str | None] = list(get_alignments(block))
    header_height, *heights = measure_rows(block)
    rows, total_height = block.rows[:1], header_height
    for row, height in zip(block.rows[1:], heights, strict=True):
        if total_height + height > BODY_HEIGHT and len(rows) > 1:
            yield Table(rows, alignments)
            rows, total_height = block.rows[:1], header_height
        rows.append(row)
        total_height += height
    yield Table(rows, alignments)


def measure_rows(table: Table) -> list[float]:
    widths = compute_column_widths(table, BODY_WIDTH)
    return [
        PARAGRAPH_GAP * 1.5
        + max(
            _measure_spans(cell, width - 14, TABLE_TEXT_SIZE)
            for cell, width in zip(row, widths, strict=True)
        )
        for row in table.rows
    ]


def _measure_spans(spans: list[Span], width: float, font_size: int) -> float:
    """Estimate the height. A Latin letter is about half as wide as an East Asian character."""
    lines = join_spans(spans).split("\n")
    line_widths = ((len(line) + len(line.encode())) * font_size / 4 for line in lines)
    line_count = sum(math.ceil(line_width / max(width, 20)) or 1 for line_width in line_widths)
    return line_count * font_size * 1.2
