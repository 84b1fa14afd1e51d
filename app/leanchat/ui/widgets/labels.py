"""Labels that always render plain text, never HTML, and translate a `TranslatableString`."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from leanchat.core.text import format_single_line
from leanchat.ui.base.icons import get_icon
from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme, subscribe_to_theme
from leanchat.ui.widgets.containers import set_role

MAX_LINE_CHARACTERS = 400
"""Fast to measure, and more than any row can display."""


def format_display_line(text: str) -> str:
    """Translate `text`, and format it as one line of at most `MAX_LINE_CHARACTERS`."""
    return format_single_line(translate_text(text), MAX_LINE_CHARACTERS)


def format_tooltip(text: str) -> str:
    """Escape `text` for a tooltip. Qt would otherwise auto-detect HTML in untrusted text."""
    escaped = html.escape(translate_text(text)[:2000])
    return f"<p style='white-space:pre-wrap'>{escaped}</p>" if text else ""


def escape_mnemonics(text: str) -> str:
    """Escape "&", which in a button or menu item would underline the next letter."""
    return format_display_line(text).replace("&", "&&")


class Label(QLabel):
    """A plain-text label.

    `role` is "", secondary, meta, strong, message, title, heading, subheading, code, success,
    warning or error.
    """

    def __init__(
        self,
        text: str = "",
        role: str = "",
        *,
        wrap: bool = False,
        selectable: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setProperty("role", role)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def setText(self, text: str) -> None:
        super().setText(translate_text(text))


class ElidedLabel(Label):
    """A single-line label whose text is elided to fit."""

    def __init__(
        self,
        text: str = "",
        role: str = "",
        *,
        mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(text, role, parent=parent)
        self._mode = mode
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(format_display_line(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def sizeHint(self) -> QSize:
        # Eliding uses fractional pixel widths, so an exact fit would be elided.
        return super().sizeHint() + QSize(2, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), self._mode, area.width())
            painter.drawText(area, self.alignment(), text)


class MessageLabel(Label):
    """A wrapping, selectable label that is hidden while its text is empty."""

    def __init__(self, text: str = "", role: str = "meta") -> None:
        super().__init__(text, role, wrap=True, selectable=True)
        # Keep a long word from widening the page beyond the window.
        self.setMinimumWidth(1)
        if not text:
            self.hide()

    def set_message(self, text: str, role: str = "") -> None:
        self.setText(text)
        set_role(self, role or self.property("role"))
        self.setVisible(bool(text))


class IconLabel(QWidget):
    """A non-interactive icon."""

    def __init__(self, name: str, color: str = "secondary") -> None:
        super().__init__()
        self._icon = get_icon(name, color)
        subscribe_to_theme(self._apply_theme)

    def set_icon(self, name: str, color: str = "secondary") -> None:
        self._icon = get_icon(name, color)
        self.update()

    def _apply_theme(self) -> None:
        self.setFixedSize(get_theme().scale_px(16), get_theme().scale_px(16))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())
