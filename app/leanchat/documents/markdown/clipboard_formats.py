"""Converts Markdown to what word processors and spreadsheets paste or open."""

import csv
import io
import re
from html import escape, unescape

from leanchat.documents.markdown.parser import render_html
from leanchat.documents.writers.blocks import Table, join_spans, parse_blocks
from leanchat.documents.writers.cells import escape_csv_formulas, escape_formula

_TABLE_TAG = '<table border="1" cellspacing="0" cellpadding="4" style="border-collapse:collapse">'
_CELL = re.compile(r'(?s)<(t[dh])(?: style="([^"]*)")?>(.*?)</\1>')
_CELL_LINE_BREAK = '<br style="mso-data-placement:same-cell">'
"""Excel would start a new row at a plain `<br>`."""


def render_rich_text(markdown: str) -> str:
    """Return HTML without colors or fonts, so that it takes the style of where it is pasted."""
    return complete_html(render_html(markdown))


def complete_html(html: str) -> str:
    """Declare the encoding, give tables borders, and mark each cell like a formula as text."""
    return '<meta charset="utf-8">' + _CELL.sub(_mark_as_text, html.replace("<table>", _TABLE_TAG))


def parse_table_cells(markdown: str) -> list[list[str]]:
    """Return the plain text of each cell of a Markdown table, including its header."""
    tables = (block for block in parse_blocks(markdown) if isinstance(block, Table))
    return [[join_spans(cell).strip() for cell in row] for table in tables for row in table.rows]


def convert_table_to_csv(markdown: str) -> bytes:
    """The byte order mark makes Excel read the file as UTF-8."""
    text = _format_delimited(parse_table_cells(markdown), ",", "\r\n")
    return escape_csv_formulas(text).encode("utf-8-sig")


def convert_table_for_clipboard(markdown: str) -> tuple[str, str]:
    """Return the table as tab-separated text, and as HTML."""
    rows = [list(map(escape_formula, row)) for row in parse_table_cells(markdown)]
    html_rows = (_format_html_row(row, "td" if index else "th") for index, row in enumerate(rows))
    html = complete_html(f"<table>{''.join(html_rows)}</table>")
    return _format_delimited(rows, "\t", "\n").removesuffix("\n"), html


def _format_delimited(rows: list[list[str]], delimiter: str, line_ending: str) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=line_ending).writerows(rows)
    return buffer.getvalue()


def _format_html_row(row: list[str], tag: str) -> str:
    cells = (escape(cell).replace("\n", _CELL_LINE_BREAK) for cell in row)
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _mark_as_text(cell: re.Match[str]) -> str:
    """Use the text formats of Excel and LibreOffice. An apostrophe would show in a document."""
    tag, style, content = cell.groups("")
    text = unescape(re.sub("<[^>]*>", "", content)).strip()
    if escape_formula(text) == text and not re.fullmatch("0[0-9]+", text):
        return cell[0]
    return f"""<{tag} style="mso-number-format:'\\@';{style}" sdnum="0;0;@">{content}</{tag}>"""
