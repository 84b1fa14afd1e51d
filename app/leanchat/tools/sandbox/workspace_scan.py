"""Walks the granted directories to find what a command must not read or change."""

import functools
import os
import time
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from leanchat.core.errors import LeanchatError
from leanchat.documents.file_reader import read_regular_file
from leanchat.system.secret_detection import find_secret_line
from leanchat.system.secret_names import is_secret_filename
from leanchat.tools.builtin.git_index import is_tracked
from leanchat.tools.builtin.path_policy import is_private, is_restricted
from leanchat.tools.control_files import is_control_name

MAX_ENTRY_COUNT = 500_000
MAX_CONFIG_FILE_COUNT = 2_000
MAX_CONFIG_FILE_BYTES = 64_000

_NameClass = Literal["control", "secret", "config", "ordinary"]
_CONFIG_SUFFIXES = (
    ".json",
    ".yaml",
    ".yml",
    ".toml",
    ".ini",
    ".cfg",
    ".conf",
    ".properties",
    ".txt",
)
_UNSCANNED_NAMES = (".git", "node_modules", "site-packages", "__pycache__")


@dataclass
class WorkspaceScan:
    """The findings of one walk. All paths are resolved, except for their last component."""

    control_paths: list[Path] = field(default_factory=list)
    hidden_paths: list[Path] = field(default_factory=list)
    """Files and directories with the name of a secret, and sockets, pipes and devices."""
    unreadable_directories: list[Path] = field(default_factory=list)
    config_files: list[str] = field(default_factory=list)
    """The shallowest of the files whose content may be a secret."""


@dataclass
class _Listing:
    """The entries of one directory that matter to a scan."""

    entry_count: int = 0
    subdirectories: list[str] = field(default_factory=list)
    control_paths: list[Path] = field(default_factory=list)
    secret_paths: list[Path] = field(default_factory=list)
    """Those with the name of a secret. Git tracking exempts a source directory."""
    hidden_paths: list[Path] = field(default_factory=list)
    config_files: list[str] = field(default_factory=list)


def scan_workspace(
    roots: Sequence[Path], skipped_paths: Collection[Path], max_entry_count: float = MAX_ENTRY_COUNT
) -> WorkspaceScan:
    """Walk `roots` breadth-first, without following links or entering `skipped_paths`.

    Raises `LeanchatError` above `max_entry_count` entries.
    """
    scan, entry_count = WorkspaceScan(), 0
    home = os.path.realpath(Path.home())
    skipped = {*map(str, skipped_paths), *map(str, roots)}
    pending = deque(map(str, roots))
    while pending:
        directory = pending.popleft()
        try:
            listing = _load_listing(directory, is_home=directory == home)
        except PermissionError:
            scan.unreadable_directories.append(Path(directory))
            continue
        except OSError:  # It was removed during the walk.
            continue
        if (entry_count := entry_count + listing.entry_count) > max_entry_count:
            raise LeanchatError(
                f"The granted folders have over {max_entry_count:,} entries, too many for the "
                "sandbox. Ask the user to grant a smaller folder, or set `unsandboxed`."
            )
        scan.control_paths += listing.control_paths
        scan.config_files += listing.config_files
        if listing.hidden_paths or listing.secret_paths:
            hidden_paths = [*listing.hidden_paths, *filter(is_restricted, listing.secret_paths)]
            scan.hidden_paths += hidden_paths
            skipped.update(map(str, hidden_paths))
        for subdirectory in listing.subdirectories:
            if subdirectory not in skipped:
                pending.append(subdirectory)
    del scan.config_files[MAX_CONFIG_FILE_COUNT:]
    return scan


def find_secret_files(config_files: Sequence[str]) -> list[Path]:
    """Return those of `config_files` that contain a secret and that Git does not track."""
    secret_files = []
    for filename in config_files:
        try:
            status = os.lstat(filename)
        except OSError:
            continue
        if status.st_size <= MAX_CONFIG_FILE_BYTES and _has_secret(filename, status.st_ctime_ns):
            secret_files.append(Path(filename))
    return [path for path in secret_files if not is_tracked(path)]


def _load_listing(directory: str, *, is_home: bool) -> _Listing:
    # The "." fails without search permission, which the subdirectories would need.
    status = os.stat(f"{directory}/.")  # noqa: PTH116 (a `Path` would drop the ".")
    # A further change within the resolution of the timestamp would leave that as it is.
    resolution_ns = 50 * 10**6 if status.st_ctime_ns % 10**7 else 2 * 10**9
    if time.time_ns() - status.st_ctime_ns < resolution_ns:
        return _read_listing(directory, is_home)
    return _read_cached_listing(directory, is_home, status.st_ino, status.st_ctime_ns)


@functools.lru_cache(maxsize=50_000)
def _read_cached_listing(directory: str, is_home: bool, inode: int, ctime_ns: int) -> _Listing:
    """`inode` and `ctime_ns` key the cache."""
    return _read_listing(directory, is_home)


def _read_listing(directory: str, is_home: bool) -> _Listing:
    listing = _Listing()
    for entry in list(os.scandir(directory)):
        listing.entry_count += 1
        name_class = _classify_name(entry.name)
        is_home_setting = is_home and is_private(entry)
        if name_class == "control" or is_home_setting:
            listing.control_paths.append(Path(entry))
        if name_class == "secret":
            listing.secret_paths.append(Path(entry))
        if is_home_setting:
            listing.hidden_paths.append(Path(entry))
        elif entry.is_file(follow_symlinks=False):
            if name_class != "ordinary":
                listing.config_files.append(entry.path)
        elif entry.is_dir(follow_symlinks=False):
            if entry.name not in _UNSCANNED_NAMES:
                listing.subdirectories.append(entry.path)
        elif not entry.is_symlink():
            listing.hidden_paths.append(Path(entry))
    return listing


@functools.lru_cache(maxsize=10_000)
def _classify_name(name: str) -> _NameClass:
    if is_control_name(name):
        return "control"
    if is_secret_filename(name):
        return "secret"
    is_config = name.rfind(".") <= 0 or name.lower().endswith(_CONFIG_SUFFIXES)
    return "config" if is_config else "ordinary"


@functools.lru_cache(maxsize=4 * MAX_CONFIG_FILE_COUNT)
def _has_secret(filename: str, ctime_ns: int) -> bool:
    """`ctime_ns` keys the cache."""
    try:
        data = read_regular_file(Path(filename), filename, MAX_CONFIG_FILE_BYTES)
    except LeanchatError:
        return False
    return b"\0" not in data and find_secret_line(data) is not None
