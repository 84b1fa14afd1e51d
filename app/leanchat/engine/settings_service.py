"""The current settings."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from leanchat.core.errors import LeanchatError
from leanchat.core.events import DataChanged
from leanchat.engine.event_bus import EventBus

if TYPE_CHECKING:
    from leanchat.settings.file import SettingsFile
    from leanchat.settings.schema import Settings


class SettingsService:
    """Reads and updates the settings file, and emits `DataChanged` when its content changes.

    The first load imports pydantic, which takes a fifth of start-up, so the window shows the last
    chat before it. Modules that the window needs earlier import settings types only for typing.
    """

    def __init__(self, path: Path, event_bus: EventBus) -> None:
        self.error_message = ""
        """Why the last load failed. Empty if it succeeded."""
        self._value: Settings | None = None
        self._path = path
        self._event_bus = event_bus
        self._lock = asyncio.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._value is not None

    @property
    def value(self) -> Settings:
        """The last settings that loaded without an error. Blocks if none was loaded yet."""
        if self._value is None:
            self._set_state(*self._read_file())
        assert self._value is not None
        return self._value

    async def ensure_loaded(self) -> None:
        if not self.is_loaded:
            await self.reload_file()

    async def reload_file(self) -> None:
        """Update `value`, or set `error_message` if the file is invalid."""
        async with self._lock:
            self._set_state(*await asyncio.to_thread(self._read_file))

    async def load_valid_settings(self) -> Settings:
        """Reload the file, and raise if it is invalid, so that no request uses stale settings."""
        await self.reload_file()
        if self.error_message:
            raise LeanchatError(self.error_message, remedy="settings")
        return self.value

    async def update_values(self, changes: Mapping[tuple[str, ...], object]) -> None:
        """Write `changes`, which maps key paths to values. None removes a key."""
        async with self._lock:
            self._set_state(
                await asyncio.to_thread(lambda: self._file.update_settings(changes)), ""
            )

    @cached_property
    def _file(self) -> SettingsFile:
        from leanchat.settings.file import SettingsFile

        return SettingsFile(self._path)

    def _read_file(self) -> tuple[Settings, str]:
        """Return the settings and "", or the last valid settings and the file's error."""
        from leanchat.settings.schema import Settings

        try:
            return self._file.load_settings(), ""
        except LeanchatError as error:
            return self._value or Settings(), error.message

    def _set_state(self, value: Settings, error_message: str) -> None:
        if (value, error_message) != (self._value, self.error_message):
            self._value, self.error_message = value, error_message
            self._event_bus.emit_event(DataChanged("settings"))
