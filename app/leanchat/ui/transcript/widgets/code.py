"""Code blocks."""

import asyncio
import re

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent

from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import CodeContent
from leanchat.ui.transcript.rendering.painting import paint_chunk_background
from leanchat.ui.transcript.rendering.syntax_highlighting import (
    MAX_COLUMNS,
    create_format_range,
    get_incremental_lexer,
    get_loaded_lexer,
    is_lexer_loaded,
    load_lexer,
)
from leanchat.ui.transcript.rendering.text_view import RowTextView
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.copy_and_save import CopyButton, save_to_file
from leanchat.ui.transcript.widgets.horizontal_scroll import (
    layout_scrollable_text,
    link_horizontal_scrolling,
)
from leanchat.ui.widgets.buttons import IconButton
from leanchat.ui.widgets.labels import format_display_line
from leanchat.ui.widgets.tasks import LatestTask, spawn_task

HEADER_HEIGHT = 32
PADDING = 12
LINE_HEIGHT = 20
MAX_LEXED_CHUNKS = 200
"""In a longer code block each chunk is lexed alone, so multi-line strings can be miscolored."""
PLAIN_TEXT_LANGUAGES = ("nohighlight", "none", "plain", "plaintext")
"""Labels for plain text that Pygments has no lexer for."""


class CodeWidget(RowWidget[CodeContent]):
    """Shows one chunk. The first has a header, whose buttons copy and save the whole block."""

    text_view: RowTextView

    def __init__(self) -> None:
        super().__init__()
        self.text_view = RowTextView(self)
        self.text_view.setAccessibleName(self.tr("Code"))
        self.copy_button = CopyButton(self.tr("Copy code"), self._get_full_code, self)
        self.save_button = IconButton(
            "download",
            self.tr("Save code…"),
            size=28,
            on_click=lambda: spawn_task(self._save_code(), self),
            parent=self,
        )
        self._highlight_task = LatestTask(self)
        link_horizontal_scrolling(self, self.text_view)

    def bind_content(self, is_new_row: bool) -> None:
        code = self.content
        self.text_view.show_plain_text(code.text, "code", LINE_HEIGHT)
        self.copy_button.setVisible(code.is_first)
        self.save_button.setVisible(code.is_first)
        if is_new_row:
            self.text_view.horizontalScrollBar().setValue(0)
        self._highlight_task.cancel_task()
        if code.language and code.column_count <= MAX_COLUMNS and not self._try_highlight(code):
            self._highlight_task.start_task(self._finish_highlighting(code))

    def update_layout(self, width: int) -> int:
        px, code = get_theme().scale_px, self.content
        column_width = QFontMetricsF(get_theme().get_font("code")).horizontalAdvance("m")
        top = px(HEADER_HEIGHT + PADDING - 4) if code.is_first else 0
        # Very long lines, as in minified code, wrap: a viewport full of them is slow to lay out.
        wraps_lines = code.column_count > MAX_COLUMNS
        text_width = 0 if wraps_lines else int(column_width * code.column_count + 4)
        view_width = width - 2 * px(PADDING)
        scroll_bar_height = layout_scrollable_text(self, self.text_view, view_width, text_width)
        self.text_view.move(px(PADDING), top)
        self.copy_button.move(width - px(32), px(2))
        self.save_button.move(width - px(60), px(2))
        bottom_padding = max(px(PADDING) - scroll_bar_height, px(3)) if code.is_last else 0
        return top + self.text_view.height() + bottom_padding

    def paintEvent(self, event: QPaintEvent) -> None:
        px, colors, code = get_theme().scale_px, get_theme().colors, self.content
        with QPainter(self) as painter:
            rect = QRectF(self.rect())
            paint_chunk_background(painter, rect, "sidebar", 8, code.is_first, code.is_last)
            if code.is_first:
                painter.fillRect(0, px(HEADER_HEIGHT), self.width(), 1, colors.hairline)
                painter.setFont(get_theme().get_font("meta"))
                painter.setPen(colors.secondary)
                label_rect = QRectF(px(PADDING), 0, self.width() - px(80), px(HEADER_HEIGHT))
                label = format_display_line(code.language) or self.tr("text")
                painter.drawText(label_rect, Qt.AlignmentFlag.AlignVCenter, label)

    def _get_full_code(self) -> str:
        return "".join(self.content.chunks)

    async def _save_code(self) -> None:
        code = self._get_full_code()
        await save_to_file(self, await suggest_file_name(self.content.language), code)

    async def _finish_highlighting(self, code: CodeContent) -> None:
        await load_lexer(code.language)
        while not self._try_highlight(code):
            await asyncio.sleep(0.001)

    def _try_highlight(self, code: CodeContent) -> bool:
        """Return False if the lexer is not loaded yet, or needs another time slice."""
        if (lexer := get_loaded_lexer(code.language)) is None:
            return is_lexer_loaded(code.language)
        if code.is_streaming or len(code.chunks) > MAX_LEXED_CHUNKS:
            source, first_line = code.text, 0
        else:
            source = "".join(code.chunks)
            first_line = sum(chunk.count("\n") for chunk in code.chunks[: code.index])
        incremental_lexer = get_incremental_lexer(lexer, source)
        document = self.text_view.document()
        end_line = first_line + document.blockCount()
        if not incremental_lexer.lex_lines(end_line):
            return False
        for line_index, spans in enumerate(incremental_lexer.lines[first_line:end_line]):
            block = document.findBlockByNumber(line_index)
            # The user state is a hash of the block's formats, so unchanged lines are skipped.
            formats_hash = hash((*spans, block.length(), get_theme().is_dark)) & 0xFFFFFFF
            if block.userState() != formats_hash:
                block.setUserState(formats_hash)
                block.layout().setFormats([create_format_range(*span) for span in spans])
                document.markContentsDirty(block.position(), block.length())
        return True


async def suggest_file_name(language: str) -> str:
    """Return a file name for code. A `language` without a lexer, such as svg, is the extension."""
    if lexer := await load_lexer(language):
        patterns = (pattern for pattern in lexer.filenames if "[" not in pattern)
        return next(patterns, "*.txt").replace("*", "code")
    extension = language.lower()
    is_extension = re.fullmatch("[a-z0-9]+", extension) and extension not in PLAIN_TEXT_LANGUAGES
    return f"code.{extension}" if is_extension else "code.txt"
