"""The text of a user message."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent

from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import UserTextContent
from leanchat.ui.transcript.rendering.painting import paint_chunk_background
from leanchat.ui.transcript.rendering.text_view import RowTextView
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget

MAX_WIDTH_FRACTION = 0.8
SIDE_PADDING = 14


class UserTextWidget(RowWidget[UserTextContent]):
    """Shows one chunk as plain text, in a right-aligned bubble."""

    text_view: RowTextView

    def __init__(self) -> None:
        super().__init__()
        self.text_view = RowTextView(self)
        self.text_view.setAccessibleName(self.tr("Your message"))

    def bind_content(self, is_new_row: bool) -> None:
        self.text_view.show_plain_text(self.content.text, "message", line_height=24)

    def update_layout(self, width: int) -> int:
        px, chunk = get_theme().scale_px, self.content
        text_width = int(width * MAX_WIDTH_FRACTION) - 2 * px(SIDE_PADDING)
        height = self.text_view.measure_height(text_width)
        if len(chunk.chunks) == 1:
            text_width = min(math.ceil(self.text_view.document().idealWidth()) + 1, text_width)
            height = self.text_view.measure_height(text_width)
        # The top padding is smaller, because Qt adds a line's extra height above its text.
        top = px(7) if chunk.is_first else 0
        self.text_view.setGeometry(width - px(SIDE_PADDING) - text_width, top, text_width, height)
        return top + height + (px(13) if chunk.is_last else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        chunk = self.content
        rect = QRectF(self.rect())
        rect.setLeft(self.text_view.x() - get_theme().scale_px(SIDE_PADDING))
        with QPainter(self) as painter:
            paint_chunk_background(painter, rect, "bubble", 16, chunk.is_first, chunk.is_last)
