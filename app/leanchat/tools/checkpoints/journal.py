"""The stored changes. A changeset is what one scan or one file tool's call recorded."""

import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import msgpack

from leanchat.tools.checkpoints.changes import ChangeOwner, PathChange, RecordedChange
from leanchat.tools.checkpoints.file_state import FileState, is_same_state

ChangesetStatus = Literal[
    "complete",
    "uncertain",  # the user or another chat may have made the changes
    "background",  # uncertain too, unless a background command finishes in the same run
    "open",  # a file tool is writing; only the previous states are known
    "missing",  # a call ran without a checkpoint
]
ChangesetColumn = Literal["round_key", "key"]

_decode_state = msgpack.Decoder(FileState | None).decode
_IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))"


class Journal:
    """Reads and writes the tables `changesets` and `changes`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add_changeset(
        self,
        owner: ChangeOwner,
        root: bytes,
        status: ChangesetStatus,
        changes: Iterable[PathChange],
        key: str = "",
    ) -> str:
        """Store `changes`, and return `key`, which defaults to a random one."""
        key = key or os.urandom(12).hex()
        self._db.execute(
            "INSERT INTO changesets VALUES (?, ?, ?, ?, ?, ?, 0)",
            (key, owner.chat_id, owner.round_key, root, status, time.time()),
        )
        self._insert_changes(key, changes)
        return key

    def complete_changeset(
        self, key: str, status: ChangesetStatus, changes: Iterable[PathChange]
    ) -> None:
        """Replace the changes of the open changeset `key`."""
        self._db.execute("DELETE FROM changes WHERE changeset = ?", (key,))
        self._db.execute("UPDATE changesets SET status = ? WHERE key = ?", (status, key))
        self._insert_changes(key, changes)

    def confirm_background_changes(self, chat_id: str, recorded_since: float) -> None:
        self._db.execute(
            "UPDATE changesets SET status = 'complete'"
            " WHERE status = 'background' AND chat_id = ? AND created_at >= ?",
            (chat_id, recorded_since),
        )

    def list_open_keys(self) -> list[str]:
        return [key for [key] in self._db.execute("SELECT key FROM changesets WHERE status='open'")]

    def load_previous_states(self, key: str) -> dict[bytes, FileState | None]:
        rows = self._db.execute("SELECT path, before FROM changes WHERE changeset = ?", (key,))
        return {path: _decode_state(before) for path, before in rows}

    def load_statuses(self, column: ChangesetColumn, keys: Collection[str]) -> set[tuple[str, str]]:
        """Return the key and the status of each changeset whose `column` is in `keys`."""
        query = f"SELECT {column}, status FROM changesets WHERE {column} {_IN_JSON_ARRAY}"
        return set(self._db.execute(query, (json.dumps([*keys]),)))

    def load_changes(self, column: ChangesetColumn, keys: Sequence[str]) -> list[RecordedChange]:
        """Return the changes of the changesets whose `column` is in `keys`.

        `keys` must be in chronological order. Consecutive changes of a path are merged.
        """
        rows = self._db.execute(
            "SELECT id, path, before, after, root, is_undone, status != 'complete', is_restoring"
            " FROM (SELECT key AS key_index, value FROM json_each(?))"
            f" JOIN changesets ON {column} = value JOIN changes ON changeset = key"
            " WHERE status != 'open' ORDER BY key_index, id",
            (json.dumps([*keys]),),
        )
        changes = []
        latest_by_path: dict[bytes, RecordedChange] = {}
        for row_id, path, before, after, root, *flags in rows:
            states = _decode_state(before), _decode_state(after)
            is_undone, is_uncertain, is_restoring = map(bool, flags)
            latest = latest_by_path.get(path)
            if (
                latest
                and (latest.is_undone, latest.is_uncertain) == (is_undone, is_uncertain)
                and is_same_state(latest.after, states[0])
            ):
                latest.after = states[1]
                latest.row_ids.append(row_id)
                latest.is_restoring |= is_restoring
                continue
            latest_by_path[path] = change = RecordedChange(
                os.fsdecode(path),
                *states,
                [row_id],
                os.fsdecode(root),
                is_undone,
                is_uncertain,
                is_restoring,
            )
            changes.append(change)
        return changes

    def load_restore_counts(self) -> dict[str, int]:
        """Return, by round key, a number that grows with each Undo and Redo in that round."""
        rows = self._db.execute(
            "SELECT round_key, sum(restore_count) FROM changesets WHERE restore_count GROUP BY 1"
        )
        return dict(rows)

    def load_undone_flags(self, keys: Collection[str]) -> dict[str, bool]:
        """Return, for each stored changeset among `keys`, whether its last change is undone."""
        rows = self._db.execute(
            "SELECT changeset, is_undone, max(id) FROM changes"
            f" WHERE changeset {_IN_JSON_ARRAY} GROUP BY changeset",
            (json.dumps([*keys]),),
        )
        return {key: bool(is_undone) for key, is_undone, _ in rows}

    def mark_restoring(self, changes: Sequence[RecordedChange], *, is_restoring: bool) -> None:
        query = f"UPDATE changes SET is_restoring = ? WHERE id {_IN_JSON_ARRAY}"
        self._db.execute(query, (is_restoring, _encode_row_ids(changes)))

    def mark_undone(self, changes: Sequence[RecordedChange], *, is_undone: bool) -> None:
        row_ids = _encode_row_ids(changes)
        query = f"UPDATE changes SET is_undone = ? WHERE id {_IN_JSON_ARRAY}"
        self._db.execute(query, (is_undone, row_ids))
        self._db.execute(
            "UPDATE changesets SET restore_count = restore_count + 1"
            f" WHERE key IN (SELECT changeset FROM changes WHERE id {_IN_JSON_ARRAY})",
            (row_ids,),
        )

    def iterate_digests(self) -> Iterator[bytes]:
        for row in self._db.execute("SELECT before, after FROM changes"):
            yield from (state.digest for state in map(_decode_state, row) if state)

    def _insert_changes(self, key: str, changes: Iterable[PathChange]) -> None:
        self._db.executemany(
            "INSERT INTO changes (changeset, path, before, after) VALUES (?, ?, ?, ?)",
            (
                (key, change.path, msgpack.encode(change.before), msgpack.encode(change.after))
                for change in changes
            ),
        )


def _encode_row_ids(changes: Sequence[RecordedChange]) -> str:
    return json.dumps([row_id for change in changes for row_id in change.row_ids])
