"""Accesses a resolved path in which a running command may put a symbolic link at any moment.

The checks need `/proc`, so on other systems than Linux these functions use the path as it is.
"""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")


def open_resolved_path(path: Path | str, flags: int) -> int:
    """Like `os.open`, but raise `OSError` if any component of `path` is a symbolic link."""
    descriptor = os.open(path, flags)
    if sys.platform == "linux":
        opened_path = (_DESCRIPTOR_DIRECTORY / str(descriptor)).readlink()
        # A case-insensitive file system reports its own spelling.
        if str(opened_path).casefold() != str(path).casefold():
            os.close(descriptor)
            raise OSError(errno.ELOOP, "its path has changed", str(path))
    return descriptor


@contextlib.contextmanager
def pin_file(path: Path) -> Iterator[Path]:
    """Yield an alias of `path` that always names the same file, also in a child process."""
    if sys.platform == "linux":
        descriptor = open_resolved_path(path, os.O_PATH)
        try:
            yield Path(f"/proc/{os.getpid()}/fd/{descriptor}")
        finally:
            os.close(descriptor)
    else:
        yield path


@contextlib.contextmanager
def pin_parent(path: Path, *, creates_parent: bool = False) -> Iterator[Path]:
    """Yield an alias of `path` that stays in the same directory, whatever happens to its name."""
    if sys.platform == "linux":
        if creates_parent and not os.path.lexists(path.parent):
            with pin_parent(path.parent, creates_parent=True) as parent:
                parent.mkdir(exist_ok=True)
        descriptor = open_resolved_path(path.parent, os.O_PATH | os.O_DIRECTORY)
        try:
            yield _DESCRIPTOR_DIRECTORY / str(descriptor) / path.name
        finally:
            os.close(descriptor)
    else:
        if creates_parent:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield path
