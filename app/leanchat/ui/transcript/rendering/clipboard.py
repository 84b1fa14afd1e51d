"""Puts text on the clipboard together with its HTML."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QObject, QStringListModel
from PySide6.QtGui import QGuiApplication

from leanchat.ui.widgets.tasks import spawn_task

MAX_INLINE_CHARACTERS = 5000
"""Converting a longer text takes more than a frame, so it runs in a thread."""


def copy_rich_text(text: str, html: str) -> None:
    # WORKAROUND: a `QMimeData` constructed in Python crashes at exit if the platform's clipboard
    # outlives the interpreter. An item model constructs one in C++.
    model = QStringListModel([""])
    mime_data = model.mimeData([model.index(0)])
    mime_data.clear()
    mime_data.setText(text)
    mime_data.setHtml(html)
    QGuiApplication.clipboard().setMimeData(mime_data)


def copy_markdown(markdown: str, owner: QObject) -> None:
    """A plain text field receives `markdown`, and a word processor its formatting."""
    from leanchat.documents.markdown.clipboard_formats import render_rich_text

    _copy_converted(markdown, lambda text: (text, render_rich_text(text)), owner)


def copy_table(markdown: str, owner: QObject) -> None:
    from leanchat.documents.markdown.clipboard_formats import convert_table_for_clipboard

    _copy_converted(markdown, convert_table_for_clipboard, owner)


def _copy_converted(
    markdown: str, convert: Callable[[str], tuple[str, str]], owner: QObject
) -> None:
    async def convert_and_copy() -> None:
        copy_rich_text(*await asyncio.to_thread(convert, markdown))

    if len(markdown) <= MAX_INLINE_CHARACTERS:
        copy_rich_text(*convert(markdown))
    else:
        spawn_task(convert_and_copy(), owner)
