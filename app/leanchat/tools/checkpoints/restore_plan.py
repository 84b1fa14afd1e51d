"""Decides, without writing, which changes an Undo or a Redo can restore."""

import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leanchat.core.i18n import TranslatableString
from leanchat.tools.checkpoints.changes import RecordedChange, RestoreDirection, get_parent_path
from leanchat.tools.checkpoints.file_state import (
    FileState,
    is_same_content,
    is_same_state,
    read_state,
)
from leanchat.tools.checkpoints.review import find_moves, group_by_path

CHANGED_REASON = TranslatableString("It has changed since.")
UNCERTAIN_REASON = TranslatableString("You or another program may have made this change.")
EXCLUDED_REASON = TranslatableString("Checkpoints do not hold its content.")
BLOCKED_MOVE_REASON = TranslatableString("The other end of its move has changed since.")
MISSING_ROOT_REASON = TranslatableString("Its granted folder was moved, deleted or disconnected.")


@dataclass(eq=False)
class RestoreStep:
    """Takes `path` from its `current` state to `target`."""

    path: str
    current: FileState | None
    source: FileState | None
    """The recorded state that `current` corresponds to."""
    target: FileState | None
    changes: list[RecordedChange]
    donor: "RestoreStep | None" = None
    """The step whose file is renamed to `path`, because its content is not stored."""


class RestorePlan:
    """The `steps` for `changes`, by path, and the `skip_reasons` of the other paths.

    A path can be in both, if only its later changes can be undone.
    """

    def __init__(
        self,
        changes: Sequence[RecordedChange],
        direction: RestoreDirection,
        *,
        includes_uncertain: bool,
    ) -> None:
        self.steps: dict[str, RestoreStep] = {}
        self.skip_reasons: dict[str, str] = {}
        self.moves: list[tuple[str, str]] = []
        """The paths that a content leaves and arrives at."""
        self._is_undo = direction == "undo"
        self._skips_uncertain = self._is_undo and not includes_uncertain
        pending = [change for change in changes if change.is_undone != self._is_undo]
        self._void_changes = [c for c in pending if is_same_state(c.before, c.after)]
        pending = [change for change in pending if not is_same_state(change.before, change.after)]
        changes_by_path = group_by_path(pending[::-1] if self._is_undo else pending)
        missing_roots = self._find_missing_roots(group[0] for group in changes_by_path.values())
        for path, path_changes in changes_by_path.items():
            if path_changes[0].root in missing_roots:
                self.skip_reasons[path] = MISSING_ROOT_REASON
                continue
            try:
                self._plan_path(path, path_changes)
            except OSError as error:
                self.skip_reasons[path] = format_os_error(error)
        for deletion, creation in find_moves(pending):
            self._plan_move(*((creation, deletion) if self._is_undo else (deletion, creation)))
        donors = {step.donor for step in self.steps.values()}
        for step in list(self.steps.values()):
            if not _is_restorable(step, is_donor=step in donors):
                self.skip_step(step.path, EXCLUDED_REASON)

    def list_changes(self) -> list[RecordedChange]:
        """Return the changes of the steps, and those that canceled each other out."""
        step_changes = (change for step in self.steps.values() for change in step.changes)
        return [*step_changes, *self._void_changes]

    def skip_step(self, path: str, reason: str) -> None:
        del self.steps[path]
        self.skip_reasons[path] = reason

    def _find_missing_roots(self, first_changes: Iterable[RecordedChange]) -> set[str]:
        """A root in which no path is expected is left out: the turn may have deleted it."""
        roots = {c.root for c in first_changes if (c.after if self._is_undo else c.before)}
        return {root for root in roots if not os.path.isdir(root)}  # noqa: PTH112 (never raises)

    def _plan_path(self, path: str, changes: list[RecordedChange]) -> None:
        state = current = read_current_state(path)
        for change in changes:
            source, target = change.before, change.after
            if self._is_undo:
                source, target = target, source
            is_resumed = change.is_restoring and _is_intermediate_state(state, changes)
            if not (is_resumed or is_same_state(state, source) or is_same_state(state, target)):
                self.skip_reasons[path] = CHANGED_REASON
                return
            if change.is_uncertain and self._skips_uncertain:
                self.skip_reasons[path] = UNCERTAIN_REASON
                return
            step = self.steps.setdefault(path, RestoreStep(path, current, source, target, []))
            state = step.target = target
            step.changes.append(change)

    def _plan_move(self, origin: RecordedChange, destination: RecordedChange) -> None:
        """Keep the file at `origin` unless its content arrives at `destination`."""
        origin_step, step = self.steps.get(origin.path), self.steps.get(destination.path)
        if not origin_step or origin_step.changes[0] is not origin:
            return
        if not step or not any(change is destination for change in step.changes):
            self.skip_step(origin.path, BLOCKED_MOVE_REASON)
            return
        self.moves.append((origin.path, destination.path))
        if step.changes[-1] is destination and origin_step.current and origin_step.source:
            is_excluded = origin_step.source.exclusion or (step.target and step.target.exclusion)
            if is_excluded and is_same_content(origin_step.current, origin_step.source):
                step.donor = origin_step


def read_current_state(path: str) -> FileState | None:
    """Like `read_state`, but a path below a symbolic link does not exist."""
    return None if has_linked_parent(path) else read_state(path)


def has_linked_parent(path: str) -> bool:
    parent = get_parent_path(path)
    return os.path.normcase(os.path.realpath(parent)) != os.path.normcase(parent)


def format_os_error(error: OSError) -> str:
    return TranslatableString("It can't be written: {reason}.", reason=error.strerror)


def _is_intermediate_state(state: FileState | None, changes: list[RecordedChange]) -> bool:
    """Whether a crash in a restore can have left `state`: no content, or a known one."""
    if state is None or (stat.S_ISREG(state.mode) and not state.size_bytes):
        return True
    known_states = (known for change in changes for known in (change.before, change.after))
    return any(known and is_same_content(state, known) for known in known_states)


def _is_restorable(step: RestoreStep, *, is_donor: bool) -> bool:
    """Excluded content cannot be written, and is destroyed only to bring back a stored file."""
    current, target = step.current, step.target
    if step.donor or (current and target and is_same_content(current, target)):
        return True
    if target and target.exclusion:
        return False
    if is_donor or not (current and step.source and step.source.exclusion):
        return True
    return target is not None and stat.S_ISREG(target.mode) and stat.S_ISREG(current.mode)
