"""Inserts passages into the contentless FTS5 table `words`, and deletes them."""

import json
import sqlite3
import zlib

MAX_BATCH_BYTES = 16_000_000
AUTOMERGE_SEGMENT_COUNT = 8
"""With SQLite's default of 4, a large import spends much of its time merging index segments."""


def encode_passage(text: str) -> bytes:
    """Return the normalized UTF-8 text that is indexed for the passage `text`."""
    from leanchat.store.search.tokenizer import normalize_for_index  # Slow to import.

    return normalize_for_index(text).encode()


def compute_checksum(indexed_text: bytes) -> int:
    return zlib.crc32(indexed_text) >> 1


def insert_passage(db: sqlite3.Connection, passage_id: int, indexed_text: bytes) -> None:
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (passage_id, indexed_text))


def delete_passage(db: sqlite3.Connection, passage_id: int, indexed_text: bytes) -> None:
    """Delete a passage. `indexed_text` must be what was inserted, or the index is corrupted."""
    db.execute(
        "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (passage_id, indexed_text)
    )


class IndexBatch:
    """Indexes many passages in one statement, during which SQLite releases the GIL."""

    def __init__(self, db: sqlite3.Connection) -> None:
        db.execute(
            "INSERT INTO words (words, rank) VALUES ('automerge', ?)", (AUTOMERGE_SEGMENT_COUNT,)
        )
        self._db = db
        self._buffer = bytearray()
        self._spans: list[tuple[int, int, int]] = []
        """Each passage's id, its start in `_buffer` (from 1, as in SQL) and its length."""

    def add_passage(self, passage_id: int, indexed_text: bytes) -> None:
        self._spans.append((passage_id, len(self._buffer) + 1, len(indexed_text)))
        self._buffer += indexed_text
        if len(self._buffer) > MAX_BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        self._db.execute(
            "INSERT INTO words (rowid, text) SELECT json_extract(value, '$[0]'),"
            " substr(?, json_extract(value, '$[1]'), json_extract(value, '$[2]'))"
            " FROM json_each(?)",
            (self._buffer, json.dumps(self._spans)),
        )
        self._buffer, self._spans = bytearray(), []
