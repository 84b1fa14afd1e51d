"""Shapes that several row widgets paint."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.painting import fill_rounded_rect

CHIP_HEIGHT = 22


def paint_chip(painter: QPainter, rect: QRect, text: str) -> None:
    """Paint `text` in a dashed outline, which marks content that requests omit."""
    outline = QRectF(0, 0, rect.width() - 1, get_theme().scale_px(CHIP_HEIGHT) - 1)
    outline.moveCenter(QRectF(rect).center())
    pen = QPen(get_theme().colors.secondary, 1)
    pen.setDashPattern([3, 3])
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(outline, outline.height() / 2, outline.height() / 2)
    painter.setFont(get_theme().get_font("meta"))
    painter.drawText(outline, Qt.AlignmentFlag.AlignCenter, text)


def paint_chunk_background(
    painter: QPainter, rect: QRectF, color: str, radius: int, is_first: bool, is_last: bool
) -> None:
    """Fill `rect`. Only the first chunk has rounded top corners, and only the last bottom ones."""
    radius = get_theme().scale_px(radius)
    extended = rect.adjusted(0, 0 if is_first else -2 * radius, 0, 0 if is_last else 2 * radius)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    fill_rounded_rect(painter, extended, radius, get_theme().get_color(color))
