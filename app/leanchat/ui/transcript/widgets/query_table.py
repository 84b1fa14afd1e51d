"""The rows of a `run_sql` result, as a table inside its step."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QTextCharFormat, QTextCursor, QTextTable, QTextTableFormat
from PySide6.QtWidgets import QTextEdit, QWidget

from leanchat.core.text import format_single_line
from leanchat.tools.tables.query_results import ShownRows
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.widgets.excerpt_view import EXCERPT_PADDING, MAX_EXCERPT_HEIGHT

MAX_CELL_COUNT = 1000
"""More cells take too long to lay out. **Open** shows the whole result."""
MAX_COLUMN_COUNT = 50
MAX_CELL_CHARACTERS = 60


class QueryTableView(QTextEdit):
    """Cells are inserted as plain text, and never wrap: a wide table scrolls."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self._cache_key: object = None
        self.setProperty("role", "bare")
        name = self.tr("Result")
        for widget in (self, self.verticalScrollBar(), self.horizontalScrollBar()):
            widget.setAccessibleName(name)
        self.setFrameShape(QTextEdit.Shape.NoFrame)
        self.setLineWrapMode(QTextEdit.LineWrapMode.NoWrap)

    def show_rows(self, shown: ShownRows) -> None:
        theme = get_theme()
        cache_key = (shown, theme.is_dark, theme.zoom_percent)
        if cache_key == self._cache_key:
            return
        self._cache_key = cache_key
        self.setFont(theme.get_font("control"))
        self.document().clear()
        self.document().setDocumentMargin(theme.scale_px(EXCERPT_PADDING) / 2)
        column_count = min(len(shown.is_numeric), MAX_COLUMN_COUNT)
        rows = shown.rows[: MAX_CELL_COUNT // column_count]
        if len(rows) < len(shown.rows):
            rows = [*rows, ["…"]]
        table_format = QTextTableFormat()
        table_format.setBorder(0)
        table_format.setCellSpacing(0)
        table_format.setBorderCollapse(True)
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        table = cursor.insertTable(len(rows), column_count, table_format)
        for row_index, row in enumerate(rows):
            _fill_row(table, row_index, row, shown.is_numeric)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def resize_to_content(self, width: int) -> int:
        size = self.document().size()
        bar_height = self.horizontalScrollBar().sizeHint().height() if size.width() > width else 0
        height = round(size.height()) + bar_height + 1
        self.resize(width, min(height, get_theme().scale_px(MAX_EXCERPT_HEIGHT)))
        return self.height()


def _fill_row(
    table: QTextTable, row_index: int, row: Sequence[str], is_numeric: Sequence[bool]
) -> None:
    px, colors = get_theme().scale_px, get_theme().colors
    text_format = QTextCharFormat()
    if row_index == 0:
        text_format.setFontWeight(QFont.Weight.DemiBold)
    for column in range(table.columns()):
        cell = table.cellAt(row_index, column)
        cell_format = cell.format().toTableCellFormat()
        cell_format.setPadding(px(4))
        cell_format.setLeftPadding(px(16) if column else px(EXCERPT_PADDING) / 2)
        if row_index == 0:
            cell_format.setBottomBorder(1)
            cell_format.setBottomBorderBrush(colors.hairline)
            cell_format.setBottomBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
        cell.setFormat(cell_format)
        cursor = cell.firstCursorPosition()
        block_format = cursor.blockFormat()
        if is_numeric[column]:
            block_format.setAlignment(Qt.AlignmentFlag.AlignRight)
        cursor.setBlockFormat(block_format)
        text = row[column] if column < len(row) else ""
        cursor.insertText(format_single_line(text, MAX_CELL_CHARACTERS), text_format)
