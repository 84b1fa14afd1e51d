"""Finds the parts of the toolchains on PATH that a command needs, without their credentials."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from leanchat.system.secret_names import is_secret_filename
from leanchat.tools.sandbox.layout import SandboxLayout, trace_links

_PROGRAM_DIRECTORY_NAMES = ("bin", "sbin", "shims", "condabin")
_PREFIX_ENTRIES = frozenset(
    [
        "bin",
        "sbin",
        "shims",
        "lib",
        "lib32",
        "lib64",
        "libexec",
        "include",
        "pyvenv.cfg",
        "version",
        "versions",
        "installs",
        "plugins",
        "pyenv.d",
        "rbenv.d",
    ]
)
"""What is exposed of the parent of a program directory. Credentials are stored beside these."""
_PREFIX_ENTRIES_BY_MARKER = {
    "include": ("share",),
    "conda-meta": ("conda-meta", "share", "ssl"),
    "Cellar": ("Cellar", "opt", "share"),
    "go.env": ("go.env", "VERSION", "api", "pkg", "src"),
    "release": ("conf", "jmods"),
}
"""Further entries for a prefix that contains the marker: conda, Homebrew, Go, a JDK."""
_SHARED_PREFIX_ENTRIES = ("lib",)
"""What is exposed of `~/.local`, whose other directories contain the data of all programs."""
_HOME_PATHS = (
    ".cargo/git",
    ".cargo/registry",
    ".rustup",
    ".local/share/uv/python",
    ".pyenv/versions",
    ".volta/tools",
    "go/pkg/mod",
    ".python-version",
    ".tool-versions",
)
"""Interpreters, downloaded packages and version pins that are used without being on PATH."""
_PATHS_BY_VARIABLE = {
    "CARGO_HOME": ("git", "registry"),
    "RUSTUP_HOME": ("",),
    "GOPATH": ("pkg/mod",),
}


def list_path_directories(environment: Mapping[str, str]) -> list[Path]:
    entries = map(Path, environment.get("PATH", "").split(os.pathsep))
    return [entry for entry in entries if entry.is_absolute() and os.path.isdir(entry)]  # noqa: PTH112


class ToolchainFinder:
    """Adds read rules to a `layout` that has only those for the system.

    It ignores what is in `granted_directories`, where a command could have created a link.
    """

    def __init__(
        self, layout: SandboxLayout, home: Path, granted_directories: Sequence[Path]
    ) -> None:
        self._layout = layout
        self._home = home
        self._granted_directories = granted_directories
        self._visited: set[Path] = set()

    def expose_toolchains(self, environment: Mapping[str, str]) -> None:
        for directory in list_path_directories(environment):
            self._expose_program_directory(directory)
        for name in _HOME_PATHS:
            self._expose_path(self._home / name)
        for variable, names in _PATHS_BY_VARIABLE.items():
            if (root := Path(environment.get(variable, ""))).is_absolute():
                for name in names:
                    self._expose_path(root / name)

    def _expose_program_directory(self, directory: Path) -> None:
        real_directory = Path(os.path.realpath(directory))
        is_exposed = self._layout.get_access(real_directory) == "read"
        if not self._expose_path(directory) or real_directory in self._visited:
            return
        self._visited.add(real_directory)
        if is_exposed and real_directory.parts[1:2] == ("usr",) and "local" not in directory.parts:
            return  # The distribution's thousands of links stay inside the system directories.
        for entry in _list_entries(real_directory):
            if entry.is_symlink():
                self._expose_link_target(Path(entry))
            elif is_secret_filename(entry.name) and not os.access(entry, os.X_OK):
                self._layout.rules[Path(entry)] = "hidden"
        if real_directory.name in _PROGRAM_DIRECTORY_NAMES:
            for path in self._list_prefix_entries(real_directory.parent):
                self._expose_path(path)

    def _expose_link_target(self, link: Path) -> None:
        """Expose the program that `link` starts, as pipx and virtual environments create it."""
        target = Path(os.path.realpath(link))
        if self._layout.get_access(target) == "read":
            self._layout.links |= trace_links(link)
            return
        is_exposed = bool(shutil.which(target)) and self._expose_path(link)
        if is_exposed and target.parent.name in _PROGRAM_DIRECTORY_NAMES:
            self._expose_program_directory(target.parent)

    def _list_prefix_entries(self, prefix: Path) -> Iterator[Path]:
        if prefix in (self._home, self._home / ".local"):
            return (prefix / name for name in _SHARED_PREFIX_ENTRIES)
        names = {entry.name for entry in _list_entries(prefix)}
        exposed_names = _PREFIX_ENTRIES.union(
            *(entries for marker, entries in _PREFIX_ENTRIES_BY_MARKER.items() if marker in names)
        )
        return (prefix / name for name in names & exposed_names)

    def _expose_path(self, path: Path) -> bool:
        """Return whether `path` exists and may be exposed."""
        if not os.path.exists(path) or self._home.is_relative_to(os.path.realpath(path)):  # noqa: PTH110
            return False
        if any(map(self._is_in_project, (path, *trace_links(path)))):
            return False
        self._layout.expose_path(path, "read")
        return True

    def _is_in_project(self, path: Path) -> bool:
        """The hidden entries of a granted home directory are not part of the project."""
        is_home_setting = str(path).startswith(f"{self._home}{os.sep}.")
        return any(
            path.is_relative_to(directory)
            and not (is_home_setting and self._home.is_relative_to(directory))
            for directory in self._granted_directories
        )


def _list_entries(directory: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(directory))
    except OSError:
        return []
