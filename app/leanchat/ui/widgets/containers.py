"""Frames, scroll areas, and box layouts whose spacing scales with the zoom."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLayout, QScrollArea, QWidget

from leanchat.ui.base.theme import get_theme, subscribe_to_theme

Margins = int | tuple[int, int] | tuple[int, int, int, int]
"""One value for all sides, (horizontal, vertical), or (left, top, right, bottom)."""

STRETCH = None
"""A layout item that expands as empty space."""


def set_role(widget: QWidget, role: str) -> None:
    """Set the `role` property that the style sheet selects on, and restyle `widget`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


class Card(QFrame):
    """A frame whose `role` selects its rule in `controls.qss`."""

    def __init__(self, role: str = "card", parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("role", role)


class Separator(Card):
    """A line one pixel thick."""

    def __init__(self, *, vertical: bool = False) -> None:
        super().__init__("hairline")
        if vertical:
            self.setFixedWidth(1)
        else:
            self.setFixedHeight(1)


class VerticalScrollArea(QScrollArea):
    """Scrolls `content` vertically, with a transparent background."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(content)
        content.setAutoFillBackground(False)


class CenteredScrollArea(VerticalScrollArea):
    """Centers `card`, at most `max_width` wide, and scrolls if the window is too short."""

    def __init__(self, card: QWidget, max_width: int) -> None:
        row = HBox(STRETCH, card, STRETCH, spacing=0)
        row.setStretchFactor(card, 1000)
        content = QWidget()
        VBox(STRETCH, row, STRETCH, spacing=0, margins=16, parent=content)
        super().__init__(content)
        self._card, self._max_width = card, max_width
        subscribe_to_theme(self._apply_theme)

    def _apply_theme(self) -> None:
        self._card.setMaximumWidth(get_theme().scale_px(self._max_width))


class _BoxLayout(QBoxLayout):
    DIRECTION: QBoxLayout.Direction

    def __init__(
        self,
        *items: QWidget | QLayout | None,
        spacing: int = 8,
        margins: Margins = 0,
        expanding: QWidget | QLayout | None = None,
        parent: QWidget | None = None,
    ) -> None:
        """Lay out `items` on `parent`. The item `expanding` takes the spare space."""
        super().__init__(self.DIRECTION, parent)
        self._spacing = spacing
        if isinstance(margins, int):
            margins = (margins, margins)
        self._margins = margins * 2 if len(margins) == 2 else margins
        for item in items:
            if item is None:
                self.addStretch(1)
            elif isinstance(item, QLayout):
                self.addLayout(item, item is expanding)
            else:
                self.addWidget(item, item is expanding)
        subscribe_to_theme(self._apply_theme)

    def clear_items(self) -> None:
        """Remove and delete all child widgets and layouts."""
        _clear_layout(self)

    def _apply_theme(self) -> None:
        self.setSpacing(get_theme().scale_px(self._spacing))
        self.setContentsMargins(*map(get_theme().scale_px, self._margins))


class HBox(_BoxLayout):
    """A left-to-right layout."""

    DIRECTION = QBoxLayout.Direction.LeftToRight


class VBox(_BoxLayout):
    """A top-to-bottom layout."""

    DIRECTION = QBoxLayout.Direction.TopToBottom


class ResponsiveRow(QWidget):
    """A row that switches to a column when its widgets do not fit side by side."""

    def __init__(self, *items: QWidget | None, margins: Margins = 0) -> None:
        super().__init__()
        self._widgets = [item for item in items if item is not None]
        self._row = HBox(*items, margins=margins, parent=self)
        self.setMinimumWidth(1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        gap, directions = self._row.spacing(), QBoxLayout.Direction
        required_width = sum(widget.sizeHint().width() + gap for widget in self._widgets) - gap
        self._row.setDirection(
            directions.TopToBottom if required_width > self.width() else directions.LeftToRight
        )


def _clear_layout(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            _clear_layout(inner)
            inner.deleteLater()
