"""The recorded state of one path: a file, a symbolic link or a directory."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable

from msgspec import Struct

from leanchat.documents.file_reader import READ_FLAGS
from leanchat.system.resolved_paths import open_resolved_path
from leanchat.tools.checkpoints.coverage import ExclusionReason

MAX_FILE_BYTES = 100_000_000
INODE_MASK = 2**64 - 1
"""ReFS has 128-bit file IDs, which MessagePack cannot encode."""

_OPEN_FLAGS = READ_FLAGS | getattr(os, "O_NOFOLLOW", 0)
_MISSING_PATH_ERRORS = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_WINDOWS_RECALL_ON_DATA_ACCESS = 0x400000
_MACOS_DATALESS = 0x40000000


class FileState(Struct, frozen=True, array_like=True, gc=False):
    """Stored as an array, so new fields go last. None stands for a path that does not exist."""

    mode: int
    """`st_mode`, including the file type."""
    digest: bytes = b""
    """Identifies the content or the link target. Empty for a directory or an excluded path."""
    size_bytes: int = 0
    inode: int = 0
    modified_at: float = 0
    exclusion: ExclusionReason | None = None

    @property
    def is_directory(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def identity(self) -> tuple[int, int, float]:
        """Survives a rename, and so identifies a file whose content is not stored."""
        return self.inode, self.size_bytes, self.modified_at


def is_same_state(first: FileState | None, second: FileState | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.mode == second.mode and is_same_content(first, second)


def is_same_content(first: FileState, second: FileState) -> bool:
    if stat.S_IFMT(first.mode) != stat.S_IFMT(second.mode):
        return False
    if not (first.exclusion or second.exclusion):
        return first.digest == second.digest
    return first.inode == second.inode if first.is_directory else first.identity == second.identity


def compute_digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def classify_status(status: os.stat_result) -> ExclusionReason | None:
    """Return why the content of a path with `status` must not be read."""
    if stat.S_ISLNK(status.st_mode):
        return None
    if is_placeholder(status):
        return "unreadable"
    if stat.S_ISREG(status.st_mode):
        return "large" if status.st_size > MAX_FILE_BYTES else None
    is_junction = getattr(status, "st_reparse_tag", 0) == 0xA0000003
    return None if stat.S_ISDIR(status.st_mode) and not is_junction else "special"


def is_placeholder(status: os.stat_result) -> bool:
    """Whether reading the path would download it from a cloud drive."""
    return bool(
        getattr(status, "st_file_attributes", 0) & _WINDOWS_RECALL_ON_DATA_ACCESS
        or getattr(status, "st_flags", 0) & _MACOS_DATALESS
    )


def read_state(
    path: str | bytes,
    store_content: Callable[[bytes], bytes] = compute_digest,
    exclusion: ExclusionReason | None = None,
) -> FileState | None:
    """Return the state of `path`, without following a link. With `exclusion`, it is not read.

    `store_content` takes the content and returns its digest.
    """
    try:
        status = os.lstat(path)
    except OSError as error:
        if error.errno in _MISSING_PATH_ERRORS:
            return None
        raise
    exclusion = exclusion or classify_status(status)
    digest, size_bytes = b"", status.st_size
    if not exclusion and not stat.S_ISDIR(status.st_mode):
        try:
            data = _read_content(path, status)
        except FileNotFoundError:
            return None
        except OSError:
            exclusion = "unreadable"
        else:
            digest, size_bytes = store_content(data), len(data)
    inode = status.st_ino & INODE_MASK
    return FileState(status.st_mode, digest, size_bytes, inode, status.st_mtime, exclusion)


def _read_content(path: str | bytes, status: os.stat_result) -> bytes:
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(os.fsencode(path))  # noqa: PTH115
    descriptor = open_resolved_path(os.fsdecode(path), _OPEN_FLAGS)
    with open(descriptor, "rb", buffering=0) as file:  # noqa: PTH123
        return file.readall() or b""
