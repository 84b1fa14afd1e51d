"""The blocking operations on checkpoints. Each is one transaction, and any process may run it."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from leanchat.core.i18n import TranslatableString
from leanchat.system.atomic_write import remove_temporary_files
from leanchat.system.directories import AppDirectories
from leanchat.tools.checkpoints import retention
from leanchat.tools.checkpoints.changes import (
    ChangedFile,
    ChangeOwner,
    FileDiff,
    RecordedChange,
    RestoreDirection,
    RestoreReport,
    SkippedFile,
    TurnChanges,
    get_parent_path,
)
from leanchat.tools.checkpoints.coverage import CheckpointError, Coverage
from leanchat.tools.checkpoints.database import (
    BlobTable,
    CheckpointDatabase,
    create_disk_full_error,
)
from leanchat.tools.checkpoints.exclusions import ExclusionRules
from leanchat.tools.checkpoints.file_diff import create_file_diff
from leanchat.tools.checkpoints.file_state import read_state
from leanchat.tools.checkpoints.journal import ChangesetColumn, Journal
from leanchat.tools.checkpoints.legacy_records import import_record
from leanchat.tools.checkpoints.recorder import (
    Recorder,
    create_watch_lock,
    list_watches,
    release_watch_lock,
)
from leanchat.tools.checkpoints.restore_plan import (
    BLOCKED_MOVE_REASON,
    UNCERTAIN_REASON,
    RestorePlan,
)
from leanchat.tools.checkpoints.restorer import Restorer
from leanchat.tools.checkpoints.review import list_changed_files
from leanchat.tools.checkpoints.scanner import TreeScanner

REFUSAL_TTL_S = 60


class CheckpointStore:
    """All methods raise `CheckpointError` if the database cannot be accessed."""

    def __init__(self, directories: AppDirectories) -> None:
        self._database = CheckpointDatabase(directories.checkpoints_file)
        self._rules = ExclusionRules(directories.protected_directories)
        self._watch_locks: dict[str, BaseFileLock] = {}
        self._refusals: dict[Path, tuple[float, Coverage]] = {}
        """The expiry time and the result for each directory that is over a limit."""

    def check_directory(self, root: Path, cancel_event: threading.Event) -> Coverage:
        """Return what a checkpoint of `root` would cover, without creating it."""
        with self._database.begin_read() as db:
            scanner = TreeScanner(db, self._rules, bytes(root), (), cancel_event)
            return self._scan_unless_refused(
                root, lambda: scanner.check_tree(self._database.get_available_bytes())
            )

    def start_watch(
        self,
        watch_key: str,
        root: Path,
        owner: ChangeOwner,
        cancel_event: threading.Event,
        *,
        is_background: bool = False,
    ) -> Coverage:
        """Create a checkpoint of `root`. Changes in it belong to `owner` until `stop_watch`."""
        with self._begin_write() as recorder:
            coverage = self._scan_unless_refused(
                root, lambda: recorder.scan_root(bytes(root), cancel_event=cancel_event)
            )
            recorder.register_root(bytes(root), owner.chat_id)
            if coverage.error:
                recorder.journal.add_changeset(owner, bytes(root), "missing", ())
            elif not cancel_event.is_set():
                self._watch_locks[watch_key] = create_watch_lock(self._database, watch_key)
                self._watch_locks[watch_key].acquire()
                recorder.add_watch(watch_key, bytes(root), owner, is_background=is_background)
            return coverage

    def stop_watch(self, watch_key: str) -> None:
        """Record the last changes. If that fails, the next transaction does it."""
        if lock := self._watch_locks.pop(watch_key, None):
            with contextlib.ExitStack() as stack:
                stack.callback(release_watch_lock, lock)
                with self._begin_write() as recorder:
                    recorder.remove_watch(watch_key)

    def confirm_background_changes(self, chat_id: str, recorded_since: float) -> None:
        with self._begin_write() as recorder:
            recorder.journal.confirm_background_changes(chat_id, recorded_since)

    def transfer_watches(self, chat_id: str, round_key: str | None) -> None:
        with self._begin_write() as recorder:
            recorder.transfer_watches(chat_id, round_key)

    def check_write(self, path: Path) -> None:
        """Raise `CheckpointError` unless a change of `path` can be undone."""
        with self._database.begin_read():
            state = read_state(str(path))
            if state and state.exclusion:
                raise CheckpointError(
                    TranslatableString("A checkpoint cannot hold {name}.", name=path.name)
                )
            if self._database.get_available_bytes() < (state.size_bytes if state else 0):
                raise create_disk_full_error()
        is_directory = state is not None and state.is_directory
        if is_directory and (error := self.check_directory(path, threading.Event()).error):
            raise CheckpointError(error)

    def record_write(
        self,
        owner: ChangeOwner,
        root: Path,
        paths: Sequence[Path],
        write_paths: Callable[[], None],
    ) -> str:
        """Call `write_paths`, which may change `paths` and create their parents.

        Return the key of the changeset. The previous states are on disk before the call.
        """
        new_parents = [p for path in paths for p in path.parents if not os.path.lexists(p)]
        raw_paths = [bytes(path) for path in dict.fromkeys([*new_parents, *paths])]
        has_tree = any(path.is_dir() and not path.is_symlink() for path in paths)
        tree_roots = [bytes(path) for path in paths] if has_tree else []
        with self._begin_write() as recorder:
            recorder.scan_watches(raw_paths)
            for tree_root in tree_roots:
                if error := recorder.scan_root(tree_root).error:
                    raise CheckpointError(error)
                recorder.register_root(tree_root, owner.chat_id)
            key = recorder.open_changeset(owner, bytes(root), raw_paths)
            recorder.db.commit()
            try:
                write_paths()
            finally:
                changes = [c for tree in tree_roots for c in recorder.scan_unowned_tree(tree)]
                changes = recorder.complete_changeset(key, "complete", changes)
                recorder.scan_watches({change.path for change in changes}, ignores_paths=True)
                recorder.db.commit()
            return key

    def restore_changes(
        self,
        column: ChangesetColumn,
        keys: Sequence[str],
        direction: RestoreDirection,
        paths: Collection[str] | None,
        *,
        includes_uncertain: bool,
    ) -> RestoreReport:
        """Undo or redo the changesets whose `column` is in `keys`: all files, or only `paths`."""
        with self._begin_write() as recorder:
            journal = recorder.journal
            raw_paths = {os.fsencode(change.path) for change in journal.load_changes(column, keys)}
            recorder.scan_watches(raw_paths)
            changes = journal.load_changes(column, keys)
            files = list_changed_files(changes)
            if paths is not None:
                files = [file for file in files if file.path in paths or file.source_path in paths]
                changes = _select_changes(changes, files)
            for parent in {get_parent_path(c.path) for c in changes if c.is_restoring}:
                remove_temporary_files(Path(parent))
            plan = RestorePlan(changes, direction, includes_uncertain=includes_uncertain)
            journal.mark_restoring(plan.list_changes(), is_restoring=True)
            recorder.db.commit()
            Restorer(plan, recorder.blobs).apply_steps()
            journal.mark_undone(plan.list_changes(), is_undone=direction == "undo")
            journal.mark_restoring(changes, is_restoring=False)
            recorder.scan_watches(set(map(os.fsencode, plan.steps)), ignores_paths=True)
        return _create_report(files, plan)

    def import_legacy_records(self, records: Mapping[str, Any]) -> None:
        with self._begin_write() as recorder:
            for key, value in records.items():
                import_record(recorder, key, value)

    def maintain_records(self, erased_chat_ids: Collection[str]) -> bool:
        """Recover from a kill, and prune. Return whether anything may have changed."""
        is_pruning_due = has_open_calls = True  # Only a write replaces a damaged database.
        with contextlib.suppress(CheckpointError), self._database.begin_read() as db:
            is_pruning_due = retention.is_pruning_due(db, erased_chat_ids)
            has_open_calls = bool(list_watches(db) or Journal(db).list_open_keys())
        if is_pruning_due or has_open_calls:
            with self._begin_write() as recorder:
                if is_pruning_due:
                    retention.prune_records(recorder.db, erased_chat_ids)
                    recorder.db.commit()
                    recorder.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return is_pruning_due or has_open_calls

    def load_turns(self, key_groups: Sequence[Sequence[str]]) -> list[TurnChanges | None]:
        """Return the changes of each group of round keys, or None if it has none."""
        with self._database.begin_read() as db:
            journal = Journal(db)
            statuses = journal.load_statuses("round_key", [k for keys in key_groups for k in keys])
            stored_keys = {key for key, _ in statuses}
            turns: list[TurnChanges | None] = []
            for keys in key_groups:
                is_stored = not stored_keys.isdisjoint(keys)
                changes = journal.load_changes("round_key", keys) if is_stored else []
                files = list_changed_files(changes)
                turn = TurnChanges(
                    tuple(keys),
                    files,
                    is_incomplete=any((key, "missing") in statuses for key in keys),
                    undoable_count=sum(file.can_undo for file in files),
                    redoable_count=sum(file.can_redo for file in files),
                )
                turns.append(turn if files else None)
            return turns

    def load_diffs(self, files: Sequence[ChangedFile]) -> list[FileDiff]:
        with self._database.begin_read() as db:
            blobs = BlobTable(db)
            return [create_file_diff(file, blobs) for file in files]

    def load_undone_flags(self, changeset_keys: Collection[str]) -> dict[str, bool]:
        with self._database.begin_read() as db:
            return Journal(db).load_undone_flags(changeset_keys)

    def load_restore_counts(self) -> dict[str, int]:
        with self._database.begin_read() as db:
            return Journal(db).load_restore_counts()

    def _scan_unless_refused(self, root: Path, scan_root: Callable[[], Coverage]) -> Coverage:
        """Listing a tree that is over a limit takes seconds, so the result is reused."""
        expires_at, coverage = self._refusals.get(root, (0, None))
        if coverage is None or time.monotonic() > expires_at:
            coverage = scan_root()
            if coverage.error not in ("", create_disk_full_error().message):
                self._refusals[root] = time.monotonic() + REFUSAL_TTL_S, coverage
        return coverage

    @contextlib.contextmanager
    def _begin_write(self) -> Iterator[Recorder]:
        with self._database.begin_write() as db:
            recorder = Recorder(self._database, db, self._rules)
            recorder.recover_interrupted_calls()
            yield recorder
            retention.enforce_size_limit(db)


def _select_changes(
    changes: Sequence[RecordedChange], files: Sequence[ChangedFile]
) -> list[RecordedChange]:
    """Return the changes of `files`, and the creations and deletions of their parents."""
    paths = {change.path for file in files for change in file.changes}
    parent_paths = {str(parent) for path in paths for parent in Path(path).parents}
    return [
        change
        for change in changes
        if change.path in paths
        or (change.path in parent_paths and not (change.before and change.after))
    ]


def _create_report(files: Sequence[ChangedFile], plan: RestorePlan) -> RestoreReport:
    restored_names, skipped_files = [], []
    for file in files:
        reasons = filter(None, map(plan.skip_reasons.get, (file.path, file.source_path)))
        if reason := min(reasons, key=lambda reason: reason == BLOCKED_MOVE_REASON, default=""):
            is_uncertain = reason == UNCERTAIN_REASON
            skipped_files.append(SkippedFile(file.path, file.name, reason, is_uncertain))
        elif file.path in plan.steps:
            restored_names.append(file.format_name())
    return RestoreReport(restored_names, skipped_files)
