"""The text widget inside a row, and the highlighting of search matches."""

import contextlib
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QShowEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextLength,
    QTextListFormat,
    QTextOption,
    QTextTable,
    QWheelEvent,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit, QToolTip, QWidget

from leanchat.ui.base.theme import FontRole, get_theme
from leanchat.ui.transcript.rendering.text_decorations import (
    INLINE_CODE_PADDING,
    TextDecorations,
    iter_blocks,
    iter_fragments,
)
from leanchat.ui.widgets.buttons import ENTER_KEYS
from leanchat.ui.widgets.labels import format_tooltip

MAX_HIGHLIGHTS = 200
# Search matches have the same colors in both themes.
MATCH_BACKGROUND = "#FFC93C"
MATCH_FOREGROUND = "#1B1C1F"

TextSpan = tuple[int, int]
"""The start and end offsets of a range in a `QTextDocument`."""


class RowTextView(QTextBrowser):
    """Read-only text that never loads a resource from a file or the network.

    It ignores mouse events, so that `TextSelection` can select across rows.
    """

    link_activated = Signal(str)
    """Carries the link that the keyboard activated, as the HTML spells it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.images: dict[str, QImage] = {}
        """The only images that the HTML can refer to, by URL."""
        self._decorations: TextDecorations | None = None
        self._plain_text = ""
        self._plain_text_zoom_percent = 0
        self._selection: TextSpan | None = None
        self._matches: list[TextSpan] = []
        self._current_match: TextSpan | None = None
        self.setAccessibleName(self.tr("Message text"))
        self.setOpenLinks(False)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setLineWrapMode(QTextEdit.LineWrapMode.FixedPixelWidth)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.LinksAccessibleByKeyboard)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.document().setDocumentMargin(0)
        self.horizontalScrollBar().setAccessibleName(self.tr("Scroll sideways"))
        self.anchorClicked.connect(
            lambda: self.link_activated.emit(self.textCursor().charFormat().anchorHref())
        )

    def show_html(self, html: str, style_sheet: str) -> None:
        document = self.document()
        if document.defaultStyleSheet() != style_sheet:
            document.setDefaultStyleSheet(style_sheet)
        self._apply_font("message")
        self._defer_layout()
        with self._preserve_scroll_offset():
            document.setHtml(html)
        self._decorations = TextDecorations(document, html)
        has_links = "<a " in html
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if has_links else Qt.FocusPolicy.NoFocus)

    def show_plain_text(self, text: str, font: FontRole, line_height: int) -> None:
        """If `text` extends the current text, append to it, which keeps its layout and colors."""
        text = text.replace("\r\n", "\n").removesuffix("\n")
        zoom_percent = get_theme().zoom_percent
        cursor = QTextCursor(self.document())
        self._apply_font(font)  # On every call, because a theme change resets the font.
        is_appended = self._plain_text and text.startswith(self._plain_text)
        if not is_appended or zoom_percent != self._plain_text_zoom_percent:
            self._defer_layout()
            self.document().clear()
            block_format = QTextBlockFormat()
            height_type = QTextBlockFormat.LineHeightTypes.MinimumHeight
            block_format.setLineHeight(get_theme().scale_px(line_height), height_type.value)
            cursor = QTextCursor(self.document())
            cursor.setBlockFormat(block_format)
            self._plain_text, self._plain_text_zoom_percent = "", zoom_percent
        cursor.movePosition(QTextCursor.MoveOperation.End)
        with self._preserve_scroll_offset():
            cursor.insertText(text[len(self._plain_text) :])
        self._plain_text = text

    def set_column_widths(self, widths: list[int]) -> None:
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                table_format = table.format()
                lengths = [QTextLength(QTextLength.Type.FixedLength, width) for width in widths]
                if table_format.columnWidthConstraints() != lengths:
                    table_format.setColumnWidthConstraints(lengths)
                    table.setFormat(table_format)

    def _defer_layout(self) -> None:
        """Disable layout until `measure_height`, because the current width is usually stale."""
        self.document().setLayoutEnabled(False)

    @contextlib.contextmanager
    def _preserve_scroll_offset(self) -> Iterator[None]:
        """Undo Qt's scrolling to the text cursor, which inserted text moves to the end."""
        scroll_bar = self.horizontalScrollBar()
        offset = scroll_bar.value()
        yield
        if self.textCursor().position():
            self.moveCursor(QTextCursor.MoveOperation.Start)
        scroll_bar.setValue(offset)

    def showEvent(self, event: QShowEvent) -> None:
        with self._preserve_scroll_offset():
            super().showEvent(event)

    def _apply_font(self, role: FontRole) -> None:
        if self.document().defaultFont() != (font := get_theme().get_font(role)):
            self.setFont(font)
            self.document().setDefaultFont(font)
            self.document().setIndentWidth(get_theme().scale_px(24))
            self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))

    def measure_height(self, width: int) -> int:
        """Lay out the text at `width`, and return its height."""
        if self._decorations:
            self._decorations.invalidate_geometry()
        if self.lineWrapColumnOrWidth() != width:
            self.setLineWrapColumnOrWidth(width)
        if self.document().textWidth() != width:
            self.document().setTextWidth(width)
        self.document().setLayoutEnabled(True)
        return round(self.document().size().height())

    def get_position_at(self, point: QPoint) -> int:
        if point.y() < 0:
            return 0
        if point.y() >= self.height():
            return self.document().characterCount() - 1
        return self.cursorForPosition(point).position()

    def create_cursor(self, span: TextSpan) -> QTextCursor:
        """Return a cursor that selects `span`, clamped to the document."""
        start, end = span
        max_offset = self.document().characterCount() - 1
        cursor = QTextCursor(self.document())
        cursor.setPosition(min(start, max_offset))
        cursor.setPosition(min(end, max_offset), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def find_matches(self, query: str) -> list[TextSpan]:
        cursors = find_match_cursors(self.document(), query)
        return [(cursor.selectionStart(), cursor.selectionEnd()) for cursor in cursors]

    def set_selection(self, span: TextSpan | None) -> None:
        if span or self._selection:
            self._selection = span
            self._update_extra_selections()

    def highlight_matches(self, matches: list[TextSpan], current_match: TextSpan | None) -> None:
        if matches or self._matches:
            self._matches, self._current_match = matches, current_match
            self._update_extra_selections()

    def _update_extra_selections(self) -> None:
        extra_selections = [
            create_match_highlight(self.create_cursor(span), span == self._current_match)
            for span in self._matches
        ]
        if self._selection:
            selection: Any = QTextEdit.ExtraSelection()
            selection.cursor = self.create_cursor(self._selection)
            selection.format.setBackground(get_theme().colors.selection)
            if not self._plain_text:
                # Without a foreground color, Qt omits the marker of a selected list item.
                selection.format.setForeground(get_theme().colors.text)
            extra_selections.append(selection)
        self.setExtraSelections(extra_selections)

    def get_plain_text(self, span: TextSpan) -> str:
        """Return `span` with list markers, tab-separated table cells, and formulas as TeX."""
        span_start, span_end = span
        segments = []
        for block in iter_blocks(self.document()):
            if block.position() + block.length() <= span_start or block.position() > span_end:
                continue
            segments.append(_get_block_separator(block))
            if (text_list := block.textList()) and block.position() >= span_start:
                is_numbered = text_list.format().style() == QTextListFormat.Style.ListDecimal
                marker = text_list.itemText(block) if is_numbered else "-"
                segments.append("  " * (text_list.format().indent() - 1) + marker + " ")
            segments += (text for text, _ in self.iterate_selected_fragments(block, span))
        text = "".join(segments[1:]).replace("\N{LINE SEPARATOR}", "\n")
        return text if self._plain_text else text.replace(INLINE_CODE_PADDING, "").strip("\n")

    def iterate_selected_fragments(
        self, block: QTextBlock, span: TextSpan
    ) -> Iterator[tuple[str, QTextCharFormat]]:
        """Yield the text and format of each fragment of `block` in `span`. A formula is its TeX."""
        span_start, span_end = span
        for fragment in iter_fragments(block):
            start = max(fragment.position(), span_start)
            end = min(fragment.position() + fragment.length(), span_end)
            if start < end:
                char_format = fragment.charFormat()
                tex = char_format.stringProperty(QTextFormat.Property.ImageAltText)
                yield tex or self.create_cursor((start, end)).selectedText(), char_format

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._decorations and self.document().isLayoutEnabled():
            with QPainter(self.viewport()) as painter:
                offset = self.horizontalScrollBar().value()
                painter.translate(-offset, 0)
                self._decorations.paint_shapes(
                    painter, event.rect().translated(offset, 0).toRectF()
                )
        super().paintEvent(event)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        # If this returned None, Qt would read the file itself.
        return self.images.get(QUrl(name).toString()) or QImage(1, 1, QImage.Format.Format_Mono)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), format_tooltip(self.anchorAt(event.pos())), self)
            return True
        if isinstance(event, QMouseEvent):
            link = self.anchorAt(event.position().toPoint())
            shape = Qt.CursorShape.PointingHandCursor if link else Qt.CursorShape.IBeamCursor
            self.viewport().setCursor(shape)
            event.ignore()
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        angle, scroll_bar = event.angleDelta(), self.horizontalScrollBar()
        if abs(angle.x()) > abs(angle.y()):
            scroll_bar.setValue(scroll_bar.value() - (event.pixelDelta().x() or angle.x() // 2))
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            scroll_bar.setValue(scroll_bar.value() - angle.y() // 2)
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Left, Qt.Key.Key_Right):
            super().keyPressEvent(event)
        else:
            event.ignore()


def find_match_cursors(document: QTextDocument, query: str) -> list[QTextCursor]:
    """Return a cursor for each of the first `MAX_HIGHLIGHTS` occurrences of `query`."""
    cursors: list[QTextCursor] = []
    while query and len(cursors) < MAX_HIGHLIGHTS:
        cursor = document.find(query, cursors[-1].selectionEnd() if cursors else 0)
        if cursor.isNull():
            break
        cursors.append(cursor)
    return cursors


def create_match_highlight(cursor: QTextCursor, is_current: bool) -> QTextEdit.ExtraSelection:
    highlight: Any = QTextEdit.ExtraSelection()
    highlight.cursor = cursor
    background = QColor(MATCH_BACKGROUND)
    if is_current:
        highlight.format.setForeground(QColor(MATCH_FOREGROUND))
    else:
        background.setAlpha(72)
    highlight.format.setBackground(background)
    return highlight  # type: ignore[no-any-return]


def _get_block_separator(block: QTextBlock) -> str:
    """Return the whitespace that precedes `block` in copied text."""
    if table := QTextCursor(block).currentTable():
        return "\t" if table.cellAt(block.position()).column() else "\n"
    has_margin = block.blockFormat().topMargin() > get_theme().scale_px(4)
    return "\n\n" if has_margin and not block.textList() else "\n"
