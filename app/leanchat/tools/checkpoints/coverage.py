"""What a checkpoint holds of the granted directories, and what it omits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from leanchat.core.errors import LeanchatError

ExclusionReason = Literal[
    "git",  # a `.git` directory or file
    "dependencies",  # `node_modules` or a virtual environment
    "large",  # a file over `MAX_FILE_BYTES`, or one for which no space is left
    "unreadable",  # no read permission, or a cloud placeholder
    "secret",  # by its name
    "application",  # one of Leanchat's own directories
    "special",  # a socket, FIFO, device or junction
    "cache",  # `__pycache__`, or a directory with `CACHEDIR.TAG`
]


class CheckpointError(LeanchatError):
    """A checkpoint cannot be created or read."""


@dataclass(frozen=True)
class Coverage:
    """The result of scanning a chat's directories. Paths are absolute."""

    exclusions: Mapping[Path, ExclusionReason] = field(default_factory=dict)
    """The topmost paths whose content is not stored."""
    error: str = ""
    """Why changes cannot be undone. Empty if they can."""
    is_complete: bool = True
    """False if the scan ended early, so that `exclusions` is partial."""


def merge_coverages(coverages: Sequence[Coverage]) -> Coverage:
    return Coverage(
        {path: reason for coverage in coverages for path, reason in coverage.exclusions.items()},
        next((coverage.error for coverage in coverages if coverage.error), ""),
        all(coverage.is_complete for coverage in coverages),
    )
