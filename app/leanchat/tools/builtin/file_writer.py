"""Replaces the content of a file, unless it has changed since the call was prepared."""

import os
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.documents.file_reader import read_regular_file
from leanchat.system.atomic_write import open_atomically
from leanchat.system.resolved_paths import open_resolved_path, pin_parent

MAX_FILE_BYTES = 10_000_000


def read_existing_file(path: Path, name: str) -> bytes | None:
    """Return the content of `path`, or None if it does not exist. Errors refer to it as `name`."""
    if not os.path.lexists(path):
        return None
    return read_regular_file(path, name, MAX_FILE_BYTES, opener=open_resolved_path)


def replace_file(path: Path, old_data: bytes | None, new_data: bytes) -> None:
    """Write `new_data` if `path` contains `old_data`. None stands for a missing file."""
    has_new_link = os.path.realpath(path) != str(path)
    if has_new_link or read_existing_file(path, path.name) != old_data:
        raise LeanchatError(f"{path.name} changed while this waited for approval: read it again.")
    # A rename needs only the directory's write permission, and would bypass the file's.
    if old_data is not None and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise LeanchatError(f"{path.name} is read-only.")
    try:
        with (
            pin_parent(path, creates_parent=True) as pinned_path,
            open_atomically(pinned_path, follows_link=False) as file,
        ):
            file.write(new_data)
    except OSError as error:
        raise LeanchatError(f"{path.name} can't be written: {error.strerror}.") from error
