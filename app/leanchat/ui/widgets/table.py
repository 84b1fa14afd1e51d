"""A read-only table for untrusted text and any number of rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFontMetrics,
    QIcon,
    QKeyEvent,
    QResizeEvent,
    QStandardItemModel,
)
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeView,
)

from leanchat.ui.base.theme import get_theme, subscribe_to_theme
from leanchat.ui.widgets.buttons import ENTER_KEYS
from leanchat.ui.widgets.labels import format_display_line, format_tooltip

MIN_COLUMN_WIDTH = 96
MEASURED_TEXT_COUNT = 50
"""The number of longest texts that are measured to find a column's width."""
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ReadOnlyTable(QTreeView):
    """A table whose columns fit their text, except `stretch_column` and `fixed_widths`.

    `stretch_column` takes the spare width. `fixed_widths` maps column indexes to pixels; these
    columns elide on the right. `numeric_columns` (default: all but the first) are right-aligned.
    """

    row_chosen = Signal(int)
    """Emitted with the row index on a click or Enter."""

    def __init__(
        self,
        name: str,
        *titles: str,
        stretch_column: int = 0,
        fixed_widths: Mapping[int, int] | None = None,
        numeric_columns: Collection[int] | None = None,
        max_visible_rows: int = 8,
    ) -> None:
        super().__init__()
        numeric_columns = range(1, len(titles)) if numeric_columns is None else numeric_columns
        self._table_model = _LazyTableModel(titles, numeric_columns, self)
        self.setModel(self._table_model)
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setItemDelegate(_RowFocusDelegate(self))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName(name)
        self._max_visible_rows = max_visible_rows
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        # ResizeToContents measures only the first rows, and repeats that on every layout change.
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._stretch_column, self.fixed_widths = stretch_column, fixed_widths or {}
        self._longest_texts: dict[int, list[str]] = {
            column: []
            for column in range(len(titles))
            if column not in (stretch_column, *self.fixed_widths)
        }
        self.clicked.connect(lambda index: self.row_chosen.emit(index.row()))
        subscribe_to_theme(self._update_sizes)

    def set_rows(
        self,
        rows: Iterable[Sequence[str]],
        tooltips: Iterable[str] = (),
        icons: Iterable[QIcon] = (),
    ) -> None:
        current_row, scroll_position = self.currentIndex().row(), self.verticalScrollBar().value()
        row_list = list(rows)
        self._table_model.set_rows(row_list, list(tooltips), list(icons))
        for column in self._longest_texts:
            self._longest_texts[column] = nlargest(
                MEASURED_TEXT_COUNT, {row[column] for row in row_list}, key=len
            )
        self.select_row(current_row)
        self.verticalScrollBar().setValue(scroll_position)
        self._update_sizes()

    def select_row(self, row: int) -> None:
        self.setCurrentIndex(self._table_model.index(row, 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.currentIndex().isValid():
            self.row_chosen.emit(self.currentIndex().row())
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        # The selection is the only indicator of keyboard focus.
        if event.reason() != Qt.FocusReason.MouseFocusReason:
            self.select_row(self.currentIndex().row())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_sizes()

    def _update_sizes(self) -> None:
        px = get_theme().scale_px
        self.setIconSize(QSize(px(16), px(16)))
        for column, width in self.fixed_widths.items():
            self.setColumnWidth(column, px(width))
        metrics = QFontMetrics(get_theme().get_font("control"))
        for column, texts in self._longest_texts.items():
            widths = [
                metrics.horizontalAdvance(format_display_line(text)) + px(16) + 8
                for text in texts
                if text
            ]
            self.setColumnWidth(column, max([self.header().sectionSizeHint(column), *widths]))
        used_width = sum(
            self.columnWidth(index)
            for index in range(self.header().count())
            if index != self._stretch_column
        )
        spare_width = self.viewport().width() - used_width
        self.setColumnWidth(self._stretch_column, max(spare_width, px(MIN_COLUMN_WIDTH)))
        if self._max_visible_rows:
            row_count = min(self._table_model.rowCount(), self._max_visible_rows)
            is_scrollable = spare_width < px(MIN_COLUMN_WIDTH)
            bar_height = self.horizontalScrollBar().sizeHint().height() if is_scrollable else 0
            self.setFixedHeight(px(28) + 1 + row_count * px(32) + bar_height)


class _LazyTableModel(QStandardItemModel):
    """Formats a cell only when `data` is called for it.

    The view also iterates over every row, which the base class answers without calling into Python.
    """

    def __init__(
        self, titles: Sequence[str], numeric_columns: Collection[int], table: ReadOnlyTable
    ) -> None:
        super().__init__(table)
        self._numeric_columns = numeric_columns
        self.setHorizontalHeaderLabels(titles)
        for column in numeric_columns:
            self.horizontalHeaderItem(column).setTextAlignment(ALIGN_RIGHT)

    def set_rows(self, rows: list[Sequence[str]], tooltips: list[str], icons: list[QIcon]) -> None:
        self.setRowCount(0)
        self._rows, self._tooltips, self._icons = rows, tooltips, icons
        self.setRowCount(len(rows))

    def data(
        self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        row, column = index.row(), index.column()
        match role if index.isValid() else None:
            case Qt.ItemDataRole.DisplayRole:
                return format_display_line(self._rows[row][column])
            case Qt.ItemDataRole.TextAlignmentRole if column in self._numeric_columns:
                return ALIGN_RIGHT
            case Qt.ItemDataRole.ToolTipRole if self._tooltips:
                return format_tooltip(self._tooltips[row])
            case Qt.ItemDataRole.DecorationRole if self._icons and not column:
                return self._icons[row]
        return None


class _RowFocusDelegate(QStyledItemDelegate):
    """Draws the focus on the whole row. Qt would mark one cell, or use the style's gradient."""

    def __init__(self, table: ReadOnlyTable) -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        if index.column() in self._table.fixed_widths:
            option.textElideMode = Qt.TextElideMode.ElideRight
        if self._table.hasFocus() and option.state & QStyle.StateFlag.State_Selected:
            option.state |= QStyle.StateFlag.State_HasFocus
