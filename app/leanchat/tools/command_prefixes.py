"""Parses a command into a prefix that one remembered approval can cover."""

import re
import shlex

_PREFIX = re.compile(
    r"""(?:(?:uv|poetry|pdm)\ run\ |(?:\.?venv/bin/))?
    (?:(?:python[\d.]*|py)\ -m\ )?(?:pytest|unittest|mypy|ruff\ check|ruff\ format|flake8|pylint)
    | (?:npm|pnpm|yarn|bun)\ (?:test|run\ \w[\w:.-]*)
    | cargo\ (?:test|build|check|clippy) | go\ (?:test|build|vet) | dotnet\ (?:test|build)
    | make\ \w[\w.-]* | git\ (?:status|diff|log|show)""",
    re.VERBOSE,
)
"""Test runners, linters, build tools and Git's queries. Other arguments of a program such as `rm`
or `sh` would make it do something else."""
_MAX_PREFIX_WORDS = 6
_PLAIN_COMMAND = re.compile(r"""[\w ./:=,+'"-]+""", re.ASCII)
"""Has no operator, redirection, substitution, glob or escape of either bash or cmd.exe."""
_UNSAFE_ARGUMENT = re.compile(
    r"""(?:^|[=,\ ]|^-\w+)(?:/|[A-Za-z]:/) | (?:^|[/=,\ ]|^-\w+)\.\.(?:/|$)  # Leaves the directory.
    | ^[^-].*=  # Sets a variable.
    | ^-.*(?:exec|config|conf\b|eval|output|shell|script|basetemp|tool|flags|node-op|hook|:)
    | ^-[Eo]""",
    re.VERBOSE,
)


def parse_command_prefix(command: str) -> str | None:
    """Return the prefix of `command`, or None if only the exact command may be remembered."""
    if not _PLAIN_COMMAND.fullmatch(command):
        return None
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    for word_count in range(1, _MAX_PREFIX_WORDS + 1):
        prefix = shlex.join(words[:word_count])
        if _PREFIX.fullmatch(prefix):
            return None if any(map(_UNSAFE_ARGUMENT.search, words[word_count:])) else prefix
    return None
