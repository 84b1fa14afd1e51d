"""Compares a directory tree with the index, stores the new contents, and lists the changes."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISDIR

from msgspec import msgpack

from leanchat.core.i18n import TranslatableString
from leanchat.tools.checkpoints.changes import PathChange
from leanchat.tools.checkpoints.coverage import Coverage, ExclusionReason
from leanchat.tools.checkpoints.database import BlobTable, create_disk_full_error
from leanchat.tools.checkpoints.directory_index import (
    DirectoryIndex,
    DirectorySummary,
    Stamp,
    is_in_any_tree,
    join_path,
)
from leanchat.tools.checkpoints.exclusions import ExclusionRules
from leanchat.tools.checkpoints.file_state import FileState, is_same_state, read_state

MAX_ENTRY_COUNT = 250_000
MAX_TREE_BYTES = 2_000_000_000
COARSE_TIMESTAMP_S = 2.0
FINE_TIMESTAMP_S = 0.05
"""A file that is younger than its timestamp's resolution can change without a new timestamp."""

_UNRECORDED_REASONS = ("cache", "special", "application")
"""The creation or deletion of such a path is not a change."""


@dataclass
class _Listing:
    """A directory whose entries differ from the index."""

    path: bytes
    stamps: dict[bytes, Stamp]
    summary: DirectorySummary


class TreeScanner:
    """One scan of `root`. Changes are listed only inside `watched_roots`, whose index is current.

    It first only lists the directories, so that a tree over the limits is refused before any file
    is read. A watched tree is never refused, because its changes must stay undoable.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        rules: ExclusionRules,
        root: bytes,
        watched_roots: Sequence[bytes],
        cancel_event: threading.Event,
    ) -> None:
        self.changes: list[PathChange] = []
        self._index = DirectoryIndex(db)
        self._blobs = BlobTable(db)
        self._rules = rules
        self._root = root
        self._watched_roots = watched_roots
        self._is_watched = is_in_any_tree(root, watched_roots)
        self._cancel_event = cancel_event
        self._started_at = time.time()
        self._indexed = self._index.load_tree(root)
        self._listings: list[_Listing] = []
        self._new_directories: set[bytes] = set()
        self._exclusions: dict[Path, ExclusionReason] = {}
        self._entry_count = self._tree_bytes = self._growth_bytes = self._budget_bytes = 0

    def check_tree(self, available_bytes: int) -> Coverage:
        """List the directories and check the limits, without reading a file or writing."""
        is_complete = self._list_tree()
        return Coverage(self._exclusions, self._check_limits(available_bytes), is_complete)

    def scan_tree(self, available_bytes: int) -> Coverage:
        """Update the index and `changes`, adding at most `available_bytes` of content."""
        coverage = self.check_tree(available_bytes)
        if self._is_watched or (coverage.is_complete and not coverage.error):
            self._budget_bytes = min(available_bytes, MAX_TREE_BYTES)
            for listing in self._listings:
                if not self._is_canceled:
                    self._update_directory(listing)
        return coverage

    @property
    def _is_canceled(self) -> bool:
        return self._cancel_event.is_set() and not self._is_watched

    def _add_exclusion(self, path: bytes, reason: ExclusionReason) -> None:
        self._exclusions[Path(os.fsdecode(path))] = reason

    def _list_tree(self) -> bool:
        """Return whether all directories were listed. Parents precede their children."""
        pending_paths = [self._root]
        while pending_paths:
            path = pending_paths.pop()
            try:
                pending_paths += self._list_directory(path)
            except OSError:
                self._add_exclusion(path, "unreadable")
            if self._is_canceled or (self._entry_count > MAX_ENTRY_COUNT and not self._is_watched):
                return False
        return True

    def _list_directory(self, path: bytes) -> list[bytes]:
        """Compare the entries of `path` with the index, and return the subdirectories to list."""
        try:
            with os.scandir(path) as iterator:
                entries = list(iterator)
        except (FileNotFoundError, NotADirectoryError):
            entries = []
        stamps: dict[bytes, Stamp] = {}
        subdirectories = []
        for entry in entries:
            try:
                status = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            mode, inode = status.st_mode, status.st_ino
            if not S_ISDIR(mode):
                size_bytes = status.st_size
                stamps[entry.name] = mode, size_bytes, status.st_mtime, status.st_ctime, inode, None
                continue
            reason = self._rules.classify_directory(entry, is_indexed=entry.path in self._indexed)
            has_identity = reason and reason not in _UNRECORDED_REASONS
            stamps[entry.name] = (
                mode,
                0,
                status.st_mtime if has_identity else 0.0,
                0.0,
                inode,
                reason,
            )
            if not reason:
                subdirectories.append(entry.path)
        indexed_stamps, summary = self._indexed.get(path) or (b"", DirectorySummary({}, 0))
        if msgpack.encode(stamps) != indexed_stamps:
            self._growth_bytes -= summary.size_bytes
            summary = self._summarize_entries(entries, stamps)
            self._growth_bytes += summary.size_bytes
            self._listings.append(_Listing(path, stamps, summary))
        self._entry_count += len(stamps)
        self._tree_bytes += summary.size_bytes
        for name, exclusion in summary.exclusions.items():
            self._add_exclusion(join_path(path, name), exclusion)
        return subdirectories

    def _summarize_entries(
        self, entries: list[os.DirEntry[bytes]], stamps: dict[bytes, Stamp]
    ) -> DirectorySummary:
        summary = DirectorySummary({}, 0)
        for entry in entries:
            if entry.name not in stamps:
                continue
            mode, size_bytes, _, _, _, reason = stamps[entry.name]
            if reason := (reason if S_ISDIR(mode) else self._rules.classify_file(entry)):
                summary.exclusions[entry.name] = reason
            else:
                summary.size_bytes += size_bytes
        return summary

    def _check_limits(self, available_bytes: int) -> str:
        directory = os.fsdecode(self._root)
        if self._entry_count > MAX_ENTRY_COUNT:
            return TranslatableString(
                "{directory} has more than {count} files, too many for a checkpoint.",
                directory=directory,
                count=f"{MAX_ENTRY_COUNT:,}",
            )
        if self._tree_bytes > MAX_TREE_BYTES:
            return TranslatableString(
                "{directory} holds more than {size} GB, too much for a checkpoint.",
                directory=directory,
                size=f"{MAX_TREE_BYTES / 10**9:g}",
            )
        has_space = available_bytes > max(self._growth_bytes, 0)
        return "" if has_space else create_disk_full_error().message

    def _update_directory(self, listing: _Listing) -> None:
        is_new = listing.path in self._new_directories
        indexed = None if is_new else self._index.load_directory(listing.path)
        old_stamps, old_states = indexed or ({}, {})
        stamps: dict[bytes, Stamp | None] = {**listing.stamps}
        states = {}
        for name, stamp in listing.stamps.items():
            reason = listing.summary.exclusions.get(name)
            if reason in _UNRECORDED_REASONS:
                continue
            if stamp == old_stamps.get(name):
                states[name] = old_states[name]
                continue
            path = join_path(listing.path, name)
            state = self._read_entry(path, stamp, reason)
            if state:
                states[name] = state
                if state.exclusion:
                    self._add_exclusion(path, state.exclusion)
            if not state or state.exclusion != reason or self._is_racy(stamp):
                stamps[name] = None
        # The entries of a directory that was excluded or unreadable until now are not new.
        is_known = is_new or indexed is not None
        is_recorded = is_known and is_in_any_tree(listing.path, self._watched_roots)
        for name in old_states | states if is_recorded else old_states:
            before, after = old_states.get(name), states.get(name)
            if before is not after:
                self._handle_change(join_path(listing.path, name), before, after, is_recorded)
        self._index.save_directory(listing.path, listing.summary, stamps, states)

    def _read_entry(
        self, path: bytes, stamp: Stamp, reason: ExclusionReason | None
    ) -> FileState | None:
        size_bytes = stamp[1]
        if size_bytes and not reason:
            if size_bytes > self._budget_bytes or self._is_canceled:
                reason = "large"
            else:
                self._budget_bytes -= size_bytes
        return read_state(path, self._blobs.add_content, reason)

    def _is_racy(self, stamp: Stamp) -> bool:
        changed_at = stamp[2] if sys.platform == "win32" else stamp[3]
        resolution_s = COARSE_TIMESTAMP_S if changed_at.is_integer() else FINE_TIMESTAMP_S
        return changed_at > self._started_at - resolution_s

    def _handle_change(
        self, path: bytes, before: FileState | None, after: FileState | None, is_recorded: bool
    ) -> None:
        was_directory = before is not None and before.is_directory
        is_directory = after is not None and after.is_directory
        if is_recorded and not is_same_state(before, after):
            self.changes.append(PathChange(path, before, after))
        if before and was_directory and not before.exclusion and not is_directory:
            descendants = self._index.iterate_descendants(path)
            self.changes += (PathChange(child, state, None) for child, state in descendants)
            self._index.delete_tree(path)
        elif is_recorded and is_directory and not was_directory:
            self._new_directories.add(path)
