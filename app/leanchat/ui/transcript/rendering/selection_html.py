"""Converts selected text back to semantic HTML. Qt's own export has the theme's colors."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

from PySide6.QtGui import QFont, QTextBlock, QTextCharFormat, QTextCursor, QTextListFormat

from leanchat.documents.markdown.parser import is_safe_link
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.rendering.text_decorations import INLINE_CODE_PADDING, iter_blocks
from leanchat.ui.transcript.rendering.text_view import RowTextView, TextSpan

_Container = tuple[str, str]
"""The opening and closing tags around consecutive blocks."""
_TABLE: _Container = ("<table>", "</table>")


def format_selection_html(view: RowTextView, span: TextSpan) -> str:
    start, end = span
    blocks = [
        block
        for block in iter_blocks(view.document())
        if start < block.position() + block.length() and block.position() <= end
    ]
    html = []
    for container, group in groupby(blocks, _get_container):
        if container == _TABLE:
            content = "".join(_format_table_rows(view, group, span))
        else:
            tag = "li" if any(container) else "p"
            texts = filter(None, (_format_block(view, block, span) for block in group))
            content = "".join(f"<{tag}>{text}</{tag}>" for text in texts)
        html.append(content and content.join(container))
    return "".join(html)


def _get_container(block: QTextBlock) -> _Container:
    if QTextCursor(block).currentTable():
        return _TABLE
    if not (text_list := block.textList()):
        return "", ""
    list_format = text_list.format()
    if list_format.style() == QTextListFormat.Style.ListDecimal:
        opening, closing = f'<ol start="{list_format.start()}">', "</ol>"
    else:
        opening, closing = "<ul>", "</ul>"
    depth = list_format.indent() - 1
    return "<ul>" * depth + opening, closing + "</ul>" * depth


def _format_table_rows(
    view: RowTextView, blocks: Iterable[QTextBlock], span: TextSpan
) -> Iterator[str]:
    def get_row_index(block: QTextBlock) -> int:
        return QTextCursor(block).currentTable().cellAt(block.position()).row()

    for _, row in groupby(blocks, get_row_index):
        cells = (f"<td>{_format_block(view, block, span)}</td>" for block in row)
        yield f"<tr>{''.join(cells)}</tr>"


def _format_block(view: RowTextView, block: QTextBlock, span: TextSpan) -> str:
    return "".join(
        _format_fragment(text.replace(INLINE_CODE_PADDING, ""), char_format)
        for text, char_format in view.iterate_selected_fragments(block, span)
    )


def _format_fragment(text: str, char_format: QTextCharFormat) -> str:
    html = escape(text).replace("\N{LINE SEPARATOR}", "<br>")
    for tag, is_applied in (
        ("code", char_format.font().family() == get_theme().get_font("code").family()),
        ("b", char_format.fontWeight() >= QFont.Weight.DemiBold),
        ("i", char_format.fontItalic()),
        ("s", char_format.fontStrikeOut()),
    ):
        html = f"<{tag}>{html}</{tag}>" if html and is_applied else html
    url = char_format.anchorHref()
    return f'<a href="{escape(url)}">{html}</a>' if is_safe_link(url) else html
