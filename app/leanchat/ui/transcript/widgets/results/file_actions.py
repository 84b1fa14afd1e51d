"""Open, Save as and Show in folder, for a card and for the results pane."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.documents.formats import EXTRACTED_SUFFIXES, IMAGE_SUFFIXES
from leanchat.documents.result_file import ResultFile
from leanchat.engine.engine import Engine
from leanchat.engine.result_file_service import FileReference
from leanchat.ui.transcript.widgets.copy_and_save import save_to_file
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.containers import HBox
from leanchat.ui.widgets.dialogs import open_directory
from leanchat.ui.widgets.tasks import spawn_task

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")


class FileActions(QWidget):
    """Each action resolves the reference again, because the file may have been replaced."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._reference: FileReference | None = None
        self.open_button = Button(
            self.tr("Open"), "link", on_click=lambda: self._start_action(self._open_file)
        )
        self.save_button = IconButton(
            "download",
            self.tr("Save as…"),
            size=28,
            on_click=lambda: self._start_action(self._save_file),
        )
        self.directory_button = IconButton(
            "folder",
            self.tr("Show in folder"),
            size=28,
            on_click=lambda: self._start_action(self._show_directory),
        )
        HBox(self.open_button, self.save_button, self.directory_button, spacing=4, parent=self)

    def show_file(self, file: ResultFile, reference: FileReference) -> None:
        self._reference = reference
        self.open_button.setVisible(file.has_openable_suffix)
        self.directory_button.setVisible(file.path is not None)

    def open_in_browser(self) -> None:
        self._start_action(lambda reference: self._open_file(reference, in_browser=True))

    def _start_action(self, action: Callable[[FileReference], Coroutine[Any, Any, None]]) -> None:
        if self._reference:
            # The window owns the task, because a card is deleted when its row is recycled.
            spawn_task(action(self._reference), self.window())

    async def _open_file(self, reference: FileReference, *, in_browser: bool = False) -> None:
        template = self.tr("No application is set up to open {name}.")
        path = await self._engine.result_files.prepare_opening(reference, in_browser=in_browser)
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            raise LeanchatError(template.format(name=path.name))

    async def _save_file(self, reference: FileReference) -> None:
        window = self.window()
        file = await self._engine.result_files.resolve_file(reference)
        await save_to_file(window, file.name, await asyncio.to_thread(file.read_data))

    async def _show_directory(self, reference: FileReference) -> None:
        if path := (await self._engine.result_files.resolve_file(reference)).path:
            open_directory(find_browsable_directory(path))


def find_browsable_directory(path: Path) -> Path:
    """On macOS, opening a directory with a suffix such as `.app` would launch it."""
    return next(
        parent for parent in path.parents if not (sys.platform == "darwin" and parent.suffix)
    )


def get_file_icon(file: ResultFile) -> str:
    if file.suffix in IMAGE_SUFFIXES:
        return "image"
    if file.suffix in _TABLE_SUFFIXES:
        return "table"
    return "file-text" if file.suffix in (*EXTRACTED_SUFFIXES, ".md", ".txt") else "code"
