"""The Built-in models page."""

import asyncio
from functools import partial
from pathlib import Path

from leanchat.engine.engine import Engine
from leanchat.providers.local import LocalModel
from leanchat.ui.settings.page import SettingsPage
from leanchat.ui.shared.form_rows import FormRow, RowGroup
from leanchat.ui.shared.formatting import translate_catalog_text
from leanchat.ui.shared.model_download import (
    ModelDownloadRow,
    get_builtin_connection_name,
    register_builtin_model,
)
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.dialogs import choose_file


class LocalModelsPage(SettingsPage):
    """Lists the catalog's downloadable models and the user's own GGUF files."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.download_rows: list[ModelDownloadRow] = []
        empty_text = self.tr("Built-in models cannot run on this kind of computer.")
        if engine.local_models.is_available:
            empty_text = self.tr("Looking at this computer's memory…")
        self._download_list = RowGroup(empty_text=empty_text)
        self.file_list = RowGroup(empty_text=self.tr("No file yet."))
        self.add_section(
            self.tr("To download"),
            self._download_list,
            note=self.tr(
                "They run on this computer, with no key, and your chats stay on it. The files "
                "come from their publishers at huggingface.co."
            ),
        )
        add_button = Button(
            self.tr("Add file"), icon="plus", on_click=self.create_handler(self._add_file)
        )
        self.add_section(
            self.tr("Your own files"),
            self.file_list,
            note=self.tr("Any model in GGUF format. It is run from where it is."),
            actions=(add_button,),
        ).setEnabled(engine.local_models.is_available)

    async def load_content(self) -> None:
        local_models = self.engine.local_models
        if local_models.is_available and not self.download_rows:
            recommended = await asyncio.to_thread(local_models.recommend_model)
            self.download_rows = [
                self._create_download_row(model, model == recommended)
                for model in local_models.get_catalog()
            ]
        # A row's button has no text until its state has loaded.
        await asyncio.gather(*(row.load_state() for row in self.download_rows))
        if self._download_list.rows != self.download_rows:
            self._download_list.set_rows(self.download_rows)
        connection = self.engine.settings.value.connections.get(
            get_builtin_connection_name(self.engine)
        )
        installed_ids = [
            model.id for model in await asyncio.to_thread(local_models.list_installed_models)
        ]
        catalog_ids = {model.id for model in local_models.get_catalog()}
        paths = dict.fromkeys([*installed_ids, *(connection.models if connection else ())])
        self.file_list.set_rows(
            self._create_file_row(path, is_removable=path not in installed_ids)
            for path in paths
            if path not in catalog_ids
        )

    def _create_download_row(self, model: LocalModel, is_recommended: bool) -> ModelDownloadRow:
        title = (
            self.tr("{name} (recommended)").format(name=model.name)
            if is_recommended
            else model.name
        )
        description = translate_catalog_text(model.note)
        row = ModelDownloadRow(
            self.engine,
            model,
            title,
            description,
            self.create_handler(self._select_model, model.id),
        )
        row.downloaded.connect(
            self.create_handler(partial(self._select_model, as_default=False), model.id)
        )
        row.deleted.connect(self.create_handler(self._unregister_model, model.id))
        return row

    def _create_file_row(self, path: str, *, is_removable: bool) -> FormRow:
        name = Path(path).name
        is_default = (
            self.engine.settings.value.model == f"{get_builtin_connection_name(self.engine)}/{path}"
        )
        use_button = Button(
            self.tr("In use") if is_default else self.tr("Use"),
            on_click=self.create_handler(self._select_model, path),
        )
        use_button.setEnabled(not is_default)
        if not is_removable:
            return FormRow(name, path, use_button, icon="file")
        label = self.tr("Remove from the list")
        remove_button = IconButton(
            "close", label, on_click=self.create_handler(self._unregister_model, path)
        )
        remove_button.setAccessibleDescription(name)
        return FormRow(name, path, use_button, remove_button, icon="file")

    async def _select_model(self, model_id: str, *, as_default: bool = True) -> None:
        await register_builtin_model(self.engine, model_id, as_default=as_default)

    async def _unregister_model(self, model_id: str) -> None:
        name, settings = get_builtin_connection_name(self.engine), self.engine.settings.value
        if name in settings.connections:
            changes: dict[tuple[str, ...], None] = {("connections", name, "models", model_id): None}
            if settings.model == f"{name}/{model_id}":
                changes[("model",)] = None
            await self.engine.settings.update_values(changes)
            await self.engine.models.refresh_models(name)
            if all(model.connection != name for model in await self.engine.models.list_models()):
                await self.engine.models.remove_connection(name)

    async def _add_file(self) -> None:
        if path := await choose_file(self, self.tr("Add a model"), self.tr("Models (*.gguf)")):
            await asyncio.to_thread(self.engine.local_models.describe_model, str(path))
            await self._select_model(str(path), as_default=False)
