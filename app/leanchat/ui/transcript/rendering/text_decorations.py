"""Paints what Qt's rich text lacks: round bullets, block quote bars and inline code backgrounds."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QPainter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFragment,
    QTextListFormat,
)

from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.painting import fill_rounded_rect

INLINE_CODE_PADDING = "\N{NARROW NO-BREAK SPACE}"
"""Inserted around inline code, because Qt has no inline padding. Removed from copied text."""
QUOTE_INDENT = 16
BULLET_DIAMETER = 5


class _RoundedRect(NamedTuple):
    rect: QRectF
    radius: float
    color: str


class TextDecorations:
    """The shapes behind the text of `document`, whose content has just been set to `html`."""

    def __init__(self, document: QTextDocument, html: str) -> None:
        self._document = document
        self._has_code = INLINE_CODE_PADDING in html
        self._has_bullets = "<ul" in html
        self._has_quotes = "<blockquote" in html
        self._shapes: list[_RoundedRect] | None = None
        if self._has_quotes:
            self._indent_right_to_left_quotes()

    def invalidate_geometry(self) -> None:
        self._shapes = None

    def paint_shapes(self, painter: QPainter, visible_rect: QRectF) -> None:
        if self._shapes is None:
            self._shapes = [
                *(self._build_code_backgrounds() if self._has_code else ()),
                *(self._build_bullets() if self._has_bullets else ()),
                *(self._build_quote_bars() if self._has_quotes else ()),
            ]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for rect, radius, color in self._shapes:
            if rect.intersects(visible_rect):
                fill_rounded_rect(painter, rect, radius, get_theme().get_color(color))

    def _indent_right_to_left_quotes(self) -> None:
        for block in iter_blocks(self._document):
            if _is_right_to_left(block) and (block_format := block.blockFormat()).leftMargin():
                block_format.setRightMargin(block_format.leftMargin())
                QTextCursor(block).setBlockFormat(block_format)

    def _get_block_rect(self, block: QTextBlock) -> QRectF:
        """The coordinates of the block's lines are relative to this rectangle."""
        return self._document.documentLayout().blockBoundingRect(block)

    def _build_code_backgrounds(self) -> Iterator[_RoundedRect]:
        code_family = get_theme().get_font("code").family()
        radius = get_theme().scale_px(4)
        for block in iter_blocks(self._document):
            if INLINE_CODE_PADDING in block.text():
                origin = self._get_block_rect(block).topLeft()
                for fragment in iter_fragments(block):
                    if fragment.charFormat().font().family() == code_family:
                        for rect in _compute_fragment_rects(block, fragment):
                            yield _RoundedRect(rect.translated(origin), radius, "bubble")

    def _build_bullets(self) -> Iterator[_RoundedRect]:
        px = get_theme().scale_px
        for block in iter_blocks(self._document):
            text_list = block.textList()
            if not text_list or text_list.format().style() == QTextListFormat.Style.ListDecimal:
                continue
            if block.blockFormat().textIndent() < 0:
                continue  # A task item has a check box instead of a bullet.
            if not (line := block.layout().lineAt(0)).isValid():
                continue
            x = line.x() + line.width() + px(12) if _is_right_to_left(block) else line.x() - px(12)
            rect = QRectF(0, 0, px(BULLET_DIAMETER), px(BULLET_DIAMETER))
            rect.moveCenter(QPointF(x, line.y() + line.ascent() - px(4.5)))
            rect.translate(self._get_block_rect(block).topLeft())
            yield _RoundedRect(rect, px(BULLET_DIAMETER) / 2, "secondary")

    def _build_quote_bars(self) -> Iterator[_RoundedRect]:
        px, document = get_theme().scale_px, self._document
        quote_tops: list[float] = []  # One for each enclosing quote, outermost first.
        for block in iter_blocks(document):
            block_format, rect = block.blockFormat(), self._get_block_rect(block)
            depth = round(block_format.leftMargin() / px(QUOTE_INDENT))
            quote_tops = (quote_tops + [rect.top()] * depth)[:depth]
            for level, top in enumerate(quote_tops):
                left = level * px(QUOTE_INDENT) + block_format.indent() * document.indentWidth()
                if _is_right_to_left(block):
                    left = document.textWidth() - left - px(3)
                bar = QRectF(left, top + px(3), px(3), rect.bottom() - top)
                yield _RoundedRect(bar, 0, "bubble")


def iter_blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.firstBlock()
    while block.isValid():
        yield block
        block = block.next()


def iter_fragments(block: QTextBlock) -> Iterator[QTextFragment]:
    iterator = block.begin()
    while not iterator.atEnd():
        yield iterator.fragment()
        iterator += 1


def _compute_fragment_rects(block: QTextBlock, fragment: QTextFragment) -> Iterator[QRectF]:
    """Yield a padded rectangle for each line that `fragment` occupies."""
    px, layout = get_theme().scale_px, block.layout()
    start = fragment.position() - block.position()
    end = start + fragment.length()
    first_line = layout.lineForTextPosition(start).lineNumber()
    last_line = layout.lineForTextPosition(end - 1).lineNumber()
    for line in map(layout.lineAt, range(first_line, last_line + 1)):
        offsets = max(start, line.textStart()), min(end, line.textStart() + line.textLength())
        left, right = sorted(line.cursorToX(offset)[0] for offset in offsets)  # type: ignore[index]
        top = line.y() + line.ascent() - px(14.5)
        yield QRectF(left - px(3), top, right - left + px(6), px(20))


def _is_right_to_left(block: QTextBlock) -> bool:
    return block.textDirection() == Qt.LayoutDirection.RightToLeft
