"""Synchronous measurement for the row widgets that use Qt layouts."""

import re

from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget


def measure_layout_height(widget: QWidget, width: int) -> int:
    """Return the height of `widget` at `width`.

    Nested layouts are invalidated first, because Qt updates them later, and only if visible.
    """
    for child in widget.findChildren(QWidget):
        child.updateGeometry()
    for nested_layout in widget.findChildren(QLayout):
        nested_layout.invalidate()
    layout = widget.layout()
    assert layout
    if layout.hasHeightForWidth():
        return layout.totalHeightForWidth(width)
    return layout.totalSizeHint().height()


def stack_if_too_wide(layout: QBoxLayout, width: int, reserved_width: int = 0) -> None:
    """Make `layout` vertical if its items plus `reserved_width` exceed `width`, else horizontal."""
    layout.setDirection(QBoxLayout.Direction.LeftToRight)
    for nested_layout in (layout, *layout.findChildren(QLayout)):
        nested_layout.invalidate()
    if layout.minimumSize().width() + reserved_width > width:
        layout.setDirection(QBoxLayout.Direction.TopToBottom)


def format_label_text(text: str, max_characters: int) -> str:
    """Elide the middle of a long `text`, and let long words wrap, which `QLabel` would clip."""
    if len(text) > max_characters:
        text = f"{text[: max_characters // 2]} … {text[-max_characters // 2 :]}"
    return re.sub(r"[!-~]{16}(?=[!-~]{8})", "\\g<0>\N{ZERO WIDTH SPACE}", text)
