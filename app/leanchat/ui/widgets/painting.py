"""Painting operations that custom widgets share."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPaintDevice, QPainter, QPen

from leanchat.ui.base.theme import get_theme


def create_antialiased_painter(device: QPaintDevice) -> QPainter:
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    return painter


def fill_rounded_rect(
    painter: QPainter, rect: QRect | QRectF, radius: float, color: QColor
) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(rect, radius, radius)


def paint_focus_ring(painter: QPainter, rect: QRect) -> None:
    radius = get_theme().scale_px(8)
    painter.setPen(QPen(get_theme().colors.accent, 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), radius, radius)


def paint_switch(painter: QPainter, track: QRectF, is_checked: bool) -> None:
    colors, knob = get_theme().colors, track.adjusted(2, 2, -2, -2)
    if is_checked:
        knob.setLeft(knob.right() - knob.height())
    else:
        knob.setWidth(knob.height())
    track_color = colors.accent if is_checked else colors.disabled
    fill_rounded_rect(painter, track, track.height() / 2, track_color)
    painter.setBrush(colors.canvas)
    painter.drawEllipse(knob)
