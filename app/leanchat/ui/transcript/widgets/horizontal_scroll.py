"""Scrolls all chunks of one code block or table horizontally, with one shared offset."""

from typing import Any

from PySide6.QtCore import Qt

from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import ChunkContent, RowKey
from leanchat.ui.transcript.rendering.text_view import RowTextView
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget


def layout_scrollable_text(
    widget: RowWidget[Any], text_view: RowTextView, width: int, text_width: int
) -> int:
    """Resize `text_view` to `width`, and return the height of its scroll bar.

    If `text_width` exceeds `width`, the last chunk shows a scroll bar. Otherwise the result is 0.
    """
    is_too_wide = text_width > width
    has_scroll_bar = is_too_wide and widget.content.is_last
    scroll_bar = text_view.horizontalScrollBar()
    bar_height = scroll_bar.sizeHint().height() + get_theme().scale_px(4) if has_scroll_bar else 0
    policies = Qt.ScrollBarPolicy
    text_view.setHorizontalScrollBarPolicy(
        policies.ScrollBarAlwaysOn if has_scroll_bar else policies.ScrollBarAlwaysOff
    )
    text_view.resize(width, text_view.measure_height(max(width, text_width)) + bar_height)
    if is_too_wide:
        text_view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    offsets = [view.horizontalScrollBar().value() for view in _find_sibling_views(widget)]
    scroll_bar.setRange(0, max(text_width - width, 0))
    if offsets:
        scroll_bar.setValue(offsets[0])
    return bar_height


def link_horizontal_scrolling(widget: RowWidget[Any], text_view: RowTextView) -> None:
    def scroll_siblings(offset: int) -> None:
        if widget.isVisible():
            for view in _find_sibling_views(widget):
                view.horizontalScrollBar().setValue(offset)

    text_view.horizontalScrollBar().valueChanged.connect(scroll_siblings)


def _find_sibling_views(widget: RowWidget[Any]) -> list[RowTextView]:
    """Return the text views of the other visible chunks of the same code block or table."""
    parent = widget.parent()
    if not parent or len(widget.content.chunks) == 1:
        return []
    return [
        other.text_view
        for other in parent.children()
        if isinstance(other, type(widget)) and other is not widget and other.isVisible()
        if other.text_view and _get_first_chunk_key(other) == _get_first_chunk_key(widget)
    ]


def _get_first_chunk_key(widget: RowWidget[ChunkContent]) -> RowKey:
    key = widget.row.key
    return key._replace(block_index=key.block_index - widget.content.index)
