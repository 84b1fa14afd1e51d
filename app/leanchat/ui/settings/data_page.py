"""The data page: import, export and backups."""

import threading
from pathlib import Path

from shiboken6 import isValid

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString, join_translatable
from leanchat.core.store_errors import BackupFile, format_chat_names
from leanchat.engine.engine import Engine
from leanchat.ui.settings.page import SettingsPage
from leanchat.ui.shared.backup_erasure import erase_from_backups
from leanchat.ui.shared.field_editors import ChoiceEditor
from leanchat.ui.shared.form_rows import FormRow, ProgressIndicator, RowGroup, disable_while_running
from leanchat.ui.shared.formatting import format_file_size, format_timestamp
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.dialogs import (
    ask_confirmation,
    choose_directory,
    choose_file,
    choose_save_path,
    open_directory,
)
from leanchat.ui.widgets.labels import MessageLabel
from leanchat.ui.widgets.tasks import spawn_task
from leanchat.ui.widgets.toast import show_toast


class DataPage(SettingsPage):
    """Imports and exports chats, and lists the backups."""

    REFRESH_TOPICS = ("chats",)

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.import_row = ImportRow(engine)
        formats = {"json": "JSON", "md": "Markdown", "html": "HTML"}
        self.format_choice = ChoiceEditor(formats, self.tr("Format of the export"))
        self.export_button = Button(
            self.tr("Export…"), on_click=self.create_handler(self._export_chats)
        )
        self.export_row = FormRow(
            self.tr("Export all chats"),
            self.tr("A zip with a file for each chat. JSON holds everything, and imports again."),
            self.format_choice,
            self.export_button,
        )
        self.export_progress = ProgressIndicator(self.tr("Export"))
        self.export_row.body_layout.addWidget(self.export_progress)
        self.add_section(self.tr("History"), RowGroup(self.import_row, self.export_row))
        self.backup_list = RowGroup(empty_text=self.tr("No backup yet."))
        self.backup_button = Button(
            self.tr("Back up now"), on_click=self.create_handler(self._create_backup)
        )
        self.erase_button = Button(
            self.tr("Erase…"), on_click=self.create_handler(self._erase_deleted_chats)
        )
        erase_row = FormRow(
            self.tr("Erase deleted chats from the backups"),
            self.tr("A deleted chat otherwise stays in them for three more days of use."),
            self.erase_button,
        )
        self.add_section(
            self.tr("Backups"),
            self.backup_list,
            RowGroup(erase_row),
            note=self.tr(
                "One is made each day. The latest three are kept, and any with a chat's only copy."
            ),
            actions=(self.backup_button,),
        )
        show_button = Button(
            self.tr("Show folder"), on_click=lambda: open_directory(engine.directories.data)
        )
        self._database_row = FormRow(self.tr("Database"), "", show_button)
        self.content_layout.addWidget(RowGroup(self._database_row))

    async def load_content(self) -> None:
        backups = await self.engine.maintenance.list_backups()
        size_bytes = await self.engine.maintenance.get_store_size_bytes()
        self.backup_list.sync_rows(backups, lambda backup: BackupRow(self.engine, backup))
        self._database_row.note_label.set_message(
            f"{self.engine.directories.database_file} · {format_file_size(size_bytes)}"
        )

    async def _export_chats(self) -> None:
        export_format = self.format_choice.get_value()
        name = f"leanchat-{export_format}.zip"
        if not (path := await choose_save_path(self, self.tr("Export all chats"), name, "*.zip")):
            return
        self.export_progress.show_progress(0, 0, self.tr("Writing {name}…").format(name=path.name))
        with disable_while_running(self.export_button, self.export_progress):
            damaged_chats = await self.engine.chats.export_chats(None, export_format, path)
        skipped_message = TranslatableString(
            "Skipped as damaged: {chats}.", chats=format_chat_names(damaged_chats)
        )
        self.export_row.error_label.set_message(skipped_message if damaged_chats else "")
        message = self.tr("Exported to {name}.").format(name=path.name)
        show_toast(self, message, self.tr("Show folder"), lambda: open_directory(path.parent))

    async def _erase_deleted_chats(self) -> None:
        with disable_while_running(self.erase_button):
            await erase_from_backups(self.engine, self)

    async def _create_backup(self) -> None:
        with disable_while_running(self.backup_button):
            await self.engine.maintenance.create_backup()


class BackupRow(FormRow):
    """A backup file, with a button that restores its missing chats and messages."""

    def __init__(self, engine: Engine, backup: BackupFile) -> None:
        self.restore_button = Button(on_click=lambda: spawn_task(self._restore_backup(), self))
        details = f"{backup.path.name} · {format_file_size(backup.size_bytes)}"
        super().__init__(
            format_timestamp(backup.created_at), details, self.restore_button, icon="archive"
        )
        self._engine = engine
        self._backup = backup
        self.restore_button.setText(self.tr("Restore…"))
        self.progress = ProgressIndicator(self.tr("Restore"))
        self.result_label = MessageLabel(role="secondary")
        self.body_layout.addWidget(self.progress)
        self.body_layout.addWidget(self.result_label)

    async def _restore_backup(self) -> None:
        title = self.tr("Restore from this backup?")
        text = self.tr(
            "Chats and messages of {time} that are now deleted, missing or damaged come back. "
            "Nothing newer is changed."
        ).format(time=format_timestamp(self._backup.created_at))
        if not await ask_confirmation(self, title, text, self.tr("Restore")):
            return
        self.result_label.set_message("")
        self.progress.show_progress(0, 0, "")
        with disable_while_running(self.restore_button, self.progress):
            report = await self._engine.chats.import_chats(self._backup.path)
        if restored_count := report.chat_count + report.updated_count:
            self.result_label.set_message(self.tr("Restored %Ln chat(s).", "", restored_count))
        elif not report.damaged_chats:
            self.result_label.set_message(self.tr("All of its chats are here already."))
        names = format_chat_names(report.damaged_chats)
        self.error_label.set_message(
            names and TranslatableString("Skipped as damaged: {chats}.", chats=names)
        )


class ImportRow(FormRow):
    """Imports a file or a directory, with progress and cancellation."""

    def __init__(self, engine: Engine) -> None:
        self.file_button = Button(on_click=lambda: spawn_task(self._choose_file(), self))
        self.directory_button = Button(on_click=lambda: spawn_task(self._choose_directory(), self))
        self.cancel_button = Button(on_click=self._cancel_import)
        super().__init__("", "", self.directory_button, self.file_button, self.cancel_button)
        self._engine = engine
        self._cancel_event = threading.Event()
        self.title_label.set_message(self.tr("Import chats"))
        self.note_label.set_message(
            self.tr(
                "From a ChatGPT, Claude or Leanchat export, or a backup. Nothing is added twice."
            )
        )
        self.file_button.setText(self.tr("Zip or file…"))
        self.directory_button.setText(self.tr("Folder…"))
        self.cancel_button.setText(self.tr("Cancel"))
        self.cancel_button.hide()
        self.progress = ProgressIndicator(self.tr("Import"))
        self.result_label = MessageLabel()
        self.body_layout.addWidget(self.progress)
        self.body_layout.addWidget(self.result_label)

    async def import_path(self, path: Path) -> None:
        self._cancel_event = threading.Event()
        self._set_running(True)
        self.result_label.set_message("")
        self.progress.show_progress(0, 0, self.tr("Reading {name}…").format(name=path.name))
        try:
            report = await self._engine.chats.import_chats(
                path, self._show_progress, self._cancel_event
            )
            message, role = join_translatable("\n", report.format_lines()), "secondary"
        except LeanchatError as error:
            message = join_translatable("\n", filter(None, (error.message, error.details)))
            role = "error"
        finally:
            if isValid(self):
                self._set_running(False)
        self.result_label.set_message(message, role)
        if not self.isVisible():
            show_toast(self, message)

    def _show_progress(self, fraction: float, chat_count: int) -> None:
        if isValid(self) and not self.cancel_button.isHidden():
            message = self.tr("Chats so far: {count:,}").format(count=chat_count)
            self.progress.show_progress(
                round(fraction * ProgressIndicator.STEP_COUNT),
                ProgressIndicator.STEP_COUNT,
                message,
            )

    def _set_running(self, is_running: bool) -> None:
        self.file_button.setVisible(not is_running)
        self.directory_button.setVisible(not is_running)
        self.cancel_button.setVisible(is_running)
        self.cancel_button.setEnabled(True)
        self.progress.setVisible(is_running)

    def _cancel_import(self) -> None:
        self._cancel_event.set()
        self.cancel_button.setEnabled(False)

    async def _choose_file(self) -> None:
        patterns = self.tr("Exports and backups (*.zip *.json *.db);;All files (*)")
        if path := await choose_file(self, self.tr("Import chats"), patterns):
            await self.import_path(path)

    async def _choose_directory(self) -> None:
        if path := await choose_directory(self, self.tr("Import chats")):
            await self.import_path(path)
