"""The recorded changes, from a single path up to a whole turn."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import Message
from leanchat.tools.checkpoints.file_state import FileState

ChangeKind = Literal["created", "modified", "deleted", "moved"]
RestoreDirection = Literal["undo", "redo"]


class ChangeOwner(Struct, frozen=True):
    """The round that a change belongs to, and the chat with which it is erased."""

    chat_id: str
    round_key: str


class PathChange(Struct, frozen=True, gc=False):
    """The states of an absolute `path` before and after a call."""

    path: bytes
    before: FileState | None
    after: FileState | None


class RecordedChange(Struct, gc=False):
    """Consecutive changes of one path, between which nobody else changed it."""

    path: str
    before: FileState | None
    after: FileState | None
    row_ids: list[int]
    root: str
    """The granted directory."""
    is_undone: bool
    is_uncertain: bool
    """Whether the user or another chat may have made the change."""
    is_restoring: bool
    """Whether a process was killed during an Undo or Redo of the change."""


class ChangedFile(Struct, frozen=True, gc=False):
    """One entry of a review. A directory has one only if no entry below it implies it."""

    path: str
    name: str
    """For display: relative to the granted directory, and with a final slash for a directory."""
    kind: ChangeKind
    changes: Sequence[RecordedChange]
    """More than one if the file was changed by someone else between two calls, or partly undone."""
    source_path: str = ""
    source_name: str = ""
    """The path and the name before a move."""

    def format_name(self, arrow: str = "->") -> str:
        return f"{self.source_name} {arrow} {self.name}" if self.source_name else self.name

    @property
    def can_undo(self) -> bool:
        return not all(change.is_undone for change in self.changes)

    @property
    def can_redo(self) -> bool:
        return any(change.is_undone for change in self.changes)

    @property
    def is_uncertain(self) -> bool:
        return any(change.is_uncertain for change in self.changes)


@dataclass(frozen=True, eq=False)
class TurnChanges:
    """What some rounds changed. It is compared by identity, since it can list many files."""

    round_keys: tuple[str, ...]
    files: Sequence[ChangedFile]
    is_incomplete: bool
    """Whether a command ran without a checkpoint."""
    undoable_count: int
    redoable_count: int


class FileDiff(Struct, frozen=True):
    """How one file changed."""

    notes: Sequence[str]
    """Sentences on what `lines` cannot show, such as a new mode or binary content."""
    lines: Sequence[str]
    """The hunks of a unified diff, without the file header."""

    def count_lines(self, marker: Literal["+", "-"]) -> int:
        return sum(line.startswith(marker) for line in self.lines)


class SkippedFile(Struct, frozen=True):
    """A file that Undo or Redo left as it is."""

    path: str
    name: str
    reason: str
    is_uncertain: bool = False
    """Whether it was skipped only because someone else may have made the change."""

    def format_message(self) -> str:
        return TranslatableString("Skipped {name}: {reason}", name=self.name, reason=self.reason)


class RestoreReport(Struct, frozen=True):
    """The result of an Undo or a Redo."""

    restored_names: Sequence[str]
    skipped_files: Sequence[SkippedFile]


def get_round_key(reply: Message) -> str:
    """Identify the round of `reply`. Unlike its ID, the key survives a fork and is never reused."""
    return f"{reply.position}@{reply.created_at!r}"


def get_parent_path(path: str) -> str:
    return os.path.dirname(path)  # noqa: PTH120
