"""A scrollable excerpt of a long text, for use inside a row."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QTextEdit, QWidget

from leanchat.ui.base.theme import FontRole, get_theme
from leanchat.ui.transcript.rendering.text_view import create_match_highlight, find_match_cursors
from leanchat.ui.widgets.text_views import DIFF_COLORS

MAX_EXCERPT_CHARACTERS = 8000
MAX_EXCERPT_HEIGHT = 240
EXCERPT_PADDING = 10

_DIFF_FILE_HEADER = re.compile(r"--- .*\n\+\+\+ .*\n(?=@@)")
"""Omitted, because the row above a diff already names the file."""


class ExcerptView(QTextEdit):
    """Shows only as much plain text as is fast to lay out, and marks omissions with "…"."""

    def __init__(self, accessible_name: str, parent: QWidget, font: FontRole = "code") -> None:
        super().__init__(parent, readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self._is_truncated = False
        self._font_role = font
        self._cache_key: object = None
        self.setProperty("role", "bare")
        self.setAccessibleName(accessible_name)
        self.verticalScrollBar().setAccessibleName(accessible_name)
        self.setFrameShape(QTextEdit.Shape.NoFrame)
        self.setLineWrapMode(QTextEdit.LineWrapMode.FixedPixelWidth)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_text(
        self,
        text: str,
        *,
        is_diff: bool = False,
        start: int = 0,
        max_characters: int = MAX_EXCERPT_CHARACTERS,
    ) -> None:
        if is_diff and (file_header := _DIFF_FILE_HEADER.match(text)):
            text = text[file_header.end() :]
        excerpt = text[start : start + max_characters]
        self._is_truncated = len(excerpt) < len(text)
        theme = get_theme()
        cache_key = (excerpt, is_diff, theme.is_dark, theme.zoom_percent)
        if cache_key == self._cache_key:
            return
        self._cache_key = cache_key
        prefix = "…" if start else ""
        suffix = "\n…" if start + len(excerpt) < len(text) else ""
        display_text = prefix + excerpt.rstrip("\n") + suffix
        self.setFont(theme.get_font(self._font_role))
        self.document().setDocumentMargin(theme.scale_px(EXCERPT_PADDING))
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setExtraSelections([])
        self.document().clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for segment in display_text.splitlines(keepends=True) if is_diff else [display_text]:
            char_format = QTextCharFormat()
            if is_diff and (color := DIFF_COLORS.get(segment[0])):
                char_format.setForeground(theme.get_color(color))
            cursor.insertText(segment, char_format)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def resize_to_content(self, width: int, max_height: int = MAX_EXCERPT_HEIGHT) -> int:
        """Return the new height. `max_height` is in pixels at 100% zoom."""
        if self.lineWrapColumnOrWidth() != width:
            self.setLineWrapColumnOrWidth(width)
            self.document().setTextWidth(width)
        text_height = round(self.document().size().height())
        self.resize(width, min(text_height, get_theme().scale_px(max_height)))
        return self.height()

    def highlight_matches(self, query: str, current_index: int | None) -> None:
        """Highlight each occurrence of `query`, and scroll to the one at `current_index`."""
        cursors = find_match_cursors(self.document(), query)
        highlights = [
            create_match_highlight(cursor, index == current_index)
            for index, cursor in enumerate(cursors)
        ]
        self.setExtraSelections(highlights)
        if current_index is not None and current_index < len(cursors):
            scroll_bar = self.verticalScrollBar()
            match_top = self.cursorRect(cursors[current_index]).top()
            scroll_bar.setValue(scroll_bar.value() + match_top - self.height() // 3)

    def has_hidden_text(self) -> bool:
        return self._is_truncated or self.document().size().height() > self.height() + 1

    def scroll_to_end(self) -> None:
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
