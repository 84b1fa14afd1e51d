"""The view of the file system that a sandboxed command gets, independent of the backend."""

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Access = Literal["hidden", "read", "write"]

_MAX_LINK_DEPTH = 40


@dataclass
class SandboxLayout:
    """Access rules for resolved paths. The deepest rule applies, and the default is "hidden"."""

    rules: dict[Path, Access] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)
    """The targets of the symbolic links through which the user's paths reach the `rules`."""
    substitutes: dict[Path, Path] = field(default_factory=dict)
    """For a Git metadata file, the read-only file that the command sees in its place."""
    pinned_directories: set[Path] = field(default_factory=set)
    """Writable directories that cannot be renamed, which would move a protected path."""

    def get_access(self, path: Path) -> Access:
        for ancestor in _list_lineage(path):
            if access := self.rules.get(ancestor):
                return access
        return "hidden"

    def expose_path(self, path: Path, access: Access) -> None:
        """Add a rule for the target of `path`, if it exists."""
        if os.path.exists(path):  # noqa: PTH110 (never raises)
            self.links |= trace_links(path)
            self.rules[Path(os.path.realpath(path))] = access

    def protect_path(self, path: Path) -> None:
        """Make the resolved `path` read-only, if it is writable."""
        if self.get_access(path) == "write":
            self.rules[path] = "read"

    def hide_directory(self, directory: Path) -> None:
        """Hide `directory`, and override the rules for paths inside it."""
        for path in [path for path in self.rules if path.is_relative_to(directory)]:
            del self.rules[path]
        if os.path.lexists(directory):
            self.rules[directory] = "hidden"

    def finalize_rules(self) -> None:
        """Drop redundant rules, order the rest from the root down, and pin their ancestors."""
        rules, self.rules = self.rules, {}
        for path in sorted(rules, key=lambda path: len(path.parts)):
            if self.get_access(path) != rules[path]:
                self.rules[path] = rules[path]
        self.links = {link: target for link, target in self.links.items() if self._is_absent(link)}
        self.pinned_directories = {
            parent
            for parent in {parent for path in self.rules for parent in _list_lineage(path)}
            if parent not in self.rules and self.get_access(parent) == "write"
        }

    def _is_absent(self, path: Path) -> bool:
        return path not in self.rules and self.get_access(path) == "hidden"


@functools.lru_cache(maxsize=4096)
def _list_lineage(path: Path) -> tuple[Path, ...]:
    """Return `path` and its ancestors. Creating and hashing them dominates a layout's cost."""
    return (path, *path.parents)


def trace_links(path: Path) -> dict[Path, Path]:
    """Return each symbolic link that resolving the absolute `path` follows, with its target."""
    links: dict[Path, Path] = {}
    resolved, remaining_parts = path.anchor, list(path.parts[1:])
    while remaining_parts and len(links) < _MAX_LINK_DEPTH:
        entry = os.path.normpath(f"{resolved.rstrip(os.sep)}{os.sep}{remaining_parts.pop(0)}")
        if not os.path.islink(entry):  # noqa: PTH114 (never raises)
            resolved = entry
            continue
        link = Path(entry)
        if link in links:
            break
        links[link] = link.readlink()
        target = link.parent / links[link]
        resolved, remaining_parts = target.anchor, [*target.parts[1:], *remaining_parts]
    return links
