"""Converts the Undo records of store format 1, one per write, to changesets."""

import base64
import os
import stat
import zlib
from pathlib import Path
from typing import Any

import msgspec

from leanchat.tools.checkpoints.changes import ChangeOwner, PathChange
from leanchat.tools.checkpoints.file_state import FileState, compute_digest, read_state
from leanchat.tools.checkpoints.recorder import Recorder

_DEFAULT_FILE_MODE = stat.S_IFREG | 0o644


class _UndoRecord(msgspec.Struct):
    path: str
    encoded_old_data: str | None = msgspec.field(name="before")
    """Compressed with zlib and encoded as Base64. None if the write created the file."""
    new_digest: str = msgspec.field(name="after")
    created_directory_count: int = msgspec.field(name="new_folders")


def import_record(recorder: Recorder, key: str, value: Any) -> None:
    """Store the record `value` as a changeset. `key`, "undo/CHAT_ID/…", is also its round key."""
    if recorder.journal.load_statuses("key", [key]):
        return
    record = msgspec.convert(value, _UndoRecord)
    path, new_digest = Path(record.path), bytes.fromhex(record.new_digest)

    def store_new_content(data: bytes) -> bytes:
        digest = compute_digest(data)
        return recorder.blobs.add_content(data) if digest == new_digest else digest

    # The record has no metadata, which a write did not change.
    current = read_state(record.path, store_new_content)
    if not (current and stat.S_ISREG(current.mode)):
        current = FileState(_DEFAULT_FILE_MODE)
    before = None
    if record.encoded_old_data is not None:
        old_data = zlib.decompress(base64.b64decode(record.encoded_old_data))
        old_digest = recorder.blobs.add_content(old_data)
        before = FileState(current.mode, old_digest, len(old_data), current.inode)
    after = FileState(current.mode, new_digest, current.size_bytes, current.inode)
    changes = [
        PathChange(os.fsencode(directory), None, read_state(str(directory)))
        for directory in path.parents[: record.created_directory_count]
        if directory.is_dir() and not directory.is_symlink()
    ]
    changes.append(PathChange(os.fsencode(path), before, after))
    owner = ChangeOwner(key.split("/")[1], key)
    root = os.fsencode(path.parents[record.created_directory_count])
    recorder.journal.add_changeset(owner, root, "complete", changes, key)
