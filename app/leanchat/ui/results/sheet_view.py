"""Shows the first rows of a table file, one sheet at a time."""

import re
from collections.abc import Sequence

from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QComboBox, QWidget

from leanchat.documents.previews import MAX_COLUMN_COUNT, MAX_ROW_COUNT, SheetPreview
from leanchat.ui.base.theme import get_theme
from leanchat.ui.widgets.containers import HBox, VBox
from leanchat.ui.widgets.labels import ElidedLabel, format_display_line
from leanchat.ui.widgets.table import ReadOnlyTable

SAMPLE_ROW_COUNT = 100
MAX_COLUMN_WIDTH = 320
CELL_PADDING = 28

_NUMBER = re.compile(r"[^\w]{0,3}\d[\d.,\s]*[^\w]{0,3}")


class SheetView(QWidget):
    """The table is replaced for each sheet, because its columns are fixed at construction."""

    def __init__(self) -> None:
        super().__init__()
        self._sheets: Sequence[SheetPreview] = ()
        self.table: ReadOnlyTable | None = None
        self.sheet_picker = QComboBox()
        self.sheet_picker.setAccessibleName(self.tr("Sheet"))
        self.sheet_picker.activated.connect(self._show_sheet)
        self.size_label = ElidedLabel(role="meta")
        self._table_layout = VBox()
        footer = HBox(self.size_label, self.sheet_picker, expanding=self.size_label)
        VBox(self._table_layout, footer, margins=(16, 8), expanding=self._table_layout, parent=self)

    def show_sheets(self, sheets: Sequence[SheetPreview], *, keeps_position: bool) -> None:
        index = self.sheet_picker.currentIndex() if keeps_position else 0
        offset = self.table.verticalScrollBar().value() if self.table and keeps_position else 0
        self._sheets = sheets
        self.sheet_picker.clear()
        self.sheet_picker.addItems([format_display_line(sheet.name) for sheet in sheets])
        self.sheet_picker.setCurrentIndex(index if 0 <= index < len(sheets) else 0)
        self.sheet_picker.setVisible(len(sheets) > 1)
        self._show_sheet(self.sheet_picker.currentIndex(), offset)

    def _show_sheet(self, index: int, scroll_offset: int = 0) -> None:
        sheet = self._sheets[index]
        header, *rows = sheet.rows
        columns = list(zip(*rows[:SAMPLE_ROW_COUNT], strict=True))
        # An empty last column takes the spare width.
        self.table = table = ReadOnlyTable(
            self.tr("Preview"),
            *map(format_display_line, header),
            "",
            stretch_column=len(header),
            fixed_widths=dict(enumerate(map(_measure_column, zip(*sheet.rows, strict=True)))),
            numeric_columns=[column for column, cells in enumerate(columns) if _are_numbers(cells)],
            max_visible_rows=0,
        )
        self._table_layout.clear_items()
        self._table_layout.addWidget(table)
        table.ensurePolished()  # The row height is measured only once.
        table.set_rows([*row, ""] for row in rows)
        table.verticalScrollBar().setMaximum(scroll_offset)  # Its range is computed later.
        table.verticalScrollBar().setValue(scroll_offset)
        self.setFocusProxy(table)
        if sheet.is_truncated:
            template = self.tr("At most {rows} rows and {columns} columns are shown.")
            text = template.format(rows=f"{MAX_ROW_COUNT:,}", columns=MAX_COLUMN_COUNT)
        else:
            text = self.tr("Rows: {count}").format(count=f"{len(rows):,}")
        self.size_label.setText(text)


def _measure_column(cells: Sequence[str]) -> int:
    """Return the width at 100% zoom. Measuring more than two cells would stall a wide table."""
    theme = get_theme()
    metrics = QFontMetrics(theme.get_font("control"))
    width = max(map(metrics.horizontalAdvance, (cells[0], max(cells, key=len))))
    return min(width * 100 // theme.zoom_percent + CELL_PADDING, MAX_COLUMN_WIDTH)


def _are_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > sum(map(bool, cells))
