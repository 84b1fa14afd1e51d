"""Identifies control files: those that a program outside the sandbox executes or obeys."""

import contextlib
import os
from pathlib import Path

_VERSION_CONTROL = """.git .gitconfig .gitmodules .githooks .husky .hg .svn .jj
    .pre-commit-config.yaml lefthook.yml .lefthook.yml"""
_AGENTS = """agents.md agents.override.md claude.md claude.local.md gemini.md skill.md .agents
    .claude .codex .gemini .cursor .cursorrules .windsurf .windsurfrules .clinerules .roo .kiro
    .continue .opencode opencode.json .aider.conf.yml .mcp.json mcp.json"""
_EDITORS = """.vscode .idea .zed .helix .devcontainer .devcontainer.json .dir-locals.el .exrc
    .nvim.lua .vimrc"""
_SHELLS = """.envrc .mise.toml mise.toml .profile .bashrc .bash_profile .bash_login .zshrc
    .zshenv .zprofile"""
_CONTINUOUS_INTEGRATION = ".github .gitlab-ci.yml .circleci"

_CONTROL_NAMES = frozenset(
    f"{_VERSION_CONTROL} {_AGENTS} {_EDITORS} {_SHELLS} {_CONTINUOUS_INTEGRATION}".split()
)


def is_control_name(name: str) -> bool:
    """Return whether a file or directory named `name` is a control file, at any depth.

    A `HEAD` file can make Git treat its directory as a repository, and load the `config` there.
    """
    # Windows ignores trailing dots and spaces, and an NTFS stream suffix.
    name = name.partition(":")[0].rstrip(". ")
    folded_name = name.casefold()
    return (
        folded_name in _CONTROL_NAMES or folded_name.endswith(".code-workspace") or name == "HEAD"
    )


def is_control_path(path: Path, granted_directory: Path) -> bool:
    """Return whether changing the resolved `path` changes a control file. Call it in a thread.

    This includes the target of a symbolic link with a control name in an ancestor directory, the
    hidden entries of the home directory, and a directory that contains a control file.
    """
    lineage = [path, *path.parents][: len(path.relative_to(granted_directory).parts)]
    home = Path.home().resolve()
    if any(
        is_control_name(entry.name) or (entry.parent == home and entry.name.startswith("."))
        for entry in lineage
    ):
        return True
    targets = (target for entry in lineage for target in _list_control_targets(entry.parent))
    if any(path.is_relative_to(target) or target.is_relative_to(path) for target in targets):
        return True
    return any(
        is_control_name(name)
        for _, directory_names, filenames in os.walk(path)
        for name in (*directory_names, *filenames)
    )


def _list_control_targets(directory: Path) -> list[Path]:
    with contextlib.suppress(OSError), os.scandir(directory) as entries:
        return [
            Path(os.path.realpath(entry))
            for entry in entries
            if entry.is_symlink() and is_control_name(entry.name)
        ]
    return []
