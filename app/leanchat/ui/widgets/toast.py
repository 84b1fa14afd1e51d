"""Transient notifications shown over the window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QWidget

from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.containers import Card, HBox
from leanchat.ui.widgets.labels import Label

TOAST_DURATION_MS = 8000


class Toast(Card):
    """A message with an optional action. It closes after `TOAST_DURATION_MS` unless hovered."""

    def __init__(
        self, window: QWidget, text: str, action_text: str, on_action: Callable[[], object] | None
    ) -> None:
        super().__init__("popup", window)
        self.text = text
        self._window = window
        self._label = Label(text[:600], wrap=True)
        self._row = HBox(self._label, margins=(14, 6, 6, 6), expanding=self._label, parent=self)
        if on_action:
            self.action_button = Button(action_text, "link", on_click=on_action)
            self.action_button.clicked.connect(self.close)
            self._row.addWidget(self.action_button)
        self._row.addWidget(IconButton("close", self.tr("Dismiss"), size=28, on_click=self.close))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        timer = QTimer(self, interval=TOAST_DURATION_MS)
        timer.timeout.connect(self._close_unless_hovered)
        timer.start()
        window.installEventFilter(self)
        # Queued, so that the label and buttons have applied the new zoom first.
        get_theme().changed.connect(self._update_geometry, Qt.ConnectionType.QueuedConnection)
        self._update_geometry()
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def add_action(self, action_text: str, on_action: Callable[[], object]) -> None:
        """Add a second link, before the Dismiss button."""
        button = Button(action_text, "link", on_click=on_action)
        button.clicked.connect(self.close)
        self._row.insertWidget(self._row.count() - 1, button)
        button.show()
        self._update_geometry()

    def _close_unless_hovered(self) -> None:
        if not self.underMouse():
            self.close()

    def _update_geometry(self) -> None:
        px = get_theme().scale_px
        self.ensurePolished()
        text_width = self._label.fontMetrics().horizontalAdvance(self._label.text()) + px(8)
        controls_width = self.sizeHint().width() - self._label.sizeHint().width()
        width = min(text_width + controls_width, px(560), self._window.width() - px(32))
        self.resize(width, self.heightForWidth(width))
        self.move((self._window.width() - width) // 2, px(56))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._update_geometry()
        return False


def show_toast(
    widget: QWidget, text: str, action_text: str = "", on_action: Callable[[], object] | None = None
) -> Toast:
    """Show `text` over the window of `widget`, replacing any current toast."""
    window = widget.window()
    while window.windowType() == Qt.WindowType.Popup and (owner := window.parentWidget()):
        window = owner.window()
    close_toast(window)
    return Toast(window, translate_text(text), action_text, on_action)


def close_toast(widget: QWidget) -> None:
    direct_children = Qt.FindChildOption.FindDirectChildrenOnly
    for toast in widget.window().findChildren(Toast, options=direct_children):
        toast.close()
