"""The Folders page."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from leanchat.core.events import ChatChanged, EngineEvent
from leanchat.engine.directory_grants import DirectoryGrant
from leanchat.engine.engine import Engine
from leanchat.ui.settings.page import SettingsPage
from leanchat.ui.shared.form_rows import FormRow, RowGroup
from leanchat.ui.shared.formatting import join_fields
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.dialogs import choose_directory


class DirectoriesPage(SettingsPage):
    """Lists the directories that file tools may access: globally, per project and per chat."""

    REFRESH_TOPICS = ("settings", "projects", "chats")

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._global_grants = RowGroup(empty_text=self.tr("No folder is granted to all chats."))
        self._project_grants = RowGroup(empty_text=self.tr("No project has a folder."))
        self._chat_grants = RowGroup(empty_text=self.tr("No chat has a folder of its own."))
        add_button = Button(
            self.tr("Add folder"), icon="plus", on_click=self.create_handler(self._add_directory)
        )
        self.add_section(
            self.tr("Folders for all chats"),
            self._global_grants,
            note=self.tr(
                "The model can read, list and search these. It asks before it writes, and before "
                "it reads a hidden or key-like file."
            ),
            actions=(add_button,),
        )
        self.add_section(self.tr("Folders for a project"), self._project_grants)
        self.add_section(self.tr("Folders for one chat"), self._chat_grants)

    def should_refresh(self, event: EngineEvent) -> bool:
        return isinstance(event, ChatChanged) or super().should_refresh(event)

    @property
    def _directories(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.engine.settings.value.tools.folders))

    async def load_content(self) -> None:
        directories = self._directories
        exists_flags = await asyncio.to_thread(lambda: list(map(_is_directory, directories)))
        rows = self._global_grants.sync_rows(
            directories,
            lambda directory: self._create_row(
                directory, partial(self._remove_directory, directory)
            ),
        )
        for row, exists in zip(rows, exists_flags, strict=True):
            row.error_label.set_message(
                "" if exists else self.tr("This folder is not there."), "warning"
            )
        grants = await self.engine.chats.list_directory_grants()
        for group, owner_kind in ((self._project_grants, "project"), (self._chat_grants, "chat")):
            owned_grants = (grant for grant in grants if grant.owner_kind == owner_kind)
            group.sync_rows(owned_grants, self._create_grant_row)

    def _create_grant_row(self, grant: DirectoryGrant) -> FormRow:
        on_revoke = self.create_handler(self.engine.chats.revoke_directory_grant, grant)
        return self._create_row(grant.directory, on_revoke, grant.owner_name or self.tr("New chat"))

    def _create_row(
        self, directory: str, on_revoke: Callable[[], object], owner_name: str = ""
    ) -> FormRow:
        name = Path(directory).name or directory
        remove_button = IconButton("close", self.tr("Remove"), on_click=on_revoke)
        remove_button.setAccessibleName(self.tr("Remove {name}").format(name=name))
        remove_button.setAccessibleDescription(owner_name)
        return FormRow(name, join_fields(owner_name, directory), remove_button, icon="folder")

    async def _add_directory(self) -> None:
        if directory := await choose_directory(self, self.tr("Add folder")):
            self._save_directories([*self._directories, str(directory)])

    def _remove_directory(self, directory: str) -> None:
        self._save_directories([other for other in self._directories if other != directory])

    def _save_directories(self, directories: list[str]) -> None:
        self.save_settings({("tools", "folders"): tuple(dict.fromkeys(directories))})


def _is_directory(directory: str) -> bool:
    try:
        return Path(directory).expanduser().is_dir()
    except (OSError, RuntimeError):
        return False
