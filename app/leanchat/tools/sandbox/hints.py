"""The notes that tell the model what the sandbox did to its command."""

import re
from collections.abc import Sequence
from pathlib import Path

from leanchat.tools.sandbox.control_guard import QUARANTINE_SUFFIX

ACCESS_HINT = (
    "The sandbox may be the cause: it has no network, shows only the granted folders and "
    "toolchains, hides secrets, and keeps .git, settings and installed packages read-only. "
    "If the command needs more, set `unsandboxed`, which asks the user."
)
READ_ONLY_HINT = (
    "The sandbox may be the cause: it has no network, shows only the granted folders and "
    "toolchains, and hides secrets. The chat is in read-only mode, so the folders cannot be "
    "changed and `unsandboxed` is denied. Only the user can change the mode."
)

_SEARCHED_CHARACTER_COUNT = 20_000
_DENIAL = re.compile(
    r"(?i)read-only file system|permission denied|operation not permitted|resource busy"
    r"|network is unreachable|name resolution|could(?: not|n't) resolve|EAI_AGAIN"
)
_POSSIBLE_DENIAL = re.compile(
    r"(?i)no such file|ENOENT|not a git repository|cross-device|connect|getaddrinfo|dial tcp"
)


def suggests_denied_access(output: str, exit_code: int) -> bool:
    """Return whether a sandboxed command appears to have failed for lack of access."""
    tail = output[-_SEARCHED_CHARACTER_COUNT:]
    if _DENIAL.search(tail):
        return True
    # `curl --silent` prints nothing. Code 1 is usually `grep` or `test`, and high codes signals.
    return bool(exit_code and _POSSIBLE_DENIAL.search(tail)) or (1 < exit_code < 126 and not tail)


def format_paths(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths[:10])) + (", …" if len(paths) > 10 else "")


def format_quarantine_note(paths: Sequence[Path]) -> str:
    names = format_paths(paths)
    return (
        f"Renamed to *{QUARANTINE_SUFFIX}, because programs outside the sandbox would obey it: "
        f"{names}. To create it, use write_file or set `unsandboxed`; both ask the user."
    )
