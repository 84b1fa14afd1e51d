"""The stacked bar in the Context pane."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from leanchat.core.tokens import format_token_count
from leanchat.ui.base.theme import get_theme
from leanchat.ui.shared.chart_colors import get_series_color
from leanchat.ui.widgets.painting import create_antialiased_painter

if TYPE_CHECKING:
    from leanchat.context.plans import RequestSize

MIN_SEGMENT_WIDTH = 3
"""Keeps a small segment visible even when the context window is a million tokens."""


def get_segment_tokens(size: "RequestSize") -> tuple[int, int, int, int]:
    return size.system, size.tools, size.messages, size.results


class SizeBar(QWidget):
    """Shows the components of the next request, and the trigger, relative to the context window."""

    def __init__(self) -> None:
        super().__init__()
        self._size: RequestSize | None = None
        self._shows_trigger = True
        self.setAccessibleName(self.tr("Size of the next request"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        get_theme().changed.connect(self.updateGeometry)

    def show_size(self, size: "RequestSize | None", is_context_managed: bool) -> None:
        self._size, self._shows_trigger = size, is_context_managed
        tooltip = ""
        if size and is_context_managed:
            template = self.tr("The mark is the clearing threshold, at {tokens} tokens.")
            tooltip = template.format(tokens=format_token_count(size.trigger))
        self.setToolTip(tooltip)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(get_theme().scale_px(200), get_theme().scale_px(10))

    def paintEvent(self, event: QPaintEvent) -> None:
        track = QPainterPath()
        track.addRoundedRect(QRectF(self.rect()), self.height() / 2, self.height() / 2)
        with create_antialiased_painter(self) as painter:
            painter.fillPath(track, get_theme().colors.bubble)
            if self._size:
                self._paint_segments(painter, track, self._size)

    def _paint_segments(self, painter: QPainter, track: QPainterPath, size: "RequestSize") -> None:
        px = get_theme().scale_px
        pixels_per_token = self.width() / max(size.window, size.total)
        left = 0
        painter.setPen(Qt.PenStyle.NoPen)
        for series, tokens in enumerate(get_segment_tokens(size)):
            if tokens:
                width = max(round(tokens * pixels_per_token), px(MIN_SEGMENT_WIDTH))
                segment = QPainterPath()
                segment.addRect(QRectF(left, 0, width - 1, self.height()))
                painter.fillPath(segment.intersected(track), get_series_color(series))
                left += width
        if self._shows_trigger:
            marker = QRectF(round(size.trigger * pixels_per_token), 0, px(2), self.height())
            painter.fillRect(marker, get_theme().colors.warning)
