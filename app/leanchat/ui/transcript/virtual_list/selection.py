"""Text selection across the rows of the virtualized list."""

import sys
from collections.abc import Iterator
from html import escape
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QApplication

from leanchat.ui.transcript.models.rows import ChunkContent, CodeContent, RowKey, TranscriptRow
from leanchat.ui.transcript.models.text_rows import ITEM_GAP
from leanchat.ui.transcript.rendering.clipboard import copy_rich_text
from leanchat.ui.transcript.rendering.selection_html import format_selection_html
from leanchat.ui.transcript.rendering.text_view import RowTextView, TextSpan
from leanchat.ui.transcript.virtual_list.row_list import VirtualRowList
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.widgets.menus import Menu

AUTO_SCROLL_INTERVAL_MS = 33
DRAG_THRESHOLD = 3

TextLocation = tuple[RowKey, int]
"""A row, and an offset in its text."""


class TextSelection(QObject):
    """Handles the list's mouse events. The range refers to row keys, so it survives recycling."""

    def __init__(self, row_list: VirtualRowList) -> None:
        super().__init__(row_list)
        self._row_list = row_list
        self._range: tuple[TextLocation, TextLocation] | None = None
        """The anchor and the moving end, which may precede it."""
        self._press_point = self._pointer = QPoint()
        self._has_dragged = self._was_following_end = False
        self._auto_scroll_timer = QTimer(self, interval=AUTO_SCROLL_INTERVAL_MS)
        self._auto_scroll_timer.timeout.connect(self._scroll_toward_pointer)
        self._triple_click_timer = QTimer(self, singleShot=True)
        row_list.widget_bound.connect(self._apply_to_widget)
        row_list.installEventFilter(self)

    def set_range(self, text_range: tuple[TextLocation, TextLocation] | None) -> None:
        self._range = text_range
        for widget in self._row_list.iter_visible_widgets():
            self._apply_to_widget(widget)

    def is_active(self) -> bool:
        return self._range is not None and self._range[0] != self._range[1]

    def get_text(self) -> str:
        segments: list[str] = []
        for row, text_view, span in self._iterate_selected_rows():
            segments += [_get_row_separator(row), text_view.get_plain_text(span)]
        return "".join(segments[1:])

    def copy_to_clipboard(self) -> None:
        from leanchat.documents.markdown.clipboard_formats import complete_html

        segments, html_blocks = list[str](), list[str]()
        for row, text_view, span in self._iterate_selected_rows():
            segments += [_get_row_separator(row), text_view.get_plain_text(span)]
            if isinstance(row.content, CodeContent):
                html_blocks.append(f'<pre style="margin:0">{escape(segments[-1])}</pre>')
            else:
                html_blocks.append(format_selection_html(text_view, span))
        if text := "".join(segments[1:]):
            html = "".join(html_blocks).replace("</table><table>", "")  # Joins a table's chunks.
            copy_rich_text(text, complete_html(html))

    def _iterate_selected_rows(self) -> Iterator[tuple[TranscriptRow, RowTextView, TextSpan]]:
        """A row outside the viewport is bound only until the next one is requested."""
        if not (bounds := self._get_bounds()):
            return
        (first_index, _), (last_index, _) = bounds
        for index in range(first_index, last_index + 1):
            widget = self._row_list.get_widget(index)
            if widget.text_view and (span := self._get_selected_span(index)):
                yield widget.row, widget.text_view, span
            self._row_list.recycle_offscreen_widgets()

    def _get_bounds(self) -> list[tuple[int, int]]:
        """Return the row index and offset of both ends in order, or [] if a row is not loaded."""
        index_by_key = self._row_list.index_by_key
        if not self._range or any(key not in index_by_key for key, _ in self._range):
            return []
        return sorted((index_by_key[key], offset) for key, offset in self._range)

    def _get_selected_span(self, index: int) -> TextSpan | None:
        if not (bounds := self._get_bounds()):
            return None
        (first_index, first_offset), (last_index, last_offset) = bounds
        start = first_offset if index == first_index else 0
        end = last_offset if index == last_index else sys.maxsize
        return (start, end) if first_index <= index <= last_index and start < end else None

    def _apply_to_widget(self, widget: RowWidget[Any]) -> None:
        if widget.text_view:
            index = self._row_list.index_by_key[widget.row.key]
            widget.text_view.set_selection(self._get_selected_span(index))

    def _find_row_at(self, point: QPoint) -> tuple[RowKey, RowTextView | None, QPoint]:
        """Return the nearest visible row's key and text view, and `point` relative to that."""
        spans = self._row_list.visible_spans
        span = next((span for span in spans if point.y() < span.bottom), spans[-1])
        widget = self._row_list.get_widget(span.row_index)
        local_point = (widget.text_view or widget).mapFrom(self._row_list, point)
        return widget.row.key, widget.text_view, local_point

    def _get_location_at(self, point: QPoint) -> TextLocation:
        key, text_view, local_point = self._find_row_at(point)
        return key, text_view.get_position_at(local_point) if text_view else 0

    def _get_link_at(self, point: QPoint) -> str:
        _, text_view, local_point = self._find_row_at(point)
        return text_view.anchorAt(local_point) if text_view else ""

    def _select_at(self, point: QPoint, selection_type: QTextCursor.SelectionType) -> None:
        key, text_view, local_point = self._find_row_at(point)
        if text_view:
            cursor = text_view.cursorForPosition(local_point)
            cursor.select(selection_type)
            start = max(cursor.selectionStart(), cursor.block().position())
            self.set_range(((key, start), (key, cursor.selectionEnd())))

    def _handle_press(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        self._row_list.setFocus(Qt.FocusReason.MouseFocusReason)
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self._select_at(point, QTextCursor.SelectionType.WordUnderCursor)
            self._triple_click_timer.start(QApplication.doubleClickInterval())
        elif self._triple_click_timer.isActive() and not self._exceeds_drag_threshold(point):
            self._select_at(point, QTextCursor.SelectionType.BlockUnderCursor)
        else:
            is_extending = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            location = self._get_location_at(point)
            self.set_range((self._range[0] if is_extending and self._range else location, location))
            self._was_following_end = self._row_list.is_following_end
            self._row_list.is_following_end = False
            self._row_list.dragged_key, _ = location
            self._press_point, self._has_dragged = point, is_extending

    def _exceeds_drag_threshold(self, point: QPoint) -> bool:
        return (point - self._press_point).manhattanLength() > DRAG_THRESHOLD

    def _handle_drag(self, point: QPoint) -> None:
        self._pointer = point
        self._has_dragged = self._has_dragged or self._exceeds_drag_threshold(point)
        if self._range and self._has_dragged:
            self.set_range((self._range[0], self._get_location_at(point)))
        if 0 <= point.y() <= self._row_list.height():
            self._auto_scroll_timer.stop()
        elif not self._auto_scroll_timer.isActive():
            self._auto_scroll_timer.start()

    def _scroll_toward_pointer(self) -> None:
        y = self._pointer.y()
        if self._row_list.visible_spans and self._row_list.dragged_key:
            self._row_list.scroll_by(y if y < 0 else y - self._row_list.height())
            self._handle_drag(self._pointer)
        else:
            self._auto_scroll_timer.stop()

    def _handle_release(self, point: QPoint) -> None:
        self._auto_scroll_timer.stop()
        self._row_list.dragged_key = None
        if not self._has_dragged and (link := self._get_link_at(point)):
            key, _, _ = self._find_row_at(point)
            self._row_list.activate_link(key.position, link)
        if self._was_following_end and not self._has_dragged:
            self._row_list.follow_end()
        self._row_list.scroll_by(0)  # Resumes following if the end is visible.
        if self._has_dragged and (clipboard := QApplication.clipboard()).supportsSelection():
            clipboard.setText(self.get_text(), clipboard.Mode.Selection)

    def _select_message(self) -> None:
        """Select the message that was last clicked, because the whole chat may not be loaded."""
        if bounds := self._get_bounds():
            (first_index, _), _ = bounds
            rows = self._row_list.rows
            keys = [row.key for row in rows if row.position == rows[first_index].position]
            self.set_range(((keys[0], 0), (keys[-1], sys.maxsize)))

    def _show_context_menu(self, event: QContextMenuEvent) -> None:
        menu, clipboard = Menu(self._row_list), QApplication.clipboard()
        if self.get_text():
            menu.add_item(self.tr("Copy"), self.copy_to_clipboard, icon="copy")
        if link := self._get_link_at(event.pos()):
            menu.add_item(self.tr("Copy link"), lambda: clipboard.setText(link), icon="link")
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.show_at(event.globalPos())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent | QKeyEvent | QContextMenuEvent):
            return False
        if not self._row_list.visible_spans:
            return False
        if isinstance(event, QContextMenuEvent):
            self._show_context_menu(event)
            return True
        if isinstance(event, QKeyEvent):
            return event.type() == QEvent.Type.KeyPress and self._handle_key_press(event)
        if event.type() == QEvent.Type.MouseMove:
            if self._row_list.dragged_key:
                self._handle_drag(event.position().toPoint())
        elif event.button() != Qt.MouseButton.LeftButton:
            return False
        elif event.type() != QEvent.Type.MouseButtonRelease:
            self._handle_press(event)
        elif self._row_list.dragged_key:
            self._handle_release(event.position().toPoint())
        event.accept()
        return True

    def _handle_key_press(self, event: QKeyEvent) -> bool:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_to_clipboard()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._select_message()
        else:
            return False
        return True


def _get_row_separator(row: TranscriptRow) -> str:
    """Return the line breaks that precede `row` in copied text."""
    content = row.content
    if isinstance(content, ChunkContent) and not content.is_first:
        return "\n" if content.chunks[content.index - 1].endswith("\n") else ""
    return "\n" if row.gap == ITEM_GAP else "\n\n"
