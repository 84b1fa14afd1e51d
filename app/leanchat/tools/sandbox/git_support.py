"""Keeps Git's read-only commands working in the sandbox, without exposing its credentials."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.documents.file_reader import read_regular_file
from leanchat.system.atomic_write import write_atomically
from leanchat.system.redaction import redact_diagnostic
from leanchat.tools.builtin.git_index import find_git_directory
from leanchat.tools.sandbox.layout import SandboxLayout

_SECTION = re.compile(r"^[ \t]*\[(\w+).*?(?=^[ \t]*\[|\Z)", re.MULTILINE | re.DOTALL)
_GLOBAL_SECTIONS = ("core", "filter", "init", "safe", "user")
_CREDENTIAL_SECTIONS = ("credential", "http", "url", "sendemail")
_ASSUME_VALID_BIT = 0x80


def expose_git_metadata(
    layout: SandboxLayout, control_paths: Sequence[Path], home: Path, output_directory: Path
) -> None:
    """Add the repositories among `control_paths`, and the user's Git settings, to `layout`.

    The substitute files are written to `output_directory`.
    """
    for path in (home / ".gitconfig", home / ".config/git/config"):
        with contextlib.suppress(LeanchatError):
            config = _filter_config(path, is_global=True)
            layout.substitutes[path] = _write_substitute(path, config, output_directory)
    for name in ("ignore", "attributes"):
        layout.expose_path(home / ".config/git" / name, "read")
    for root in [path.parent for path in control_paths if path.name == ".git"]:
        with contextlib.suppress(LeanchatError, OSError, ValueError):
            _expose_repository(layout, root, output_directory)


def _expose_repository(layout: SandboxLayout, root: Path, output_directory: Path) -> None:
    git_directory = common_directory = find_git_directory(root).resolve()
    # Git writes this back link when the user adds a worktree.
    back_link = git_directory / "gitdir"
    if back_link.is_file() and _read_path(back_link) == root / ".git":
        common_directory = _read_path(git_directory / "commondir")
        is_outside = layout.get_access(git_directory) == "hidden"
        if is_outside and git_directory.parent == common_directory / "worktrees":
            layout.expose_path(common_directory, "read")
    layout.protect_path(common_directory)
    if "hidden" in map(layout.get_access, (git_directory, common_directory)):
        return
    config_file, index_file = common_directory / "config", git_directory / "index"
    if config_file.is_symlink() or index_file.is_symlink():
        return
    config = _filter_config(config_file, is_global=False)
    if config != read_regular_file(config_file, "config"):
        layout.substitutes[config_file] = _write_substitute(config_file, config, output_directory)
    if hooks_path := re.search(rb"(?im)^\s*hooksPath\s*=\s*\"?([^\"\n]+)", config):
        hooks_directory = (root / os.fsdecode(hooks_path[1]).strip()).resolve()
        if hooks_directory.is_dir():
            layout.protect_path(hooks_directory)
    hidden_names = [
        os.fsencode(path.relative_to(root))
        for path, access in layout.rules.items()
        if access == "hidden" and path.is_relative_to(root)
    ]
    if hidden_names and (index := _mark_unchanged(index_file, hidden_names)):
        layout.substitutes[index_file] = _write_substitute(index_file, index, output_directory)


def _read_path(file: Path) -> Path:
    return (file.parent / os.fsdecode(read_regular_file(file, file.name, 4096)).strip()).resolve()


def _filter_config(config_file: Path, *, is_global: bool) -> bytes:
    def filter_section(section: re.Match[str]) -> str:
        name = section[1].lower()
        is_kept = name in _GLOBAL_SECTIONS if is_global else name not in _CREDENTIAL_SECTIONS
        return redact_diagnostic(section[0]) if is_kept else ""

    text = read_regular_file(config_file, config_file.name).decode("latin-1")
    return _SECTION.sub(filter_section, text).encode("latin-1")


def _mark_unchanged(index_file: Path, hidden_names: Iterable[bytes]) -> bytes | None:
    """Return the index with the assume-valid flag set on the hidden files, or None if it has none.

    Git would otherwise report them as changed. In versions 2 and 3 of the format, an entry's name
    follows 16 bits of flags, which end in the length of the name.
    """
    original = read_regular_file(index_file, "index")
    index = bytearray(original)
    for name in hidden_names:
        for match in re.finditer(re.escape(name) + rb"(?:/[^\0]*)?(?=\0)", original):
            flags_offset = match.start() - 2
            if int.from_bytes(original[flags_offset : match.start()]) == len(match[0]):
                index[flags_offset] |= _ASSUME_VALID_BIT
    return None if index == original else bytes(index)


def _write_substitute(original: Path, content: bytes, output_directory: Path) -> Path:
    """Git compares the index's modification time with those of its entries, so that is kept."""
    mtime_ns = original.stat().st_mtime_ns
    substitute = output_directory / f"{hashlib.sha256(content).hexdigest()}-{mtime_ns}"
    if not substitute.exists():
        write_atomically(substitute, content)
        os.utime(substitute, ns=(mtime_ns, mtime_ns))
    return substitute
