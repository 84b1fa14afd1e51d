"""Loads `settings.toml`, and updates it atomically under a file lock."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from leanchat.core.i18n import TranslatableString
from leanchat.core.options import KeyPath
from leanchat.settings.parsing import SettingsError, parse_settings
from leanchat.settings.schema import Settings
from leanchat.system.atomic_write import write_atomically

MAX_SETTINGS_BYTES = 1_000_000
LOCK_TIMEOUT_S = 10


class SettingsFile:
    """The settings file. An invalid file is reported and never overwritten."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_parsed: tuple[bytes, Settings] | None = None

    def load_settings(self) -> Settings:
        """Return the settings, or the defaults if the file does not exist."""
        return self._parse_content(self._read_content())

    def update_settings(self, changes: Mapping[KeyPath, Any]) -> Settings:
        """Apply all of `changes` or none. A value of None removes the key or table."""
        # filelock and tomlkit are not needed at start-up.
        from filelock import FileLock, Timeout

        from leanchat.settings.editing import apply_changes

        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=LOCK_TIMEOUT_S, mode=0o600):
                old_content = self._read_content()
                self._parse_content(old_content)
                new_content = apply_changes(old_content, changes)
                settings = self._parse_content(new_content, is_saved=False)
                if new_content != old_content:
                    write_atomically(self.path, new_content, private=True)
                return settings
        except Timeout as error:
            raise SettingsError(
                TranslatableString(
                    "Another Leanchat is changing {name}; try again.", name=self.path.name
                )
            ) from error
        except OSError as error:
            raise SettingsError(
                TranslatableString(
                    "Can't save {path}: {cause}.", path=self.path, cause=error.strerror
                )
            ) from error

    def _read_content(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                return file.read(MAX_SETTINGS_BYTES + 1)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise SettingsError(
                TranslatableString(
                    "Can't read {path}: {cause}.", path=self.path, cause=error.strerror
                )
            ) from error

    def _parse_content(self, content: bytes, *, is_saved: bool = True) -> Settings:
        if (cached := self._last_parsed) and cached[0] == content:
            return cached[1]
        if len(content) > MAX_SETTINGS_BYTES:
            raise SettingsError(
                TranslatableString("{name} is over the limit of 1 MB.", name=self.path.name)
            )
        settings = parse_settings(content, self.path.name if is_saved else None)
        self._last_parsed = content, settings
        return settings
