"""Markdown tables."""

import asyncio
import re
import unicodedata
from functools import lru_cache

from PySide6.QtGui import QFontMetrics

from leanchat.documents.markdown.table_rules import split_table_row
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import TableContent
from leanchat.ui.transcript.rendering.clipboard import copy_table
from leanchat.ui.transcript.widgets.copy_and_save import CopyButton, save_to_file
from leanchat.ui.transcript.widgets.horizontal_scroll import (
    layout_scrollable_text,
    link_horizontal_scrolling,
)
from leanchat.ui.transcript.widgets.prose import MarkdownWidget
from leanchat.ui.widgets.buttons import IconButton
from leanchat.ui.widgets.tasks import spawn_task

BUTTON_SIZE = 28
CELL_PADDING = 24
MIN_COLUMN_WIDTH = 64
MIN_WRAPPED_COLUMN_WIDTH = 140
MAX_FORMULA_WIDTH = 400

_INLINE_MARKUP = re.compile(r"\]\([^)]*\)|[*\[]")


class TableWidget(MarkdownWidget[TableContent]):
    """Shows one chunk. All chunks take their column widths from the first, so that they align.

    The buttons beside the header copy and save the whole table.
    """

    def __init__(self) -> None:
        super().__init__()
        self._natural_widths: tuple[int, ...] = ()
        self.copy_button = CopyButton(
            self.tr("Copy table"), self._get_markdown, self, lambda text: copy_table(text, self)
        )
        self.save_button = IconButton(
            "download",
            self.tr("Save as CSV…"),
            size=BUTTON_SIZE,
            on_click=lambda: spawn_task(self._save_csv(self._get_markdown()), self),
            parent=self,
        )
        link_horizontal_scrolling(self, self.text_view)

    def bind_content(self, is_new_row: bool) -> None:
        table, theme = self.content, get_theme()
        markdown = table.header + table.text
        html = self.render_html(markdown, table.link_definitions, theme.scale_px(MAX_FORMULA_WIDTH))
        html = re.sub(r'(<t[dh]) style="text-align:(\w+)"', r'\1 align="\2"', html)
        if not table.is_first:
            html = re.sub(r"(?s)<thead>.*?</thead>", "", html)
        self._natural_widths = _measure_columns(table.header, table.chunks[0], theme.zoom_percent)
        alignment = "left"
        if _is_right_to_left(table.header):
            self._natural_widths = self._natural_widths[::-1]
            alignment = "right"
            html = _reverse_columns(html)
        # By default, each cell is aligned by the direction of its own text.
        self.show_html(re.sub(r"<(t[dh])>", rf'<\1 align="{alignment}">', html))
        self.copy_button.setVisible(table.is_first)
        self.save_button.setVisible(table.is_first)
        if is_new_row:
            self.text_view.horizontalScrollBar().setValue(0)

    def update_layout(self, width: int) -> int:
        px = get_theme().scale_px
        self.copy_button.move(width - px(BUTTON_SIZE), px(4))
        self.save_button.move(width - px(2 * BUTTON_SIZE), px(4))
        width -= px(2 * BUTTON_SIZE + 4)
        min_width = px(MIN_WRAPPED_COLUMN_WIDTH)
        column_widths = compute_column_widths(self._natural_widths, width - 2, min_width)
        self.text_view.set_column_widths(column_widths)
        layout_scrollable_text(self, self.text_view, width, sum(column_widths) + 2)
        return self.text_view.height()

    def _get_markdown(self) -> str:
        table = self.content
        return "\n".join([table.header + "".join(table.chunks), table.link_definitions])

    async def _save_csv(self, markdown: str) -> None:
        from leanchat.documents.markdown.clipboard_formats import convert_table_to_csv

        data = await asyncio.to_thread(convert_table_to_csv, markdown)
        await save_to_file(self, "table.csv", data)


def compute_column_widths(
    natural_widths: tuple[int, ...], available_width: int, min_wrapped_width: int
) -> list[int]:
    """Scale the columns to `available_width`. Wide columns shrink, down to `min_wrapped_width`."""
    natural_total = sum(natural_widths)
    if natural_total <= available_width:
        return [width * available_width // natural_total for width in natural_widths]
    min_widths = [min(width, min_wrapped_width) for width in natural_widths]
    min_total = sum(min_widths)
    if min_total >= available_width:
        return min_widths
    fraction = (available_width - min_total) / (natural_total - min_total)
    return [
        min_width + int((width - min_width) * fraction)
        for min_width, width in zip(min_widths, natural_widths, strict=True)
    ]


@lru_cache(maxsize=32)
def _measure_columns(header: str, body: str, zoom_percent: int) -> tuple[int, ...]:
    """Return each column's width without wrapping. `zoom_percent` is only a cache key."""
    px, metrics = get_theme().scale_px, QFontMetrics(get_theme().get_font("message"))
    rows = [split_table_row(line) for line in [header.partition("\n")[0], *body.split("\n")]]
    widths = []
    for column in range(len(rows[0])):
        cells = (_INLINE_MARKUP.sub("", row[column].strip()) for row in rows if column < len(row))
        # The factor allows for bold text and inline code, which are wider than the measured font.
        text_width = max(metrics.horizontalAdvance(cell[:120]) for cell in cells) * 1.08
        widths.append(max(round(text_width) + px(CELL_PADDING), px(MIN_COLUMN_WIDTH)))
    return tuple(widths)


def _is_right_to_left(text: str) -> bool:
    """Return the direction of the first character of `text` that has a strong direction."""
    bidi_classes = map(unicodedata.bidirectional, text)
    return next((name for name in bidi_classes if name in ("L", "R", "AL")), "L") != "L"


def _reverse_columns(html: str) -> str:
    """Needed for right-to-left tables, because Qt always lays out columns from the left."""
    return re.sub(
        r"(?s)(?<=<tr>).*?(?=</tr>)",
        lambda row: "".join(reversed(re.findall(r"(?s)<t[dh].*?</t[dh]>", row[0]))),
        html,
    )
