"""The context usage ring in the composer."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPaintEvent, QPen

from leanchat.core.tokens import format_token_count
from leanchat.engine.engine import Engine
from leanchat.ui.base.theme import get_theme
from leanchat.ui.context.report_watcher import ReportWatcher
from leanchat.ui.widgets.buttons import IconButton
from leanchat.ui.widgets.painting import create_antialiased_painter

# Qt measures angles in sixteenths of a degree, counterclockwise from three o'clock.
START_ANGLE = 90 * 16
FULL_CIRCLE_ANGLE = 360 * 16
MIN_ARC_FRACTION = 0.03


class ContextRing(IconButton):
    """A button whose arc shows the fraction of the context window that the next request uses."""

    pending_results_changed = Signal(str, frozenset)
    """A chat's ID, and the positions of the results that its next request removes."""

    def __init__(self, engine: Engine) -> None:
        super().__init__("circle", "")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.setAccessibleName(self.tr("Context"))
        self.used_fraction = 0.0
        self._arc_color = "accent"
        self._watcher = ReportWatcher(engine, self)
        self._watcher.report_changed.connect(self._show_report)
        self._show_report()

    def show_chat(self, chat_id: str | None) -> None:
        self._watcher.set_chat(chat_id)

    def _show_report(self) -> None:
        self.used_fraction = 0.0
        description = self.tr("Context")
        if (report := self._watcher.report) and (size := report.size):
            self.used_fraction = min(size.total / size.window, 1)
            self._arc_color = "warning" if size.total > size.limit else "accent"
            if report.error_message or size.total > size.window:
                self._arc_color = "error"
            description = self.tr("Context: {used} of {window} tokens").format(
                used=format_token_count(size.total), window=format_token_count(size.window)
            )
        positions = frozenset(result.position for result in self._watcher.pending_results)
        self.pending_results_changed.emit(self._watcher.chat_id or "", positions)
        self.setToolTip(description)
        self.setAccessibleDescription(description)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        px = get_theme().scale_px
        rect = QRectF(0, 0, px(14), px(14))
        rect.moveCenter(QRectF(self.rect()).center())
        with create_antialiased_painter(self) as painter:
            painter.setPen(QPen(get_theme().colors.handle, px(2)))
            painter.drawEllipse(rect)
            if self.used_fraction:
                color = get_theme().get_color(self._arc_color)
                angle = round(FULL_CIRCLE_ANGLE * max(self.used_fraction, MIN_ARC_FRACTION))
                painter.setPen(QPen(color, px(2), c=Qt.PenCapStyle.FlatCap))
                painter.drawArc(rect, START_ANGLE, -angle)
