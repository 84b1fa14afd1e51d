"""Decides which paths a scan does not copy."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path

from leanchat.system.secret_names import is_secret_filename
from leanchat.tools.builtin.path_policy import is_restricted
from leanchat.tools.checkpoints.coverage import ExclusionReason
from leanchat.tools.checkpoints.file_state import classify_status

_DIRECTORY_NAMES: dict[bytes, ExclusionReason] = {
    b".git": "git",
    b"node_modules": "dependencies",
    b"__pycache__": "cache",
}
_MARKER_FILES: dict[bytes, ExclusionReason] = {
    b"pyvenv.cfg": "dependencies",  # First, because uv writes both.
    b"CACHEDIR.TAG": "cache",
}


class ExclusionRules:
    """Classifies directory entries. `app_directories` are Leanchat's own."""

    def __init__(self, app_directories: Iterable[Path]) -> None:
        self._app_paths = {os.fsencode(path).lower() for path in app_directories}

    def classify_directory(
        self, entry: os.DirEntry[bytes], *, is_indexed: bool
    ) -> ExclusionReason | None:
        """A marker file does not exclude an indexed directory, or a command could add one."""
        if reason := _DIRECTORY_NAMES.get(entry.name.lower()):
            return reason
        if entry.path.lower() in self._app_paths:
            return "application"
        if _is_secret_directory_name(entry.name) and is_restricted(Path(os.fsdecode(entry.path))):
            return "secret"
        if reason := classify_status(entry.stat(follow_symlinks=False)):
            return reason
        if not is_indexed:
            for name, reason in _MARKER_FILES.items():
                if os.path.lexists(entry.path + os.sep.encode() + name):
                    return reason
        return None

    @staticmethod
    def classify_file(entry: os.DirEntry[bytes]) -> ExclusionReason | None:
        if entry.is_symlink():  # Only its target path is stored.
            return None
        reason = classify_status(entry.stat(follow_symlinks=False))
        if reason != "special" and is_secret_filename(os.fsdecode(entry.name)):
            return "secret"
        return "git" if entry.name.lower() == b".git" else reason


@functools.lru_cache(maxsize=20_000)
def _is_secret_directory_name(name: bytes) -> bool:
    """Cached, because each scan classifies every directory, but only the changed files."""
    return is_secret_filename(os.fsdecode(name))
