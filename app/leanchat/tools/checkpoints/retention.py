"""Bounds the checkpoints in age and size, and erases those of deleted chats."""

import json
import sqlite3
import time
from collections.abc import Collection

from leanchat.tools.checkpoints.directory_index import DirectoryIndex
from leanchat.tools.checkpoints.journal import Journal

MAX_AGE_S = 30 * 86_400
MAX_STORE_BYTES = 5_000_000_000
EVICTION_TARGET = 0.8
"""The share of `MAX_STORE_BYTES` to which eviction reduces the store, so that it is rare."""

_USAGES = (
    "(SELECT chat_id, created_at AS used_at FROM changesets"
    " UNION ALL SELECT chat_id, used_at FROM roots WHERE path NOT IN (SELECT root FROM watches))"
)
_IS_ERASED = "chat_id IN (SELECT value FROM json_each(?))"


def is_pruning_due(db: sqlite3.Connection, erased_chat_ids: Collection[str]) -> bool:
    row = db.execute(
        f"SELECT 1 FROM {_USAGES} WHERE used_at < ? OR {_IS_ERASED}",
        (time.time() - MAX_AGE_S, json.dumps([*erased_chat_ids])),
    ).fetchone()
    return row is not None


def prune_records(db: sqlite3.Connection, erased_chat_ids: Collection[str]) -> None:
    """Delete what has expired or belongs to `erased_chat_ids`."""
    chat_ids = json.dumps([*erased_chat_ids])
    db.execute(f"DELETE FROM watches WHERE {_IS_ERASED}", (chat_ids,))
    _delete_records(db, time.time() - MAX_AGE_S, chat_ids)


def enforce_size_limit(db: sqlite3.Connection) -> None:
    """Above `MAX_STORE_BYTES`, delete unreferenced contents, and then the oldest records."""
    if _get_used_bytes(db) <= MAX_STORE_BYTES:
        return
    _delete_unreferenced_blobs(db)
    while _get_used_bytes(db) > MAX_STORE_BYTES * EVICTION_TARGET:
        times = [used_at for [used_at] in db.execute(f"SELECT used_at FROM {_USAGES} ORDER BY 1")]
        if len(times) <= 1:
            return
        _delete_records(db, times[(len(times) - 1) // 4], "[]")


def _delete_records(db: sqlite3.Connection, used_until: float, erased_chat_ids: str) -> None:
    parameters = (used_until, erased_chat_ids)
    db.execute(f"DELETE FROM changesets WHERE created_at <= ? OR {_IS_ERASED}", parameters)
    watched_roots = [root for [root] in db.execute("SELECT root FROM watches")]
    rows = db.execute(f"SELECT path, {_IS_ERASED} FROM roots", (erased_chat_ids,)).fetchall()
    db.execute(
        f"DELETE FROM roots WHERE (used_at <= ? OR {_IS_ERASED})"
        " AND path NOT IN (SELECT root FROM watches)",
        parameters,
    )
    kept_roots = {root for [root] in db.execute("SELECT path FROM roots")}
    # An index that another chat shares can still refer to a file that an erased chat wrote.
    stale_roots = {root for root, is_erased in rows if is_erased or root not in kept_roots}
    for root in stale_roots:
        DirectoryIndex(db).delete_tree(root, kept_roots=watched_roots)
    _delete_unreferenced_blobs(db)


def _delete_unreferenced_blobs(db: sqlite3.Connection) -> None:
    digests = {digest for [digest] in db.execute("SELECT digest FROM blobs")}
    digests.difference_update(DirectoryIndex(db).iterate_digests(), Journal(db).iterate_digests())
    db.executemany("DELETE FROM blobs WHERE digest = ?", ((digest,) for digest in digests))


def _get_used_bytes(db: sqlite3.Connection) -> int:
    query = (
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(db.execute(query).fetchone()[0])
