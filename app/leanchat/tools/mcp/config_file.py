"""Reads and edits `mcp.json`."""

import json
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.system.atomic_write import write_atomically
from leanchat.tools.mcp import jsonc
from leanchat.tools.mcp.config_document import (
    ConfigDocument,
    normalize_server_name,
    parse_config_document,
    read_config_text,
)
from leanchat.tools.mcp.server_config import ServerConfig, normalize_key, parse_server_config

ServerConfigs = dict[str, ServerConfig | str]
"""By server name. An invalid entry maps to its error message and does not affect the others."""


class McpConfigFile:
    """The config file at `path`. Edits preserve comments and unknown keys. All methods block."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def get_signature(self) -> tuple[int, ...]:
        """Return a value that changes whenever the file does; empty if the file is missing."""
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_mtime_ns, status.st_size, status.st_ino

    def read_configs(self) -> ServerConfigs:
        configs: ServerConfigs = {}
        for raw_name, entry in self._read_document()[1].entries.items():
            name = normalize_server_name(raw_name)
            try:
                configs[name] = parse_server_config(name, entry)
            except LeanchatError as error:
                configs[name] = error.message
        return configs

    def save_config(self, name: str, config: ServerConfig | None) -> None:
        """Add or replace the server `name`, or remove it if `config` is None."""
        text, key_path, _ = self._locate_entry(name)
        self._write_text(jsonc.set_member(text, key_path, config.to_json() if config else None))

    def set_enabled(self, name: str, is_enabled: bool) -> None:
        text, key_path, entry = self._locate_entry(name)
        parse_server_config(name, entry)  # Raises if the entry is invalid.
        for key in entry:
            if normalize_key(key) in ("disabled", "enabled"):
                text = jsonc.set_member(text, (*key_path, key), None)
        if not is_enabled:
            text = jsonc.set_member(text, (*key_path, "disabled"), True)
        self._write_text(text)

    def _read_document(self) -> tuple[str, ConfigDocument]:
        text = read_config_text(self._path) if self._path.exists() else ""
        document = parse_config_document(text, self._path.name)
        has_servers = document.key_path is not None or document.entries
        if not has_servers and jsonc.to_strict_json(text).strip("{} \n\t"):
            raise LeanchatError(
                TranslatableString('{name} has no "mcpServers" in it.', name=self._path.name)
            )
        return text, document

    def _locate_entry(self, name: str) -> tuple[str, tuple[str, ...], JsonObject]:
        """Return the editable file text, and the key path and raw JSON of the server `name`."""
        text, document = self._read_document()
        if document.key_path is None:
            text = json.dumps({"mcpServers": document.entries}, indent=2) + "\n"
        raw_names = {normalize_server_name(raw_name): raw_name for raw_name in document.entries}
        key = raw_names.get(name, name)
        return text, (*(document.key_path or ("mcpServers",)), key), document.entries.get(key, {})

    def _write_text(self, text: str) -> None:
        try:
            write_atomically(self._path, text.encode(), private=True)
        except OSError as error:
            raise LeanchatError(
                TranslatableString(
                    "{name} can't be saved: {reason}.", name=self._path.name, reason=error.strerror
                )
            ) from error
