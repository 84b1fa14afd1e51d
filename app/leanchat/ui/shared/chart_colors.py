"""The colors of chart series, and the swatches that identify a series in a legend."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.painting import create_antialiased_painter, fill_rounded_rect

GRAY, VIOLET, TEAL, ACCENT, AMBER, ROSE = range(6)
_COLORS = {GRAY: "#8A8D98", VIOLET: "#B277E0", TEAL: "#3DB39E", AMBER: "#DDA03A", ROSE: "#E0728F"}


def get_series_color(series: int) -> QColor:
    return get_theme().colors.accent if series == ACCENT else QColor(_COLORS[series])


def create_series_icon(series: int) -> QIcon:
    """Return the swatch of `series` as an icon, for use in a table row."""
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with create_antialiased_painter(pixmap) as painter:
        fill_rounded_rect(painter, QRectF(16, 16, 32, 32), 8, get_series_color(series))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class ColorSwatch(QWidget):
    """A square in the color of `series`. None gives the dashed outline used for cleared content."""

    def __init__(self, series: int | None) -> None:
        super().__init__()
        self._series = series
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        get_theme().changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(get_theme().scale_px(8), get_theme().scale_px(8))

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = QRectF(self.rect())
        with create_antialiased_painter(self) as painter:
            if self._series is None:
                pen = QPen(get_theme().colors.secondary, 1, c=Qt.PenCapStyle.FlatCap)
                pen.setDashPattern([3, 2])
                painter.setPen(pen)
                rect.adjust(0.5, 0.5, -0.5, -0.5)
            else:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(get_series_color(self._series))
            painter.drawRoundedRect(rect, 2, 2)
