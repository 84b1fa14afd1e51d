"""Layout widgets for forms: rows, row groups, sections and progress bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLayout, QProgressBar, QWidget
from shiboken6 import isValid

from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.containers import STRETCH, Card, HBox, Separator, VBox
from leanchat.ui.widgets.labels import IconLabel, Label, MessageLabel

ROW_MARGINS = (16, 12)
MIN_TEXT_WIDTH = 160
MAX_TITLE_CHARACTERS = 1000

T = TypeVar("T")
W = TypeVar("W", bound=QWidget)


class TextWithControls(QWidget):
    """Text with controls to its right, or below it if less than `MIN_TEXT_WIDTH` would remain."""

    def __init__(self, text_layout: QLayout, *controls: QWidget) -> None:
        super().__init__()
        self._controls = HBox(*controls)
        centered_text = VBox(STRETCH, text_layout, STRETCH)
        self._row = HBox(centered_text, expanding=centered_text, spacing=12, parent=self)
        self._row.addLayout(self._controls)

    def resizeEvent(self, event: QResizeEvent) -> None:
        text_width = self.width() - self._controls.sizeHint().width()
        if text_width < get_theme().scale_px(MIN_TEXT_WIDTH):
            self._row.setDirection(QBoxLayout.Direction.TopToBottom)
            self._controls.setAlignment(Qt.AlignmentFlag.AlignLeft)
        else:
            self._row.setDirection(QBoxLayout.Direction.LeftToRight)
            self._controls.setAlignment(Qt.AlignmentFlag(0))


class FormRow(QWidget):
    """A title, a note and an error label, with an optional icon and the row's controls."""

    def __init__(
        self, title: str, note: str = "", *controls: QWidget, icon: str = "", color: str = ""
    ) -> None:
        super().__init__()
        self.title_label = MessageLabel(translate_text(title)[:MAX_TITLE_CHARACTERS], "")
        self.note_label = MessageLabel(note)
        self.error_label = MessageLabel(role="error")
        content = TextWithControls(
            VBox(self.title_label, self.note_label, self.error_label, spacing=2), *controls
        )
        header_layout = HBox(content, spacing=12, expanding=content)
        if icon:
            self.icon_label = IconLabel(icon, color or "secondary")
            header_layout.insertWidget(0, self.icon_label)
        self.body_layout = VBox(header_layout, margins=ROW_MARGINS, parent=self)


class RowGroup(Card):
    """A card of rows with separators. It shows `empty_text` while it has no rows."""

    def __init__(self, *rows: QWidget, empty_text: str = "") -> None:
        super().__init__()
        self._column = VBox(spacing=0, parent=self)
        self._empty_text = empty_text
        self._rows_by_key: dict[str, Any] = {}
        self.set_rows(rows)

    def set_rows(self, rows: Iterable[QWidget]) -> None:
        self.rows = list(rows)
        for row in self.rows:
            self._column.removeWidget(row)
        self._column.clear_items()
        for index, row in enumerate(self.rows):
            if index:
                self._column.addWidget(Separator())
            self._column.addWidget(row)
        if not self.rows:
            self._column.addLayout(VBox(MessageLabel(self._empty_text, "secondary"), margins=16))

    def sync_rows(self, items: Iterable[T], create_row: Callable[[T], W]) -> list[W]:
        """Show one row per item. An unchanged item keeps its row, with its focus and state."""
        rows_by_key = {
            repr(item): self._rows_by_key.get(repr(item)) or create_row(item) for item in items
        }
        if list(rows_by_key) != list(self._rows_by_key):
            self.set_rows(rows_by_key.values())
        self._rows_by_key = rows_by_key
        return list(rows_by_key.values())


class ProgressIndicator(QWidget):
    """A progress bar with a status label, hidden until `show_progress` is called."""

    STEP_COUNT = 1000

    def __init__(self, name: str) -> None:
        super().__init__()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(name)
        self.status_label = MessageLabel()
        VBox(self.bar, self.status_label, spacing=4, parent=self)
        self.hide()

    def show_progress(self, completed: int, total: int, status_text: str) -> None:
        """Show the bar. A `total` of 0 makes it indeterminate."""
        self.bar.setMaximum(self.STEP_COUNT if total else 0)
        self.bar.setValue(self.STEP_COUNT * completed // total if total else 0)
        self.status_label.set_message(status_text)
        self.show()


@contextmanager
def disable_while_running(
    control: QWidget, progress: ProgressIndicator | None = None
) -> Iterator[None]:
    """Disable `control` inside the context. On exit, hide `progress` and restore the focus."""
    previous_focus = QApplication.focusWidget()
    control.setEnabled(False)
    fallback_focus = QApplication.focusWidget()
    try:
        yield
    finally:
        if isValid(control):
            control.setEnabled(True)
            if progress:
                progress.hide()
            if (
                previous_focus
                and isValid(previous_focus)
                and QApplication.focusWidget() is fallback_focus
            ):
                previous_focus.setFocus()


def create_padded_row(*items: QWidget | QLayout) -> QWidget:
    """Wrap `items` in a widget with the margins of a `FormRow`."""
    row = QWidget()
    VBox(*items, margins=ROW_MARGINS, parent=row)
    return row


def create_labeled_field(title: str, field: QWidget, *trailing_widgets: QWidget) -> VBox:
    """Place `title` above `field`, and use it as the field's accessible name."""
    field.setAccessibleName(translate_text(title))
    return VBox(Label(title), field, *trailing_widgets, spacing=4)


def create_section(
    title: str, *items: QWidget | QLayout, note: str = "", actions: tuple[QWidget, ...] = ()
) -> QWidget:
    """Return `items` below a heading that consists of `title`, `note` and `actions`."""
    section = QWidget()
    heading = VBox(MessageLabel(title, "strong"), MessageLabel(note), spacing=2)
    VBox(TextWithControls(heading, *actions), *items, parent=section)
    return section


def update_tab_order(widget: QWidget) -> None:
    """Set the tab order to the layout order. Qt's default, creation order, breaks on a reload."""
    for first, second in pairwise(_iter_tab_stops(widget.layout())):
        QWidget.setTabOrder(first, second)


def _iter_tab_stops(layout: QLayout | None) -> Iterator[QWidget]:
    if layout is None:
        return
    for index in range(layout.count()):
        item = layout.itemAt(index)
        if item and (widget := item.widget()):
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield widget
            yield from _iter_tab_stops(widget.layout())
        elif item:
            yield from _iter_tab_stops(item.layout())
