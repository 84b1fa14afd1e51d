"""The last scanned state of each directory, as one row per directory."""

import os
import sqlite3
from collections.abc import Iterator, Sequence

from msgspec import Struct, msgpack

from leanchat.tools.checkpoints.coverage import ExclusionReason
from leanchat.tools.checkpoints.file_state import FileState

SEPARATOR = os.sep.encode()

Stamp = tuple[int, int, float, float, int, ExclusionReason | None]
"""Mode, size, mtime, ctime, inode and, for a directory, its exclusion. While the stamp of an entry
is unchanged, its content is not read again."""


class DirectorySummary(Struct, array_like=True, gc=False):
    """What a scan needs of an unchanged directory."""

    exclusions: dict[bytes, ExclusionReason]
    size_bytes: int
    """The total size of the files that are not excluded."""


_decode_summary = msgpack.Decoder(DirectorySummary).decode
_decode_stamps = msgpack.Decoder(dict[bytes, Stamp | None]).decode
_decode_states = msgpack.Decoder(dict[bytes, FileState]).decode

_IN_TREE = "(path = ?1 OR (path > ?2 AND path < ?3))"


class DirectoryIndex:
    """Rows are keyed by absolute path, so chats and nested granted directories share them."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def load_tree(self, root: bytes) -> dict[bytes, tuple[bytes, DirectorySummary]]:
        """Return the encoded stamps and the summary of `root` and of each directory below it."""
        rows = self._db.execute(
            f"SELECT path, stamps, summary FROM directories WHERE {_IN_TREE}", _get_range(root)
        )
        return {path: (stamps, _decode_summary(summary)) for path, stamps, summary in rows}

    def load_directory(
        self, path: bytes
    ) -> tuple[dict[bytes, Stamp | None], dict[bytes, FileState]] | None:
        """Return the stamps and states of the entries of `path`, or None if it is not indexed."""
        query = "SELECT stamps, states FROM directories WHERE path = ?"
        row = self._db.execute(query, (path,)).fetchone()
        return (_decode_stamps(row[0]), _decode_states(row[1])) if row else None

    def save_directory(
        self,
        path: bytes,
        summary: DirectorySummary,
        stamps: dict[bytes, Stamp | None],
        states: dict[bytes, FileState],
    ) -> None:
        """A stamp of None makes the next scan read that entry again."""
        values = map(msgpack.encode, (summary, stamps, states))
        self._db.execute("REPLACE INTO directories VALUES (?, ?, ?, ?)", (path, *values))

    def iterate_descendants(self, path: bytes) -> Iterator[tuple[bytes, FileState]]:
        pending_paths = [path]
        while pending_paths:
            directory = pending_paths.pop()
            _, states = self.load_directory(directory) or ({}, {})
            for name, state in states.items():
                yield join_path(directory, name), state
                if state.is_directory and not state.exclusion:
                    pending_paths.append(join_path(directory, name))

    def iterate_digests(self) -> Iterator[bytes]:
        for [states] in self._db.execute("SELECT states FROM directories"):
            yield from (state.digest for state in _decode_states(states).values())

    def delete_tree(self, root: bytes, kept_roots: Sequence[bytes] = ()) -> None:
        query = f"SELECT path FROM directories WHERE {_IN_TREE}"
        for [path] in self._db.execute(query, _get_range(root)).fetchall():
            if not is_in_any_tree(path, kept_roots):
                self._db.execute("DELETE FROM directories WHERE path = ?", (path,))


def join_path(directory: bytes, name: bytes) -> bytes:
    return directory.removesuffix(SEPARATOR) + SEPARATOR + name


def is_in_tree(path: bytes, root: bytes) -> bool:
    return path == root or path.startswith(join_path(root, b""))


def is_in_any_tree(path: bytes, roots: Sequence[bytes]) -> bool:
    return any(is_in_tree(path, root) for root in roots)


def _get_range(root: bytes) -> tuple[bytes, bytes, bytes]:
    prefix = join_path(root, b"")
    return root, prefix, prefix[:-1] + bytes([prefix[-1] + 1])
