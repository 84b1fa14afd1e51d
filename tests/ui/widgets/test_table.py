from PySide6.QtCore import Qt

from leanchat.ui.widgets import table as table_module
from leanchat.ui.widgets.table import ReadOnlyTable


async def test_long_table_formats_only_visible_cells(monkeypatch):
    formatted_texts = set()
    monkeypatch.setattr(
        table_module, "format_display_line", lambda text: formatted_texts.add(text) or text
    )
    table = ReadOnlyTable("Rows", "Name", "Count")
    table.set_rows((f"row {index}", "1") for index in range(10_000))
    table.show()
    table.select_row(9_999)
    table.grab()
    assert "row 9999" in formatted_texts
    assert len(formatted_texts) < 300


async def test_set_rows_keeps_selection_and_updates_tooltips():
    table = ReadOnlyTable("Rows", "Name", "Count")
    table.set_rows([("a", "1"), ("b", "2")])
    table.select_row(1)
    table.set_rows([("c", "3"), ("d\ne", "4")], ["", "<b>"])
    assert table.currentIndex().data() == "d e"
    assert "&lt;b&gt;" in table.currentIndex().data(Qt.ItemDataRole.ToolTipRole)


async def test_column_width_fits_text_in_the_last_row():
    table = ReadOnlyTable("Rows", "Name", "")
    table.set_rows([*[("row", "")] * 1000, ("last", "server clears")])
    table.show()
    assert table.columnWidth(1) >= table.sizeHintForIndex(table.model().index(1000, 1)).width()
