"""Detects control files that a command creates, which a read-only mount cannot prevent."""

import contextlib
import itertools
import math
import os
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

from leanchat.tools.sandbox.layout import SandboxLayout
from leanchat.tools.sandbox.layout_builder import Workspace
from leanchat.tools.sandbox.workspace_scan import WorkspaceScan, scan_workspace

QUARANTINE_SUFFIX = ".unapproved"


class ControlFileGuard:
    """Compares the granted directories with their state when one command started.

    Its methods block.
    """

    def __init__(self, workspace: Workspace, scan: WorkspaceScan, layout: SandboxLayout) -> None:
        self._workspace = workspace
        self._known_targets = {path: _resolve_target(path) for path in scan.control_paths}
        self._known_unreadable = set(scan.unreadable_directories)
        self._protected_inodes = {
            path: _get_inode(path)
            for path, access in layout.rules.items()
            if access != "write" and any(map(path.is_relative_to, workspace.granted_directories))
        }
        self._approved_paths: list[Path] = []

    def find_unprotected_path(self) -> Path | None:
        """Return a path that the command could change or read, although it must not.

        That is a new control file, or a protected file that another program has replaced.
        """
        for path, inode in self._protected_inodes.items():
            if _get_inode(path) not in (inode, None):
                return path
        return next(iter(self._find_new_control_paths(self._scan_workspace())), None)

    def accept_paths(self, approved_paths: Collection[Path]) -> None:
        """Exempt the control files that now exist at, above or below `approved_paths`."""
        new_paths = self._find_new_control_paths(self._scan_workspace())
        self._approved_paths += _filter_related(new_paths, approved_paths)

    def quarantine_new_files(self, approved_paths: Collection[Path]) -> list[Path]:
        """Rename the new control files, and return their paths. Call it after the command."""
        scan = self._scan_workspace()
        # A directory without permissions could conceal one.
        while directories := set(scan.unreadable_directories) - self._known_unreadable:
            self._known_unreadable |= directories
            for directory in directories:
                with contextlib.suppress(OSError):
                    directory.chmod(directory.stat().st_mode | stat.S_IRWXU)
            scan = self._scan_workspace()
        new_paths = self._find_new_control_paths(scan)
        exempt_paths = {*self._approved_paths, *_filter_related(new_paths, approved_paths)}
        return [path for path in new_paths if path not in exempt_paths and _quarantine_path(path)]

    def _scan_workspace(self) -> WorkspaceScan:
        """It has no limit, or a command could conceal a control file among many others."""
        roots, skipped_paths = (
            self._workspace.granted_directories,
            self._workspace.hidden_directories,
        )
        return scan_workspace(roots, skipped_paths, max_entry_count=math.inf)

    def _find_new_control_paths(self, scan: WorkspaceScan) -> list[Path]:
        """Return only the topmost."""
        paths = dict.fromkeys(
            path
            for path in scan.control_paths
            if self._known_targets.get(path) != _resolve_target(path)
        )
        return [path for path in paths if paths.keys().isdisjoint(path.parents)]


def _filter_related(paths: Iterable[Path], others: Collection[Path]) -> list[Path]:
    return [
        path
        for path in paths
        if any(path.is_relative_to(other) or other.is_relative_to(path) for other in others)
    ]


def _resolve_target(path: Path) -> tuple[str, bool]:
    """Return the target of `path` and whether it exists. Both can change if `path` is a link."""
    if not os.path.islink(path):  # noqa: PTH114 (never raises)
        return str(path), True
    return os.path.realpath(path), os.path.exists(path)  # noqa: PTH110


def _get_inode(path: Path) -> int | None:
    try:
        return path.lstat().st_ino
    except OSError:
        return None


def _quarantine_path(path: Path) -> bool:
    """Rename `path` so that no program obeys it. Return False if it no longer exists."""
    suffixes = (f"{QUARANTINE_SUFFIX}{index or ''}" for index in itertools.count())
    # A name in the home directory must also lose its leading dot.
    name = path.name.lstrip(".") if path.parent == Path.home().resolve() else path.name
    candidates = (path.with_name(name[:200] + suffix) for suffix in suffixes)
    destination = next(candidate for candidate in candidates if not os.path.lexists(candidate))
    try:
        if not os.access(path.parent, os.W_OK):
            path.parent.chmod(path.parent.stat().st_mode | stat.S_IWUSR)
        path.rename(destination)
    except FileNotFoundError:
        return False
    return True
