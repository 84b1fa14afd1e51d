"""The results pane."""

import asyncio

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from leanchat.core.errors import LeanchatError
from leanchat.documents.result_file import BROWSER_SUFFIXES, ResultFile
from leanchat.engine.result_file_service import FileReference
from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme, subscribe_to_theme
from leanchat.ui.results.document_view import DocumentView, build_preview_rows
from leanchat.ui.results.sheet_view import SheetView
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.widgets.results.file_actions import FileActions, get_file_icon
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.containers import Card, HBox, Separator, VBox
from leanchat.ui.widgets.labels import ElidedLabel, IconLabel, Label, format_tooltip
from leanchat.ui.widgets.tasks import LatestTask

HEADER_HEIGHT = 44
POLL_INTERVAL_S = 1.0
"""Polling also notices an editor's atomic replacement, and changes on a network drive."""


class ResultsPane(Card):
    """Previews one file, and reloads it when it changes while the pane is visible."""

    closed = Signal()

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__("canvas")
        self._service = model.engine.result_files
        self._watch_task = LatestTask(self)
        self.setAccessibleName(self.tr("Preview"))

        self._icon = IconLabel("file", "text")
        self.title_label = ElidedLabel(role="strong", mode=Qt.TextElideMode.ElideMiddle)
        self.file_actions = FileActions(model.engine)
        self.close_button = IconButton(
            "close", self.tr("Close"), size=28, on_click=self.closed.emit
        )
        self._header = QWidget()
        HBox(
            self._icon,
            self.title_label,
            HBox(self.file_actions, self.close_button, spacing=4),
            margins=(16, 0, 8, 0),
            expanding=self.title_label,
            parent=self._header,
        )

        self.notice_label = ElidedLabel(role="meta")
        self.browser_button = Button(
            self.tr("Open in browser"), "link", on_click=self.file_actions.open_in_browser
        )
        self._banner = Card("banner")
        HBox(
            self.notice_label,
            self.browser_button,
            margins=(16, 6, 8, 6),
            expanding=self.notice_label,
            parent=self._banner,
        )

        self.status_label = Label(role="secondary", wrap=True)
        self.status_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.status_label.setMargin(24)
        self.document_view = DocumentView(model)
        self.sheet_view = SheetView()
        self._pages = QStackedLayout()
        for page in (self.status_label, self.document_view, self.sheet_view):
            self._pages.addWidget(page)
        column = VBox(
            self._header, Separator(), self._banner, self._pages, spacing=0, expanding=self._pages
        )
        HBox(Separator(vertical=True), column, spacing=0, expanding=column, parent=self)
        subscribe_to_theme(self._apply_theme)

    def show_file(self, file: ResultFile, reference: FileReference) -> None:
        self._show_header(file, reference)
        self._show_status(self.tr("Loading…"))
        self._watch_task.start_task(self._watch_file(file, reference))

    def clear_file(self) -> None:
        """Stop watching the file, and release its content."""
        self._watch_task.cancel_task()
        self.document_view.show_rows([], keeps_position=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            self.document_view.row_list.keyPressEvent(event)

    async def _watch_file(self, file: ResultFile, reference: FileReference) -> None:
        """An earlier turn's stored file stays on screen until the chat stores another version."""
        reference = reference._replace(position=None)
        latest_file = file if file.path else await self._poll_file(reference)
        await self._load_preview(file, keeps_position=False)
        while True:
            await asyncio.sleep(POLL_INTERVAL_S)
            if self.isVisible():
                previous_file, latest_file = latest_file, await self._poll_file(reference)
                if latest_file and latest_file != previous_file:
                    self._show_header(latest_file, reference)
                    await self._load_preview(latest_file, keeps_position=True)

    async def _poll_file(self, reference: FileReference) -> ResultFile | None:
        try:
            return await self._service.resolve_file(reference)
        except LeanchatError as error:
            self._show_status(error.message)
            return None

    async def _load_preview(self, file: ResultFile, *, keeps_position: bool) -> None:
        try:
            preview = await self._service.create_preview(file)
        except LeanchatError as error:
            self._show_status(error.message)
            return
        rows = await asyncio.to_thread(build_preview_rows, preview, file)
        if not (rows or preview.sheets):
            self._show_status(self.tr("This file is empty."))
            return
        is_web_page = file.suffix in BROWSER_SUFFIXES
        notices = [self.tr("Shown as source. A browser runs its scripts.")] if is_web_page else []
        notice = " ".join([*notices, *map(translate_text, preview.notices)])
        self.notice_label.setText(notice)
        self.notice_label.setToolTip(format_tooltip(notice))
        self.browser_button.setVisible(is_web_page)
        self._banner.setVisible(bool(notice))
        self._pages.setCurrentWidget(self.sheet_view if preview.sheets else self.document_view)
        self.document_view.show_rows(rows, keeps_position=keeps_position)
        if preview.sheets:
            self.sheet_view.show_sheets(preview.sheets, keeps_position=keeps_position)

    def _show_header(self, file: ResultFile, reference: FileReference) -> None:
        self._icon.set_icon(get_file_icon(file), "text")
        self.title_label.setText(file.name)
        self.title_label.setToolTip(format_tooltip(str(file.path or file.name)))
        self.file_actions.show_file(file, reference)

    def _show_status(self, text: str) -> None:
        self.status_label.setText(text)
        self._banner.hide()
        self._pages.setCurrentWidget(self.status_label)

    def _apply_theme(self) -> None:
        self._header.setFixedHeight(get_theme().scale_px(HEADER_HEIGHT) - 1)
