"""A searchable list shown as an overlay on the window.

It is a child widget and not a native popup, so that rounded corners, the shadow and input methods
work on every desktop.
"""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QSizePolicy, QWidget
from shiboken6 import isValid

from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.buttons import ENTER_KEYS
from leanchat.ui.widgets.containers import Card, HBox, Separator, VBox
from leanchat.ui.widgets.item_list import ItemList, ListItem
from leanchat.ui.widgets.labels import IconLabel
from leanchat.ui.widgets.painting import create_antialiased_painter, fill_rounded_rect
from leanchat.ui.widgets.tasks import CoroutineFactory, spawn_task

LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, *ENTER_KEYS)
MAX_QUERY_CHARACTERS = 500
MAX_HEIGHT = 480
SHADOW_STEPS = 12


def matches_query(query: str, *texts: str) -> bool:
    """Return whether each word of `query` occurs in `texts`, ignoring case."""
    searched_text = " ".join(texts).casefold()
    return all(word in searched_text for word in query.casefold().split())


def create_list_section(title: str, items: Iterable[ListItem]) -> list[ListItem]:
    """Return a heading followed by `items`, or an empty list if there are no items."""
    rows = list(items)
    return [ListItem(title), *rows] if rows else []


def close_pickers(window: QWidget) -> None:
    for picker in window.window().findChildren(Picker):
        picker.close_picker()


class Picker(QWidget):
    """Base class of pickers. Subclasses implement `create_items`; callers await `run_picker`.

    It opens next to `anchor`, or near the top of the window if `anchor` fills the window.
    """

    def __init__(
        self, anchor: QWidget, name: str, width: int = 380, *, is_searchable: bool = True
    ) -> None:
        close_pickers(anchor)
        super().__init__(anchor.window())
        self._anchor = anchor
        self._width = width
        self._frozen_height = 0
        self._result: asyncio.Future[Any] = asyncio.get_event_loop().create_future()
        self._previous_focus = self.window().focusWidget()
        self.search_field = QLineEdit(placeholderText=name, maxLength=MAX_QUERY_CHARACTERS)
        self.search_field.setAccessibleName(name)
        self.search_field.setProperty("role", "bare")
        self.item_list = ItemList(name)
        self.item_list.setFocusPolicy(
            Qt.FocusPolicy.NoFocus if is_searchable else Qt.FocusPolicy.StrongFocus
        )
        self._focus_target = self.search_field if is_searchable else self.item_list
        self.item_list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._card = Card("popup", self)
        search_bar = QWidget(self._card)
        VBox(
            HBox(IconLabel("search"), self.search_field, margins=(16, 6)),
            Separator(),
            spacing=0,
            parent=search_bar,
        )
        search_bar.setVisible(is_searchable)
        self._layout = VBox(
            search_bar,
            body := VBox(self.item_list, margins=6),
            spacing=0,
            expanding=body,
            parent=self._card,
        )
        self.search_field.textChanged.connect(self._on_query_changed)
        self.item_list.item_chosen.connect(self.choose_value)
        self.search_field.installEventFilter(self)
        self.window().installEventFilter(self)

    def create_items(self, query: str) -> Sequence[ListItem]:
        """Return the items that match `query`."""
        raise NotImplementedError

    def accept_current_item(self) -> None:
        """Handle the Enter key."""
        if self.item_list.current_value is not None:
            self.choose_value(self.item_list.current_value)

    def choose_value(self, value: Any) -> None:
        self.close_picker(value)

    def freeze_height(self) -> None:
        """Keep the height until the query changes, so that no row moves under the pointer."""
        self._frozen_height = self._card.height()

    def set_footer(self, *items: QWidget | None) -> None:
        self._layout.addWidget(Separator())
        self._layout.addLayout(HBox(*items, margins=(14, 6)))

    def refresh_items(self) -> None:
        items = self.create_items(self.search_field.text().strip())
        self.item_list.set_items(items or [ListItem(self.tr("Nothing found"))])
        if self.item_list.current_value is None:
            self.item_list.select_first_item()
        self._update_geometry()

    async def run_picker(
        self, current_value: Any = None, load_items: CoroutineFactory | None = None
    ) -> Any:
        """Await `load_items`, show the picker, and return the chosen value or None."""
        try:
            if load_items:
                # The picker owns the task, since another picker may destroy this one meanwhile.
                await asyncio.wait([spawn_task(load_items(), self)])
            if not self._result.done():
                self.show()
                self.refresh_items()
                self.item_list.select_value(current_value)
                self._focus_target.setFocus()
            return await self._result
        finally:
            if isValid(self):
                self.close_picker()

    def close_picker(self, value: Any = None) -> None:
        if not self._result.done():
            self._result.set_result(value)
        if not self.isHidden():
            if self._previous_focus and isValid(self._previous_focus):
                self._previous_focus.setFocus()
            self.hide()
        self.deleteLater()

    def _on_query_changed(self) -> None:
        self._frozen_height = 0
        self.refresh_items()
        self.item_list.select_first_item()

    def _update_geometry(self) -> None:
        px, window = get_theme().scale_px, self.window()
        self.setGeometry(window.rect())
        bounds = self.rect().adjusted(px(12), px(12), -px(12), -px(12))
        anchor = QRect(self._anchor.mapTo(window, QPoint()), self._anchor.size())
        width = min(px(self._width), bounds.width())
        x, opens_upward = anchor.center().x() - width // 2, False
        if anchor.height() > bounds.height():
            bounds.setTop(bounds.height() // 8)
        else:
            is_on_left = anchor.center().x() < bounds.center().x()
            x = anchor.left() if is_on_left else anchor.right() - width
            opens_upward = anchor.center().y() > bounds.center().y()
            if opens_upward:
                bounds.setBottom(anchor.top() - px(8))
            else:
                bounds.setTop(anchor.bottom() + px(8))
        # `heightForWidth` is -1 unless the footer wraps.
        frame_height = self._card.heightForWidth(width)
        if frame_height < 0:
            frame_height = self._card.sizeHint().height()
        content_height = frame_height + self.item_list.get_content_height()
        height = min(self._frozen_height or content_height, px(MAX_HEIGHT), bounds.height())
        x = max(bounds.left(), min(x, bounds.right() - width))
        y = bounds.bottom() - height if opens_upward else bounds.top()
        self._card.setGeometry(x, y, width, height)
        self._layout.activate()
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self.search_field:
            if event.type() == QEvent.Type.Resize:
                self._update_geometry()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if (
                event.key() in ENTER_KEYS
                and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            ):
                self.accept_current_item()
                return True
            if event.key() in LIST_KEYS:
                QApplication.sendEvent(self.item_list, event)
                return True
        return False

    def focusNextPrevChild(self, forward: bool) -> bool:
        tab_stops = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        current_index = next(
            (index for index, widget in enumerate(tab_stops) if widget.hasFocus()), 0
        )
        next_index = (current_index + (1 if forward else -1)) % len(tab_stops)
        tab_stops[next_index].setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_picker()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._card.geometry().contains(event.position().toPoint()):
            self.close_picker()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the event, so that a double click on the anchor does not close the picker."""

    def paintEvent(self, event: QPaintEvent) -> None:
        px = get_theme().scale_px
        with create_antialiased_painter(self) as painter:
            color = QColor(0, 0, 0, 8 if get_theme().is_dark else 3)
            card = self._card.geometry().translated(0, px(3))
            for step in range(1, SHADOW_STEPS):
                spread = px(step * step / SHADOW_STEPS + 1)
                shadow_rect = card.adjusted(-spread, -spread, spread, spread)
                fill_rounded_rect(painter, shadow_rect, px(12) + spread, color)
