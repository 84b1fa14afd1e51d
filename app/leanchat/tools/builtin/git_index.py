"""Reads Git's index file directly, because `git` can run commands that a repository configures."""

import functools
import io
import os
import struct
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.documents.file_reader import read_regular_file


def is_tracked(path: Path) -> bool:
    """Return whether Git tracks the absolute `path`, or for a directory a file in it.

    A path whose index cannot be read counts as untracked.
    """
    root = next((parent for parent in path.parents if os.path.lexists(parent / ".git")), None)
    if root is None:
        return False
    try:
        git_directory = find_git_directory(root)
        # On Windows, opening a network path sends the user's password hash there.
        if git_directory.drive != root.drive:
            return False
        status = (index_file := git_directory / "index").stat()
        tracked_paths = _read_tracked_paths(index_file, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError, LeanchatError):
        return False
    return os.fsencode(path.relative_to(root).as_posix()) in tracked_paths


def find_git_directory(root: Path) -> Path:
    """Return `root/.git`, or the directory that it names in a worktree or a submodule."""
    git_directory = root / ".git"
    if git_directory.is_dir():
        return git_directory
    pointer = os.fsdecode(read_regular_file(git_directory, ".git", 4096))
    return root / pointer.removeprefix("gitdir:").strip()


@functools.lru_cache(maxsize=8)
def _read_tracked_paths(index_file: Path, mtime_ns: int, size_bytes: int) -> set[bytes]:
    """Return the files and their directories. `mtime_ns` and `size_bytes` key the cache."""
    from dulwich.index import UnsupportedIndexFormat, read_index

    tracked_paths: set[bytes] = set()
    try:
        for entry in read_index(io.BytesIO(read_regular_file(index_file, "index"))):
            path = entry.name
            while path and path not in tracked_paths:
                tracked_paths.add(path)
                path = path.rpartition(b"/")[0]
    # Dulwich reports a bad header by AssertionError.
    except (AssertionError, UnsupportedIndexFormat, ValueError, struct.error):
        return set()
    return tracked_paths
