"""The interface between `VirtualRowList` and the widgets that it recycles."""

from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication, QWidget

from leanchat.ui.transcript.models.rows import TranscriptRow
from leanchat.ui.transcript.rendering.layout import measure_layout_height
from leanchat.ui.transcript.rendering.text_view import RowTextView

ContentT = TypeVar("ContentT")


class RowWidget(QWidget, Generic[ContentT]):
    """Displays one row at a time. The list sets `row`, then calls `bind_content`."""

    pointer_entered = Signal()
    rebind_requested = Signal()
    """Emit this to have `bind_content` called again, as when asynchronous work has finished."""
    relayout_requested = Signal()
    """Emit this to have `update_layout` called again."""

    text_view: RowTextView | None = None
    """The text that selection and search operate on."""
    row: TranscriptRow

    @property
    def content(self) -> ContentT:
        return self.row.content  # type: ignore[return-value]

    def bind_content(self, is_new_row: bool) -> None:
        """Display `content`. `is_new_row` is false if only the same row's content has changed."""
        raise NotImplementedError

    def update_layout(self, width: int) -> int:
        """Lay out the children at `width`, and return the resulting height."""
        return measure_layout_height(self, width)

    def is_in_use(self) -> bool:
        """Return whether the widget must not be recycled, even outside the viewport."""
        return self.isAncestorOf(QApplication.focusWidget())  # type: ignore[arg-type]

    def set_hovered_position(self, position: int | None) -> None:
        """Receive the position of the message under the pointer, or None."""

    def enterEvent(self, event: QEnterEvent) -> None:
        self.pointer_entered.emit()
