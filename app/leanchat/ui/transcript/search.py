"""Find in chat."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QObject, Signal

from leanchat.core.messages import Message
from leanchat.core.text import extract_searchable_text
from leanchat.ui.transcript.models.rows import (
    ChunkContent,
    ProseContent,
    RowKey,
    TableContent,
    TranscriptRow,
)
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.models.turn_builder import create_tool_call_key, list_imported_results
from leanchat.ui.transcript.virtual_list.row_list import VirtualRowList
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.widgets.tasks import LatestTask


class TranscriptSearch(QObject):
    """Searches the whole branch, and loads, expands and scrolls to each match in turn."""

    match_changed = Signal(int, int)
    """Carries the index of the current match, and the number of matches."""

    def __init__(self, model: TranscriptModel, row_list: VirtualRowList) -> None:
        super().__init__(row_list)
        self._model = model
        self._row_list = row_list
        self._query = ""
        self._positions: list[int] = []
        """The positions of the messages that contain the query."""
        self._cumulative_counts = [0]
        """The number of matches before each of `_positions`, followed by the total."""
        self._searched_branch_length = 0
        self._match_index = 0
        self._current_row_match: tuple[RowKey, int] | None = None
        self._auto_expanded_key: RowKey | None = None
        self._search_task = LatestTask(self)
        row_list.widget_bound.connect(self._highlight_widget)

    def find_matches(self, query: str) -> None:
        self._search_task.cancel_task()
        self._set_highlight(query)
        self._positions, self._cumulative_counts = [], [0]
        self._searched_branch_length = self._model.branch_length
        if query and self._model.chat_id:
            self._search_task.start_task(self._count_matches(self._model.chat_id, query))
        else:
            self.match_changed.emit(0, 0)

    def move_to_next_match(self, direction: int) -> None:
        """`direction` is 1 or -1. If the chat has grown, the search is repeated instead."""
        if self._searched_branch_length != self._model.branch_length:
            self.find_matches(self._query)
        elif self._positions:
            self._select_match((self._match_index + direction) % self._cumulative_counts[-1])

    def show_search_hit(self, position: int, query: str) -> None:
        """Highlight `query` at `position` or, if its words are not adjacent, the longest word."""
        message = self._model.get_message(position)
        text = extract_searchable_text(message).casefold() if message else ""
        words = sorted(query.split(), key=len, reverse=True)
        found_terms = (term for term in (query, *words) if term.casefold() in text)
        self._set_highlight(next(found_terms, words[0] if words else query))
        self._show_match(position, 0)

    async def _count_matches(self, chat_id: str, query: str) -> None:
        hits = await self._model.engine.history.count_occurrences(chat_id, query)
        self._positions = [position for position, _ in hits]
        self._cumulative_counts = list(accumulate((count for _, count in hits), initial=0))
        if not hits:
            self.match_changed.emit(0, 0)
            return
        spans = self._row_list.visible_spans
        top_position = self._row_list.rows[spans[0].row_index].position if spans else 0
        hit_index = min(bisect_left(self._positions, top_position), len(hits) - 1)
        self._select_match(self._cumulative_counts[hit_index])

    def _select_match(self, match_index: int) -> None:
        self._match_index = match_index
        self.match_changed.emit(match_index, self._cumulative_counts[-1])
        hit_index = bisect_right(self._cumulative_counts, match_index) - 1
        position = self._positions[hit_index]
        index_in_message = match_index - self._cumulative_counts[hit_index]
        if self._model.get_message(position):
            self._show_match(position, index_in_message)
        else:
            self._model.load_page_around(
                self._model.chat_id, position, lambda: self._show_match(position, index_in_message)
            )

    def _show_match(self, position: int, match_index: int) -> None:
        """`match_index` counts from the start of the message at `position`."""
        if (message := self._model.get_message(position)) is None:
            return
        self._row_list.lock_scroll_position()
        self._current_row_match = None
        is_in_result = message.role == "tool"
        result_indices = set()
        for key, text in list_imported_results(message):
            if self._count_occurrences(text):
                self._model.expand_step(key)
                result_indices.add(key.part_index)
        for row in self._row_list.rows:
            if row.position == position and not is_in_result:
                match_count = self._count_occurrences(_get_source_text(row, result_indices))
                if match_index < match_count:
                    self._show_text_match(row.key, match_index)
                    return
                match_index -= match_count
        if step_match := self._find_step_match(message, match_index):
            self._show_step_match(*step_match, is_in_result)
        else:
            self._row_list.ensure_visible(self._row_list.find_row_index(position))
        self._set_highlight(self._query)

    def _show_text_match(self, key: RowKey, match_index: int) -> None:
        row_index = self._row_list.index_by_key[key]
        view = self._row_list.get_widget(row_index).text_view
        assert view
        # The rendered text can have fewer matches than its Markdown source.
        spans = view.find_matches(self._query)
        match_index = min(match_index, len(spans) - 1)
        start = spans[match_index][0] if spans else 0
        rect = view.cursorRect(view.create_cursor((start, start)))
        self._row_list.ensure_visible(row_index, view.y() + rect.top(), view.y() + rect.bottom())
        if not 0 <= rect.x() < view.width():
            scroll_bar = view.horizontalScrollBar()
            scroll_bar.setValue(scroll_bar.value() + rect.x() - view.width() // 2)
        self._set_highlight(self._query, (key, match_index))

    def _find_step_match(self, message: Message, match_index: int) -> tuple[RowKey, int] | None:
        """Return the tool call whose result or arguments hold the match, and its index there."""
        if message.role == "tool":
            if location := self._model.find_tool_call(message):
                reply, call_index = location
                return create_tool_call_key(reply.position, call_index), match_index
            return None
        for call_index, call in enumerate(message.calls):
            call_text = extract_searchable_text(Message("assistant", (call,)))
            match_count = self._count_occurrences(call_text)
            if match_index < match_count:
                return create_tool_call_key(message.position, call_index), match_index
            match_index -= match_count
        return None

    def _show_step_match(self, key: RowKey, match_index: int, is_in_result: bool) -> None:
        from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget

        expanded_by_user = self._model.view_state.expanded_by_user
        if self._auto_expanded_key:
            expanded_by_user.pop(self._auto_expanded_key, None)
        self._auto_expanded_key = None if expanded_by_user.get(key) else key
        self._model.expand_step(key)
        if (row_index := self._row_list.index_by_key.get(key)) is not None:
            detail_height = self._row_list.get_widget(row_index + 1).height()
            self._row_list.ensure_visible(row_index, 0, detail_height)
            if isinstance(detail := self._row_list.get_widget(row_index + 1), ToolDetailWidget):
                detail.show_match(self._query, match_index, is_in_result)

    def _count_occurrences(self, text: str) -> int:
        return text.casefold().count(self._query.casefold()) if self._query else 0

    def _set_highlight(self, query: str, row_match: tuple[RowKey, int] | None = None) -> None:
        self._query, self._current_row_match = query, row_match
        for widget in self._row_list.iter_visible_widgets():
            self._highlight_widget(widget)

    def _highlight_widget(self, widget: RowWidget[Any]) -> None:
        if widget.text_view:
            spans = widget.text_view.find_matches(self._query)
            key, match_index = self._current_row_match or (None, 0)
            has_current = key == widget.row.key and 0 <= match_index < len(spans)
            widget.text_view.highlight_matches(spans, spans[match_index] if has_current else None)


def _get_source_text(row: TranscriptRow, result_indices: set[int]) -> str:
    """Return what `row` displays of `Message.text`, or of the results at `result_indices`."""
    content = row.content
    is_result = row.key.kind == "reasoning text" and row.key.part_index in result_indices
    if not (row.key.kind == "text" or is_result) or not isinstance(
        content, ProseContent | ChunkContent
    ):
        return ""
    if isinstance(content, TableContent) and content.is_first:
        return content.header + content.text
    return content.text
