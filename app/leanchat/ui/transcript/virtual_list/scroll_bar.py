"""The scroll bar of the virtualized list."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from leanchat.ui.transcript.models.rows import TranscriptRow
from leanchat.ui.transcript.virtual_list.row_list import RowSpan, VirtualRowList

UNLOADED_MESSAGE_HEIGHT = 120


class VirtualScrollBar(QScrollBar):
    """Covers the whole chat, using estimated heights. A changed estimate never scrolls the list."""

    position_requested = Signal(int)
    """The slider was dragged to the message at this position, which is not loaded."""
    end_requested = Signal()

    def __init__(self, row_list: VirtualRowList, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self._row_list = row_list
        self._rows: Sequence[TranscriptRow] = ()
        self._row_tops = [0]
        """The estimated top of each of `_rows`, followed by the bottom of the last."""
        self._unloaded_before = self._unloaded_after = 0
        self.setAccessibleName(self.tr("Position in the chat"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.actionTriggered.connect(self._handle_action)
        self.sliderReleased.connect(self._update_slider)
        row_list.viewport_changed.connect(self._update_slider)

    def set_unloaded_counts(self, before: int, after: int) -> None:
        """Set the number of messages before and after the loaded range."""
        self._unloaded_before, self._unloaded_after = before, after

    def _estimate_total_height(self) -> int:
        if self._rows is not self._row_list.rows:
            self._rows = self._row_list.rows
            heights = (row.estimated_height for row in self._rows)
            first_top = self._unloaded_before * UNLOADED_MESSAGE_HEIGHT
            self._row_tops = list(accumulate(heights, initial=first_top))
        return self._row_tops[-1] + self._unloaded_after * UNLOADED_MESSAGE_HEIGHT

    def _update_slider(self) -> None:
        total_height = self._estimate_total_height()
        if self.isSliderDown():
            return
        top, bottom = 0, total_height
        if spans := self._row_list.visible_spans:
            top = self._estimate_offset(spans[0], 0)
            bottom = self._estimate_offset(spans[-1], self._row_list.height())
        self.setRange(0, total_height - (bottom - top))
        self.setPageStep(bottom - top)
        self.setValue(top)
        self.setVisible(self.maximum() > 0)

    def _estimate_offset(self, span: RowSpan, y: int) -> int:
        """Convert the viewport coordinate `y`, which lies in `span`, to an offset in the chat."""
        fraction = min((y - span.top) / max(span.bottom - span.top, 1), 1)
        height = self._rows[span.row_index].estimated_height
        return self._row_tops[span.row_index] + round(fraction * height)

    def _handle_action(self, action: int) -> None:
        if action == self.SliderAction.SliderPageStepAdd.value:
            self._row_list.scroll_page(1)
        elif action == self.SliderAction.SliderPageStepSub.value:
            self._row_list.scroll_page(-1)
        elif self.sliderPosition() >= self.maximum():
            self.end_requested.emit()
        else:
            # The range is not updated during a drag, so it can differ from the total height.
            range_height = self.maximum() + self.pageStep()
            total_height = self._estimate_total_height()
            self._scroll_to_offset(self.sliderPosition() * total_height // range_height)

    def _scroll_to_offset(self, offset: int) -> None:
        if offset < self._row_tops[0]:
            self.position_requested.emit(1 + offset // UNLOADED_MESSAGE_HEIGHT)
        elif offset >= self._row_tops[-1]:
            skipped_count = (offset - self._row_tops[-1]) // UNLOADED_MESSAGE_HEIGHT
            self.position_requested.emit(self._rows[-1].position + 1 + skipped_count)
        else:
            index = bisect_right(self._row_tops, offset) - 1
            fraction = (offset - self._row_tops[index]) / self._rows[index].estimated_height
            height = self._row_list.get_widget(index).height()
            self._row_list.scroll_to(index, -round(fraction * height))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._row_list.wheelEvent(event)
