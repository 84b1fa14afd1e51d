"""Downloads and registers built-in models, for the settings and for onboarding."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import Signal
from shiboken6 import isValid

from leanchat.core.errors import LeanchatError
from leanchat.engine.engine import Engine
from leanchat.providers.local import LocalModel
from leanchat.providers.options import ConnectionOptions
from leanchat.ui.shared.connection_form import generate_connection_name
from leanchat.ui.shared.form_rows import FormRow, ProgressIndicator
from leanchat.ui.shared.formatting import format_file_size, join_fields
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.dialogs import ask_confirmation
from leanchat.ui.widgets.tasks import LatestTask, spawn_task

CONNECTION_NAME = "built-in"


def get_builtin_connection_name(engine: Engine) -> str:
    """Return the name of the built-in connection, or the name to create it with."""
    connections = engine.settings.value.connections
    names = (name for name, options in connections.items() if options.builtin)
    return next(names, None) or generate_connection_name(engine, CONNECTION_NAME)


async def register_builtin_model(engine: Engine, model_id: str, *, as_default: bool) -> None:
    """Add `model_id` to the built-in connection, so that the model picker lists it."""
    name, settings = get_builtin_connection_name(engine), engine.settings.value
    options = settings.connections.get(name) or ConnectionOptions(builtin=True)
    changes: dict[tuple[str, ...], object] = {("connections", name, "builtin"): True}
    is_in_catalog = model_id in {model.id for model in engine.local_models.get_catalog()}
    if not is_in_catalog and model_id not in options.models:
        changes["connections", name, "models", model_id] = {}
    if as_default or not settings.model:
        changes[("model",)] = f"{name}/{model_id}"
    await engine.settings.update_values(changes)
    await engine.models.refresh_models(name)


class ModelDownloadRow(FormRow):
    """A catalog model with its size, and buttons to download, resume, use and delete it."""

    downloaded = Signal()
    deleted = Signal()

    def __init__(
        self,
        engine: Engine,
        model: LocalModel,
        title: str,
        description: str,
        on_use: Callable[[], object],
    ) -> None:
        self.action_button = Button(on_click=self._handle_action_click)
        self.delete_button = IconButton(
            "trash", "", on_click=lambda: spawn_task(self._delete_model(), self)
        )
        super().__init__(title, "", self.action_button, self.delete_button, icon="chip")
        self._engine, self.model, self._on_use = engine, model, on_use
        self._download_task = LatestTask(self)
        self._is_installed = self._is_downloading = False
        self.delete_button.set_icon("trash", self.tr("Delete {name}").format(name=model.name))
        self.action_button.setAccessibleDescription(model.name)
        memory_text = self.tr("needs {memory} of memory")
        if not engine.local_models.fits_in_memory(model):
            memory_text = self.tr("needs {memory} of memory, more than this computer can spare")
        memory_text = memory_text.format(memory=format_file_size(model.memory_bytes))
        details = join_fields(format_file_size(model.size_bytes), memory_text, model.license)
        self.note_label.set_message(f"{description}\n{details}".strip())
        self.progress = ProgressIndicator(self.tr("Download"))
        self.body_layout.addWidget(self.progress)
        self.delete_button.hide()

    async def load_state(self) -> None:
        local_models, model = self._engine.local_models, self.model

        def read_download_state() -> tuple[bool, int]:
            is_installed = any(
                installed.id == model.id for installed in local_models.list_installed_models()
            )
            return is_installed, 0 if is_installed else local_models.get_downloaded_bytes(model.id)

        self._is_installed, downloaded_bytes = await asyncio.to_thread(read_download_state)
        if self._is_downloading:
            return
        default_ref = self._engine.settings.value.model
        is_default = (
            self._is_installed
            and default_ref == f"{get_builtin_connection_name(self._engine)}/{model.id}"
        )
        self.progress.hide()
        if self._is_installed:
            self.action_button.setText(self.tr("In use") if is_default else self.tr("Use"))
        else:
            self.action_button.setText(
                self.tr("Resume") if downloaded_bytes else self.tr("Download")
            )
        if downloaded_bytes:
            self._show_progress(downloaded_bytes, model.size_bytes)
        self.action_button.setEnabled(not is_default)
        self.delete_button.setVisible(self._is_installed or bool(downloaded_bytes))

    def _handle_action_click(self) -> None:
        if self._is_installed:
            self._on_use()
        elif self._is_downloading:
            self._download_task.cancel_task()
        else:
            self._download_task.start_task(self._download_model())

    async def _download_model(self) -> None:
        self._is_downloading = True
        self.action_button.setText(self.tr("Cancel"))
        self.delete_button.hide()
        self.error_label.set_message("")
        self.progress.show_progress(0, 0, self.tr("Connecting…"))
        try:
            await self._engine.local_models.download_model(self.model.id, self._show_progress)
            self.downloaded.emit()
        except LeanchatError as error:
            self.error_label.set_message(error.message)
        finally:
            self._is_downloading = False
            if isValid(self):
                spawn_task(self.load_state(), self)

    def _show_progress(self, downloaded_bytes: int, total_bytes: int) -> None:
        template = self.tr("{done} of {total}")
        self.progress.show_progress(
            downloaded_bytes,
            total_bytes,
            template.format(
                done=format_file_size(downloaded_bytes), total=format_file_size(total_bytes)
            ),
        )

    async def _delete_model(self) -> None:
        title = self.tr("Delete {name}?").format(name=self.model.name)
        text = self.tr("Your chats with it stay, and you can download it again.")
        if await ask_confirmation(self, title, text, self.tr("Delete"), is_destructive=True):
            await self._engine.local_models.delete_model(self.model.id)
            self.deleted.emit()
            await self.load_state()
