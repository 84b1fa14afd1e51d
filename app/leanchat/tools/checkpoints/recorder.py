"""Attributes the changes that scans find to the rounds that watch those directories.

A watch lasts as long as a command. What changes outside all watches is the user's.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from msgspec import Struct

from leanchat.system.atomic_write import remove_temporary_files
from leanchat.tools.checkpoints.changes import ChangeOwner, PathChange
from leanchat.tools.checkpoints.coverage import Coverage
from leanchat.tools.checkpoints.database import BlobTable, CheckpointDatabase
from leanchat.tools.checkpoints.directory_index import is_in_tree
from leanchat.tools.checkpoints.exclusions import ExclusionRules
from leanchat.tools.checkpoints.file_state import is_same_state, read_state
from leanchat.tools.checkpoints.journal import ChangesetStatus, Journal
from leanchat.tools.checkpoints.scanner import TreeScanner


class Watch(Struct, frozen=True):
    """A row of the table `watches`. Its process holds the lock that `create_watch_lock` returns."""

    key: str
    root: bytes
    chat_id: str
    round_key: str
    is_uncertain: bool
    """Whether its command is in the background or was killed, so the user may be editing files."""


def create_watch_lock(database: CheckpointDatabase, key: str) -> BaseFileLock:
    return FileLock(database.path.with_name(f"watch-{key}.lock"), mode=0o600, thread_local=False)


def release_watch_lock(lock: BaseFileLock) -> None:
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)


def list_watches(db: sqlite3.Connection) -> list[Watch]:
    return [Watch(*row) for row in db.execute("SELECT * FROM watches ORDER BY rowid")]


class Recorder:
    """The operations of one write transaction."""

    def __init__(
        self, database: CheckpointDatabase, db: sqlite3.Connection, rules: ExclusionRules
    ) -> None:
        self.db = db
        self.journal = Journal(db)
        self.blobs = BlobTable(db)
        self._database = database
        self._rules = rules

    def scan_root(
        self,
        root: bytes,
        ignored_paths: Collection[bytes] = (),
        cancel_event: threading.Event | None = None,
    ) -> Coverage:
        """Scan `root`, and give its changes, except `ignored_paths`, to the watches over them."""
        watches = list_watches(self.db)
        coverage, changes = self._scan_tree(root, [watch.root for watch in watches], cancel_event)
        changes_by_roots: dict[tuple[bytes, ...], list[PathChange]] = defaultdict(list)
        watched_roots = dict.fromkeys(watch.root for watch in watches)
        for change in changes:
            if change.path not in ignored_paths:
                roots = tuple(path for path in watched_roots if is_in_tree(change.path, path))
                changes_by_roots[roots].append(change)
        for roots, root_changes in changes_by_roots.items():
            self._attribute_changes(root_changes, [w for w in watches if w.root in roots])
        return coverage

    def scan_watches(self, paths: Collection[bytes], *, ignores_paths: bool = False) -> None:
        """Scan the watched directories that contain one of `paths`.

        Call it before writing `paths`, and with `ignores_paths` afterwards, so that a running
        command is credited with its own changes only.
        """
        for root in dict.fromkeys(watch.root for watch in list_watches(self.db)):
            if any(is_in_tree(path, root) for path in paths):
                self.scan_root(root, paths if ignores_paths else ())

    def scan_unowned_tree(self, root: bytes) -> list[PathChange]:
        """Return the changes below `root` since its last scan, without storing them."""
        return self._scan_tree(root, [root], None)[1]

    def register_root(self, root: bytes, chat_id: str) -> None:
        """Keep the index of `root` until it expires or `chat_id` is erased."""
        self.db.execute("REPLACE INTO roots VALUES (?, ?, ?)", (root, chat_id, time.time()))

    def add_watch(self, key: str, root: bytes, owner: ChangeOwner, *, is_background: bool) -> None:
        values = (key, root, owner.chat_id, owner.round_key, is_background)
        self.db.execute("INSERT INTO watches VALUES (?, ?, ?, ?, ?)", values)

    def remove_watch(self, key: str) -> None:
        for watch in list_watches(self.db):
            if watch.key == key:
                self.scan_root(watch.root)
        self.db.execute("DELETE FROM watches WHERE key = ?", (key,))

    def transfer_watches(self, chat_id: str, round_key: str | None) -> None:
        """Record the chat's changes so far. Later ones go to `round_key`, if it is given."""
        for root in {watch.root for watch in list_watches(self.db) if watch.chat_id == chat_id}:
            self.scan_root(root)
        self.db.execute(
            "UPDATE watches SET round_key = coalesce(?, round_key) WHERE chat_id = ?",
            (round_key, chat_id),
        )

    def open_changeset(self, owner: ChangeOwner, root: bytes, paths: Iterable[bytes]) -> str:
        """Store the current states of `paths`, and return the key for `complete_changeset`."""
        changes = [PathChange(p, read_state(p, self.blobs.add_content), None) for p in paths]
        return self.journal.add_changeset(owner, root, "open", changes)

    def complete_changeset(
        self, key: str, status: ChangesetStatus, tree_changes: Sequence[PathChange] = ()
    ) -> list[PathChange]:
        """Record how the paths of `key` have changed, after `tree_changes`. Return the changes."""
        changes = list(tree_changes)
        for path, before in self.journal.load_previous_states(key).items():
            # An inaccessible path must not keep the changeset open, or every recovery would fail.
            with contextlib.suppress(OSError):
                after = read_state(path, self.blobs.add_content)
                if not is_same_state(before, after):
                    changes.append(PathChange(path, before, after))
        self.journal.complete_changeset(key, status, changes)
        return changes

    def recover_interrupted_calls(self) -> None:
        """Record what the calls of a killed process changed. The user may have edited since."""
        for key in self.journal.list_open_keys():
            for path in self.journal.load_previous_states(key):
                remove_temporary_files(Path(os.fsdecode(path)).parent)
            self.complete_changeset(key, "uncertain")
        abandoned_keys = [w.key for w in list_watches(self.db) if self._is_abandoned(w)]
        for key in abandoned_keys:
            self.db.execute("UPDATE watches SET is_uncertain = 1 WHERE key = ?", (key,))
        for key in abandoned_keys:
            self.remove_watch(key)

    def _is_abandoned(self, watch: Watch) -> bool:
        lock = create_watch_lock(self._database, watch.key)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        release_watch_lock(lock)
        return True

    def _scan_tree(
        self, root: bytes, watched_roots: Sequence[bytes], cancel_event: threading.Event | None
    ) -> tuple[Coverage, list[PathChange]]:
        scanner = TreeScanner(
            self.db, self._rules, root, watched_roots, cancel_event or threading.Event()
        )
        return scanner.scan_tree(self._database.get_available_bytes()), scanner.changes

    def _attribute_changes(self, changes: list[PathChange], watches: list[Watch]) -> None:
        """If calls of several chats ran at once, each chat gets `changes` as uncertain."""
        foreground_watches = [watch for watch in watches if not watch.is_uncertain]
        watches_by_chat = {watch.chat_id: watch for watch in foreground_watches or watches}
        status: ChangesetStatus = "complete" if foreground_watches else "background"
        if len(watches_by_chat) > 1:
            status = "uncertain"
        for watch in watches_by_chat.values():
            owner = ChangeOwner(watch.chat_id, watch.round_key)
            self.journal.add_changeset(owner, watch.root, status, changes)
