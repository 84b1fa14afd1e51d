"""The find bar, which Ctrl+F opens above the transcript."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from leanchat.ui.widgets.buttons import ENTER_KEYS, IconButton
from leanchat.ui.widgets.containers import Card, HBox
from leanchat.ui.widgets.labels import IconLabel, Label

DEBOUNCE_MS = 120


class FindBar(Card):
    """A query field with a match counter and navigation buttons."""

    query_changed = Signal(str)
    next_match_requested = Signal(int)
    """Carries the direction: 1 for the later match, -1 for the earlier one."""
    closed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("banner", parent)
        self.query_field = QLineEdit(placeholderText=self.tr("Find in this chat"), maxLength=200)
        self.query_field.setProperty("role", "bare")
        self.query_field.setAccessibleName(self.tr("Find in this chat"))
        self.query_field.installEventFilter(self)
        self.count_label = Label(role="meta")
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._emit_query)
        self.query_field.textEdited.connect(lambda: self._debounce_timer.start())
        request_match = self.next_match_requested.emit
        buttons = (
            IconButton(
                "chevron-up", self.tr("Earlier match"), size=28, on_click=lambda: request_match(-1)
            ),
            IconButton(
                "chevron-down", self.tr("Later match"), size=28, on_click=lambda: request_match(1)
            ),
            IconButton("close", self.tr("Close"), size=28, on_click=self.closed.emit),
        )
        HBox(
            IconLabel("search"),
            self.query_field,
            self.count_label,
            HBox(*buttons, spacing=0),
            margins=(16, 4, 8, 4),
            expanding=self.query_field,
            parent=self,
        )

    def show_count(self, match_index: int, match_count: int) -> None:
        if match_count:
            text = self.tr("{number} of {total}").format(number=match_index + 1, total=match_count)
        else:
            text = self.tr("No matches") if self.query_field.text() else ""
        self.count_label.setText(text)

    def _emit_query(self) -> None:
        self._debounce_timer.stop()
        self.query_changed.emit(self.query_field.text())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Escape:
            self._debounce_timer.stop()
            self.closed.emit()
        elif event.key() in ENTER_KEYS and self._debounce_timer.isActive():
            self._emit_query()
        elif event.key() in ENTER_KEYS:
            has_shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.next_match_requested.emit(-1 if has_shift else 1)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.next_match_requested.emit(-1 if event.key() == Qt.Key.Key_Up else 1)
        else:
            return False
        return True
