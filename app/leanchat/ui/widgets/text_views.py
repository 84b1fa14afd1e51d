"""Read-only views for untrusted text of any length."""

import math

from PySide6.QtCore import QSize, QSizeF, Qt
from PySide6.QtGui import (
    QGuiApplication,
    QSyntaxHighlighter,
    QTextOption,
)
from PySide6.QtWidgets import (
    QPlainTextEdit,
    QSizePolicy,
    QTextEdit,
    QWidget,
)

from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.containers import STRETCH, HBox, VBox
from leanchat.ui.widgets.dialogs import Dialog
from leanchat.ui.widgets.labels import Label

PAGE_CHARACTERS = 30_000
"""Limits the text per page, since Qt's layout time is superlinear in the length of a line."""
DIFF_COLORS = {"+": "success", "-": "error", "@": "secondary"}
"""The theme color of a diff line, by its first character."""


class DiffHighlighter(QSyntaxHighlighter):
    """Colors the lines of a unified diff."""

    def highlightBlock(self, text: str) -> None:
        if color := DIFF_COLORS.get(text[:1]):
            self.setFormat(0, self.currentBlock().length(), get_theme().get_color(color))


class VerbatimTextView(QTextEdit):
    """Shows a command or URL in full: the view grows to fit and never scrolls."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setProperty("role", "code")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._update_height)

    def setPlainText(self, text: str) -> None:
        super().setPlainText(translate_text(text))

    def _update_height(self, size: QSizeF) -> None:
        self.setFixedHeight(round(size.height()) + 2 * self.frameWidth())


class PagedTextView(QWidget):
    """Shows text in pages of `PAGE_CHARACTERS`. The Copy button copies all pages."""

    def __init__(self, name: str, *footer_widgets: QWidget) -> None:
        super().__init__()
        self.text = ""
        self._page_index = 0
        self.view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.view.setAccessibleName(name)
        self.view.setProperty("role", "code")
        self.view.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.view.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.view.setMinimumHeight(get_theme().scale_px(32))
        self._page_label = Label(role="meta")
        self.previous_button = IconButton(
            "chevron-left",
            self.tr("Previous part"),
            on_click=lambda: self._show_page(self._page_index - 1),
        )
        self.next_button = IconButton(
            "chevron-right",
            self.tr("Next part"),
            on_click=lambda: self._show_page(self._page_index + 1),
        )
        self.copy_button = Button(self.tr("Copy"), "quiet", icon="copy", on_click=self._copy_text)
        footer = HBox(
            self.copy_button,
            *footer_widgets,
            STRETCH,
            self.previous_button,
            self._page_label,
            self.next_button,
        )
        VBox(self.view, footer, spacing=4, expanding=self.view, parent=self)

    def set_text(self, text: str, *, at_end: bool = False) -> None:
        self.text = text
        self._show_page(self._page_count - 1 if at_end else 0)
        if at_end:
            self.view.moveCursor(self.view.textCursor().MoveOperation.End)

    @property
    def _page_count(self) -> int:
        return max(1, math.ceil(len(self.text) / PAGE_CHARACTERS))

    def _show_page(self, page_index: int) -> None:
        self._page_index = page_index
        start = page_index * PAGE_CHARACTERS
        self.view.setPlainText(self.text[start : start + PAGE_CHARACTERS])
        self._page_label.setText(f"{page_index + 1}/{self._page_count}")
        self.previous_button.setEnabled(page_index > 0)
        self.next_button.setEnabled(page_index + 1 < self._page_count)
        for widget in (self.previous_button, self._page_label, self.next_button):
            widget.setVisible(self._page_count > 1)

    def _copy_text(self) -> None:
        QGuiApplication.clipboard().setText(self.text)


def create_large_dialog(parent: QWidget, title: str, body: QWidget) -> Dialog:
    """Create a dialog for reading `body`, as large as the window allows."""
    dialog = Dialog(parent, title, body)
    body.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    max_size = QSize(get_theme().scale_px(960), get_theme().scale_px(680))
    dialog.resize(max_size.boundedTo(parent.window().size() - QSize(32, 32)))
    return dialog
