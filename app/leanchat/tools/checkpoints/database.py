"""The SQLite file of the checkpoints, and the compressed file contents in it.

It is separate from the chats, so that backups and exports do not contain the user's files.
"""

import contextlib
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from msgspec import DecodeError

from leanchat.core.i18n import TranslatableString
from leanchat.tools.checkpoints.coverage import CheckpointError
from leanchat.tools.checkpoints.file_state import compute_digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMAT_VERSION = 1
BUSY_TIMEOUT_S = 10
RESERVED_DISK_BYTES = 200_000_000
"""Checkpoints leave this much free, so that chats can still be saved."""

_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE blobs (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE directories (path BLOB NOT NULL UNIQUE, summary BLOB, stamps BLOB, states BLOB);
CREATE TABLE roots (path BLOB, chat_id TEXT, used_at REAL, PRIMARY KEY (path, chat_id));
CREATE TABLE watches (
    key TEXT PRIMARY KEY, root BLOB, chat_id TEXT, round_key TEXT, is_uncertain INTEGER
);
CREATE TABLE changesets (
    key TEXT PRIMARY KEY,
    chat_id TEXT,
    round_key TEXT,
    root BLOB,
    status TEXT,
    created_at REAL,
    restore_count INTEGER DEFAULT 0
);
CREATE INDEX changesets_by_round ON changesets (round_key);
CREATE INDEX changesets_by_status ON changesets (status);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    changeset TEXT REFERENCES changesets ON DELETE CASCADE,
    path BLOB,
    before BLOB,
    after BLOB,
    is_undone INTEGER DEFAULT 0,
    is_restoring INTEGER DEFAULT 0
);
CREATE INDEX changes_by_changeset ON changes (changeset);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class CheckpointDatabase:
    """Opens one connection per operation, so any thread and any process can use it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextlib.contextmanager
    def begin_write(self) -> Iterator[sqlite3.Connection]:
        """Exclude all other writers, and commit on success. A damaged file is deleted."""
        with _translate_errors():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_name("write.lock"), mode=0o600):
                self.path.touch(0o600)
                try:
                    with contextlib.closing(self._open_connection()) as db:
                        if not _read_version(db):
                            db.executescript(_SCHEMA)
                        with db:
                            yield db
                except (sqlite3.DatabaseError, DecodeError) as error:
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                    if code in _DAMAGE_CODES or isinstance(error, DecodeError):
                        for path in self.path.parent.glob(f"{self.path.name}*"):
                            path.unlink()
                    raise

    @contextlib.contextmanager
    def begin_read(self) -> Iterator[sqlite3.Connection]:
        """Read a consistent state without waiting for a writer. A missing file reads as empty."""
        with _translate_errors(), contextlib.ExitStack() as stack:
            exists = self.path.exists()
            db = (
                stack.enter_context(contextlib.closing(self._open_connection())) if exists else None
            )
            if db is None or not _read_version(db):
                db = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))
                db.executescript(_SCHEMA)
            db.execute("BEGIN")
            yield db

    def get_available_bytes(self) -> int:
        """Return how much more may be written to the disk. It is negative below the reserve."""
        directory = next(filter(Path.exists, self.path.parents))
        return shutil.disk_usage(directory).free - RESERVED_DISK_BYTES

    def _open_connection(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=BUSY_TIMEOUT_S)
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        return db


class BlobTable:
    """File contents by digest. Equal contents are stored once."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._compressor = zstd.ZstdCompressor(level=1)

    def add_content(self, data: bytes) -> bytes:
        """Store `data`, and return its digest."""
        digest = compute_digest(data)
        if not self._db.execute("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchone():
            compressed = self._compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
            self._db.execute("INSERT INTO blobs VALUES (?, ?)", (digest, compressed))
        return digest

    def read_content(self, digest: bytes) -> bytes | None:
        """Return the content with `digest`, or None if it is missing or damaged."""
        row = self._db.execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()
        try:
            data = zstd.decompress(row[0]) if row else None
        except zstd.ZstdError:
            return None
        return data if data is not None and compute_digest(data) == digest else None


def create_disk_full_error() -> CheckpointError:
    return CheckpointError(TranslatableString("The disk is too full for a checkpoint."))


def _read_version(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise CheckpointError(TranslatableString("A newer Leanchat wrote the checkpoints."))
    return version


@contextlib.contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, DecodeError, OSError) as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
            raise create_disk_full_error() from error
        reason = getattr(error, "strerror", None) or str(error)
        raise CheckpointError(
            TranslatableString("The checkpoints can't be accessed: {reason}.", reason=reason)
        ) from error
