"""Collects the paths that a listing or a search skipped, for a note to the model."""

from collections import defaultdict
from typing import Literal

from leanchat.core.text import format_single_line

SkipReason = Literal["hidden or secret", "ignored by Git", "linked", "binary"]

MAX_EXAMPLE_COUNT = 3
MAX_EXAMPLE_LENGTH = 60


class SkippedPaths:
    """The skipped paths, by reason. A directory counts as one path."""

    def __init__(self) -> None:
        self._paths: dict[SkipReason, list[str]] = defaultdict(list)

    def add_path(self, reason: SkipReason, path: str) -> None:
        self._paths[reason].append(path)

    def format_notes(self) -> list[str]:
        """Return one note that counts the paths and names some, or none if none was skipped."""
        groups = [_format_group(reason, paths) for reason, paths in sorted(self._paths.items())]
        if not groups:
            return []
        hint = " To include one, give it as path." if self._paths.keys() - {"binary"} else ""
        return [f"Skipped: {'; '.join(groups)}.{hint}"]


def _format_group(reason: SkipReason, paths: list[str]) -> str:
    directories_first = sorted(paths, key=lambda path: not path.endswith("/"))
    example_count = 1 if reason == "binary" else MAX_EXAMPLE_COUNT
    examples = [
        format_single_line(path, MAX_EXAMPLE_LENGTH) for path in directories_first[:example_count]
    ]
    if len(paths) > example_count:
        examples.append("…")
    return f"{len(paths)} {reason} ({', '.join(examples)})"
