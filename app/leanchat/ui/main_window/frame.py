"""The top-level window. It has few imports, so that it is painted before the rest is loaded."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QCloseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from leanchat.ui.base.theme import get_theme
from leanchat.ui.base.window_state import WindowState

APP_TITLE = "Leanchat"
MIN_WINDOW_SIZE = 640, 480
DEFAULT_WINDOW_SIZE = 1180, 780
MIN_WIDTH_FOR_SIDEBAR = 860


def raise_window(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()


class WindowFrame(QWidget):
    """Restores the saved geometry, and paints a placeholder until `set_content` is called."""

    painted = Signal()
    closed = Signal()

    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self.close_guard: Callable[[], bool] | None = None
        """Called on a request to close. If it returns false, the window stays open."""
        self._stack = QStackedLayout(self)
        self.setWindowTitle(APP_TITLE)
        self.setMinimumSize(*MIN_WINDOW_SIZE)
        self.resize(*DEFAULT_WINDOW_SIZE)
        if not self.restoreGeometry(QByteArray.fromBase64(state.geometry.encode(errors="ignore"))):
            self.resize(self.size().boundedTo(self.screen().availableSize()))

    def set_content(self, content: QWidget) -> None:
        """Show `content`, and delete the previous content."""
        if previous := self._stack.currentWidget():
            self._stack.removeWidget(previous)
            previous.deleteLater()
        self._stack.addWidget(content)

    def force_close(self) -> None:
        """Close without consulting `close_guard`."""
        self.close_guard = None
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.close_guard and not self.close_guard():
            event.ignore()
            return
        self._state.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.closed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.emit()
        px, colors = get_theme().scale_px, get_theme().colors
        has_sidebar = self._state.sidebar_open and self.width() >= px(MIN_WIDTH_FOR_SIDEBAR)
        if has_sidebar and not self._stack.count():
            width = px(self._state.sidebar_width)
            with QPainter(self) as painter:
                painter.fillRect(0, 0, width, self.height(), colors.sidebar)
                painter.fillRect(width - 1, 0, 1, self.height(), colors.hairline)
