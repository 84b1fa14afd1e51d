"""A bar chart of daily usage, stacked by model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from PySide6.QtCore import QCoreApplication, QDate, QEvent, QLocale, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from leanchat.ui.base.theme import get_theme
from leanchat.ui.shared.chart_colors import get_series_color

CHART_HEIGHT = 168
LABEL_HEIGHT = 20
MAX_BAR_WIDTH = 40
ARROW_KEY_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


@dataclass(frozen=True)
class UsageBar:
    """The usage of one day."""

    day: date
    amounts: dict[int, float]
    """The amount of each series, in stacking order from the bottom."""
    label: str
    """The formatted total."""

    @property
    def total(self) -> float:
        return sum(self.amounts.values())


class UsageChart(QWidget):
    """Draws the bars, and the total of the day selected with the pointer or the arrow keys."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[UsageBar] = ()
        self._maximum_label = ""
        self._selected_index: int | None = None
        self.setAccessibleName(self.tr("Usage by day"))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        get_theme().changed.connect(self.updateGeometry)

    def set_bars(self, bars: Sequence[UsageBar], maximum_label: str) -> None:
        """`maximum_label` is the formatted total of the tallest bar."""
        self.bars, self._maximum_label = bars, maximum_label
        self._select_bar(None)

    def sizeHint(self) -> QSize:
        return QSize(get_theme().scale_px(200), get_theme().scale_px(CHART_HEIGHT))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._select_bar(int(event.position().x() / self.width() * len(self.bars)))

    def leaveEvent(self, event: QEvent) -> None:
        self._select_bar(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._select_bar(len(self.bars) - 1)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._select_bar(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROW_KEY_STEPS.get(Qt.Key(event.key())):
            self._select_bar((self._selected_index or 0) + step)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        scale_px, colors, alignment = get_theme().scale_px, get_theme().colors, Qt.AlignmentFlag
        plot = QRectF(self.rect()).adjusted(0, scale_px(LABEL_HEIGHT), 0, -scale_px(LABEL_HEIGHT))
        maximum = max(bar.total for bar in self.bars)
        step = plot.width() / len(self.bars)
        width = min(max(round(step * 0.72), 1), scale_px(MAX_BAR_WIDTH))
        with QPainter(self) as painter:
            for y in (plot.top(), plot.bottom()):
                painter.fillRect(QRectF(0, y, plot.width(), 1), colors.hairline)
            if self._selected_index is not None:
                highlight = QRectF(self._selected_index * step, plot.top(), step, plot.height())
                painter.fillRect(highlight, colors.hover)
            for index, bar in enumerate(self.bars):
                x, y = round(index * step + (step - width) / 2), plot.bottom()
                for series, amount in bar.amounts.items():
                    if amount:
                        height = max(plot.height() * amount / maximum, 1)
                        y -= height
                        painter.fillRect(QRectF(x, y, width, height), get_series_color(series))
            painter.setFont(get_theme().get_font("meta"))
            painter.setPen(colors.secondary)
            area = self.rect()
            painter.drawText(area, alignment.AlignTop | alignment.AlignLeft, self._maximum_label)
            painter.drawText(
                area, alignment.AlignBottom | alignment.AlignLeft, _format_day(self.bars[0].day)
            )
            painter.drawText(
                area, alignment.AlignBottom | alignment.AlignRight, _format_day(self.bars[-1].day)
            )
            painter.setPen(colors.text)
            painter.drawText(
                area, alignment.AlignTop | alignment.AlignRight, self.accessibleDescription()
            )

    def _select_bar(self, index: int | None) -> None:
        self._selected_index, description = None, ""
        if index is not None and self.bars:
            self._selected_index = min(max(index, 0), len(self.bars) - 1)
            bar = self.bars[self._selected_index]
            description = f"{_format_day(bar.day)}: {bar.label}"
        self.setAccessibleDescription(description)
        self.update()


def _format_day(day: date) -> str:
    pattern = QCoreApplication.translate("UsageChart", "d MMM", "a day, in Qt's date format")
    return QLocale().toString(QDate(day.year, day.month, day.day), pattern)
