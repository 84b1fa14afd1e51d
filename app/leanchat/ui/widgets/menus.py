"""Popup menus."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from leanchat.ui.base.icons import get_icon
from leanchat.ui.widgets.labels import escape_mnemonics, format_display_line

MAX_TITLE_CHARACTERS = 60


class Menu(QMenu):
    """A single-use menu, deleted when it closes."""

    def add_item(
        self,
        text: str,
        on_choose: Callable[[], object],
        *,
        icon: str = "",
        checked: bool | None = None,
        enabled: bool = True,
    ) -> QAction:
        action = self.addAction(_format_title(text))
        if icon:
            action.setIcon(get_icon(icon))
        if checked is not None:
            action.setCheckable(True)
            action.setChecked(checked)
        action.setEnabled(enabled)
        action.triggered.connect(lambda: on_choose())
        return action

    def add_submenu(self, text: str, icon: str = "") -> "Menu":
        menu = Menu(_format_title(text), self)
        if icon:
            menu.setIcon(get_icon(icon))
        self.addMenu(menu)
        return menu

    def show_at(self, anchor: QWidget | QPoint) -> None:
        """Pop up at `anchor`: a global position, or a widget (on its side with more space)."""
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if isinstance(anchor, QWidget):
            window, size = anchor.window(), self.sizeHint()
            center = anchor.mapTo(window, anchor.rect().center())
            x = 0 if center.x() < window.width() * 0.6 else anchor.width() - size.width()
            y = anchor.height() + 4 if center.y() < window.height() / 2 else -size.height() - 4
            anchor = anchor.mapToGlobal(QPoint(x, y))
        self.popup(anchor)


def _format_title(text: str) -> str:
    text = format_display_line(text)
    return escape_mnemonics(
        text if len(text) <= MAX_TITLE_CHARACTERS else text[:MAX_TITLE_CHARACTERS] + "…"
    )
