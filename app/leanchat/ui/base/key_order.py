"""Orders a key press after the input method commit that it triggered."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

COMMIT_TIMEOUT_MS = 100


class KeyOrderFilter(QObject):
    """Delays the keys that reach the focused widget during composition, until the commit.

    WORKAROUND: the IBus frontend of fcitx 5.0 passes a key on before it commits the text that the
    key ended, so a space is inserted before the last Korean syllable.
    """

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._is_composing = False
        self._is_delivering = False
        self._delayed_events: list[tuple[QObject, QKeyEvent]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._deliver_events)
        application.focusChanged.connect(self._on_focus_changed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QInputMethodEvent):
            self._is_composing = bool(event.preeditString())
            if self._delayed_events and not self._is_composing:
                self._timer.start(0)
        elif (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and (self._is_composing or self._delayed_events)
            and not self._is_delivering
        ):
            copy = QKeyEvent(event.type(), event.key(), event.modifiers(), event.text())
            self._delayed_events.append((watched, copy))
            if not self._timer.isActive():
                self._timer.start(COMMIT_TIMEOUT_MS)
            return True
        return False

    def _on_focus_changed(self, previous: QWidget | None, current: QWidget | None) -> None:
        self._is_composing = False
        if previous:
            previous.removeEventFilter(self)
        if current:
            current.installEventFilter(self)

    def _deliver_events(self) -> None:
        events, self._delayed_events = self._delayed_events, []
        self._is_delivering = True
        for receiver, event in events:
            if isValid(receiver):
                QApplication.sendEvent(receiver, event)
        self._is_delivering = False
