"""Resolves a table's name to an attachment or a granted file. The functions here block."""

import unicodedata
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import FilePart
from leanchat.documents.file_reader import stat_regular_file
from leanchat.documents.tables.model import MAX_FILE_BYTES, TableSource
from leanchat.system.resolved_paths import pin_file
from leanchat.tools.builtin.existing_paths import resolve_existing_path
from leanchat.tools.builtin.path_policy import PathPolicy, ResolvedPath
from leanchat.tools.tables.table_names import split_table_name


@dataclass(frozen=True)
class AttachedTable:
    """A table in a file that the user attached."""

    table_name: str
    sheet_name: str | None
    file: FilePart

    def create_source(self) -> TableSource:
        content = self.file.data or self.file.text
        version = (len(content), hash(content))
        return TableSource(self.table_name, self.file.name, version, len(content), self.sheet_name)

    def provide_path(self, temporary_directory: Path, stack: ExitStack) -> Path:
        path = temporary_directory / uuid.uuid4().hex
        path.write_bytes(self.file.data or self.file.text.encode(errors="replace"))
        return path


@dataclass(frozen=True)
class GrantedTable:
    """A table in a file of a granted directory."""

    table_name: str
    sheet_name: str | None
    resolved: ResolvedPath

    def create_source(self) -> TableSource:
        path, name = self.resolved.path, self.resolved.display_name
        status = stat_regular_file(path, name, MAX_FILE_BYTES)
        version = (str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return TableSource(self.table_name, name, version, status.st_size, self.sheet_name)

    def provide_path(self, temporary_directory: Path, stack: ExitStack) -> Path:
        """The path is valid until `stack` is closed."""
        try:
            return stack.enter_context(pin_file(self.resolved.path))
        except OSError as error:
            name = self.resolved.display_name
            raise LeanchatError(f"{name} cannot be read: {error.strerror}.") from error


TableFile = AttachedTable | GrantedTable


def resolve_table(
    table_name: str, attachments: Sequence[FilePart], path_policy: PathPolicy
) -> TableFile:
    """The newest attachment of that name takes precedence. `./NAME` selects a granted file."""
    file_name, sheet_name = split_table_name(table_name)
    for file in reversed(attachments):
        if _normalize_name(file.name) == _normalize_name(file_name):
            return AttachedTable(table_name, sheet_name, file)
    if not path_policy.granted_directories:
        raise LeanchatError(f"{file_name} is not attached, and the chat has no folder.")
    return GrantedTable(table_name, sheet_name, resolve_existing_path(path_policy, file_name))


def _normalize_name(name: str) -> str:
    """macOS decomposes the accents of file names, and a model writes them composed."""
    return unicodedata.normalize("NFC", name).casefold()
