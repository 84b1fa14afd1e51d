"""Decides what a sandboxed command may read and write. Its functions block."""

import contextlib
import functools
import os
import stat
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leanchat.tools.checkpoints.coverage import ExclusionReason
from leanchat.tools.sandbox.git_support import expose_git_metadata
from leanchat.tools.sandbox.layout import SandboxLayout, trace_links
from leanchat.tools.sandbox.toolchains import ToolchainFinder, list_path_directories
from leanchat.tools.sandbox.workspace_scan import WorkspaceScan, find_secret_files

if sys.platform == "darwin":
    _SYSTEM_PATHS = """/usr /bin /sbin /etc /opt /nix /System/Library /System/Cryptexes /Library
        /System/Volumes/Preboot/Cryptexes /Applications /var/db/timezone /var/db/dyld /var/select
        /var/db/xcode_select_link"""
else:
    _SYSTEM_PATHS = """/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store
        /gnu/store /var/lib/dpkg /var/cache/fontconfig"""
_BUNDLER_CACHE_NAMES = (".cache", ".vite", ".vite-temp")


@dataclass(frozen=True)
class Workspace:
    """The directories of one command. All paths are resolved."""

    granted_directories: Sequence[Path]
    hidden_directories: Sequence[Path] = ()
    """Leanchat's own directories."""
    is_writable: bool = True
    exclusions: Mapping[Path, ExclusionReason] = field(default_factory=dict)
    """What the checkpoint does not hold. All but caches is read-only."""


def build_layout(
    workspace: Workspace,
    scan: WorkspaceScan,
    environment: Mapping[str, str],
    substitute_directory: Path,
) -> SandboxLayout:
    home = Path.home()
    statuses = map(os.stat, list_path_directories(environment))
    base = _build_base_layout(
        home,
        tuple(workspace.granted_directories),
        tuple(environment.items()),
        tuple((status.st_ino, status.st_ctime_ns) for status in statuses),
    )
    layout, home = SandboxLayout(dict(base.rules), dict(base.links)), Path(os.path.realpath(home))
    _add_workspace(layout, workspace, scan, environment)
    for path in (*scan.hidden_paths, *scan.unreadable_directories):
        # The target of a link such as `.env` is the secret.
        layout.rules[Path(os.path.realpath(path))] = "hidden"
    for path in (*find_secret_files(scan.config_files), *_list_sockets(), *_list_root_only_paths()):
        layout.rules[path] = "hidden"
    expose_git_metadata(layout, scan.control_paths, home, substitute_directory)
    for directory in workspace.hidden_directories:
        layout.hide_directory(directory)
    layout.finalize_rules()
    return layout


@functools.lru_cache(maxsize=8)
def _build_base_layout(
    home: Path,
    granted_directories: tuple[Path, ...],
    variables: tuple[tuple[str, str], ...],
    path_versions: tuple[tuple[int, int], ...],
) -> SandboxLayout:
    """Return the rules for the system and the toolchains. `path_versions` keys the cache."""
    layout = SandboxLayout(links=trace_links(home))
    for name in _SYSTEM_PATHS.split():
        layout.expose_path(Path(name), "read")
    home = Path(os.path.realpath(home))
    if layout.get_access(home) == "read":
        layout.rules[home] = "hidden"
    ToolchainFinder(layout, home, granted_directories).expose_toolchains(dict(variables))
    layout.finalize_rules()
    return layout


def _add_workspace(
    layout: SandboxLayout, workspace: Workspace, scan: WorkspaceScan, environment: Mapping[str, str]
) -> None:
    for directory in workspace.granted_directories:
        layout.expose_path(directory, "write" if workspace.is_writable else "read")
    # A directory with both `HEAD` and `objects` is a bare repository.
    repositories = [
        path.parent
        for path in scan.control_paths
        if path.name == "HEAD" and os.path.lexists(path.parent / "objects")
    ]
    # The user's shell runs what is on PATH, outside the sandbox.
    for path in (*scan.control_paths, *repositories, *list_path_directories(environment)):
        layout.protect_path(Path(os.path.realpath(path)))
    for path, reason in workspace.exclusions.items():
        if reason != "cache" and layout.get_access(path) == "write":
            layout.protect_path(path)
            if reason == "dependencies":
                layout.rules |= dict.fromkeys(_prepare_bundler_caches(path), "write")


def _prepare_bundler_caches(dependency_directory: Path) -> list[Path]:
    """Return the caches inside `node_modules`. Vite fails unless it can create its own."""
    caches = [dependency_directory / name for name in _BUNDLER_CACHE_NAMES]
    if os.path.lexists(dependency_directory / "vite"):
        for cache in caches:
            with contextlib.suppress(OSError):
                cache.mkdir()
    return [cache for cache in caches if os.path.isdir(cache) and not cache.is_symlink()]  # noqa: PTH112


def _list_sockets() -> list[Path]:
    """Return the bound Unix sockets, to which even a read-only mount permits a connection."""
    try:
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
    except OSError:
        return []
    names = {line[line.index(" /") + 1 :] for line in lines if " /" in line}
    return [Path(os.path.realpath(name)) for name in names if not name.startswith("/run/")]


@functools.cache
def _list_root_only_paths() -> list[Path]:
    """Return the files in /etc, such as `shadow`, that a command could read only as their owner."""
    if sys.platform == "win32" or os.geteuid() != 0:
        return []
    paths = []
    for parent, directory_names, filenames in os.walk(os.path.realpath("/etc")):
        for name in (*directory_names, *filenames):
            with contextlib.suppress(OSError):
                status = os.lstat(f"{parent}/{name}")
                if status.st_size and not status.st_mode & stat.S_IROTH:
                    paths.append(Path(parent, name))
    return paths
