"""Writes blocks as a PDF with Qt's text engine, which shapes and embeds the system's fonts."""

import sys
from functools import cache
from html import escape
from typing import assert_never

from PySide6.QtCore import QBuffer, QMarginsF, QUrl
from PySide6.QtGui import QFont, QGuiApplication, QImage, QPageSize, QPdfWriter, QTextDocument

from leanchat.documents.writers.blocks import (
    Block,
    Code,
    Heading,
    Paragraph,
    Picture,
    Rule,
    Span,
    Table,
    join_spans,
)
from leanchat.documents.writers.cells import get_alignments

MAX_PICTURE_SIZE = (620, 850)
LIST_INDENT = 24
FONT_FAMILIES = ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans")

_STYLE_SHEET = """
p, pre, table { margin-top: 0; margin-bottom: 10px; }
p { line-height: 120%; }
ol, ul { margin-top: 0; margin-bottom: 7px; }
h1, h2, h3, h4, h5, h6 { margin-top: 16px; margin-bottom: 8px; }
pre { background-color: #F3F3F5; white-space: pre-wrap; font-size: 9pt; }
pre, code { font-family: Consolas, Menlo, 'DejaVu Sans Mono', monospace; }
table { border-collapse: collapse; }
td, th { padding: 5px 8px; border-bottom: 1px solid #C8CAD0; }
a { color: #2459D6; }
"""


def write_document(blocks: list[Block]) -> bytes:
    _create_application()
    file = QBuffer()
    file.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(file)
    writer.setResolution(96)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())  # `print_` adds margins of 2 cm, and page numbers.
    writer.setTitle(next((join_spans(b.spans) for b in blocks if isinstance(b, Heading)), ""))
    document = QTextDocument(defaultStyleSheet=_STYLE_SHEET, indentWidth=LIST_INDENT)
    document.setDefaultFont(QFont(FONT_FAMILIES, 10))
    document.setUseDesignMetrics(True)
    pictures = {
        f"picture:{index}": block
        for index, block in enumerate(blocks)
        if isinstance(block, Picture)
    }
    for name, picture in pictures.items():
        image = QImage.fromData(picture.data)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    document.setHtml("".join(map(_render_block, blocks, range(len(blocks)))))
    document.print_(writer)
    return bytes(file.data().data())


@cache
def _create_application() -> object:
    """Fonts need an application. On Windows, the offscreen platform finds none."""
    platform = "windows" if sys.platform == "win32" else "offscreen"
    return QGuiApplication.instance() or QGuiApplication(["leanchat", "-platform", platform])


def _render_block(block: Block, index: int) -> str:
    match block:
        case Heading(spans, level):
            return f"<h{level}>{_render_spans(spans)}</h{level}>"
        case Paragraph():
            return _render_paragraph(block)
        case Code():
            return f"<pre>{escape(block.text)}</pre>"
        case Table():
            return _render_table(block)
        case Picture():
            width, height = block.fit_size(*MAX_PICTURE_SIZE)
            image = f'<img src="picture:{index}" width="{width:.0f}" height="{height:.0f}">'
            return f'<p style="line-height: 100%">{image}</p>'
        case Rule():
            return "<hr>"
    assert_never(block)


def _render_paragraph(block: Paragraph) -> str:
    html, indent = _render_spans(block.spans), block.list_depth + block.is_quoted
    if block.is_quoted:
        html = f"<i>{html}</i>"
    if not block.marker:
        return f'<p style="-qt-block-indent: {indent}">{html}</p>'
    tag, start = ("ul", 1) if block.marker.number is None else ("ol", block.marker.number)
    return f'<{tag} start="{start}" style="-qt-list-indent: {indent}"><li>{html}</li></{tag}>'


def _render_table(table: Table) -> str:
    alignments = get_alignments(table)

    def render_row(row: list[list[Span]], tag: str) -> str:
        cells = (
            f'<{tag} align="{alignment}">{_render_spans(spans)}</{tag}>'
            for spans, alignment in zip(row, alignments, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(render_row(row, "td") for row in table.rows[1:])
    return f'<table width="100%"><thead>{render_row(table.rows[0], "th")}</thead>{body}</table>'


def _render_spans(spans: list[Span]) -> str:
    parts = []
    for span in spans:
        html = escape(span.text).replace("\n", "<br>")
        tags = {"b": span.is_bold, "i": span.is_italic, "s": span.is_struck, "code": span.is_code}
        for tag in filter(tags.get, tags):
            html = f"<{tag}>{html}</{tag}>"
        parts.append(f'<a href="{escape(span.url)}">{html}</a>' if span.url else html)
    return "".join(parts)
