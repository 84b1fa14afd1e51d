"""Formats a changed file as a unified diff, or describes a change that has none."""

import stat
from collections.abc import Iterator

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.documents.text_encoding import decode_text
from leanchat.tools.builtin.diff import create_unified_diff
from leanchat.tools.checkpoints.changes import ChangedFile, FileDiff
from leanchat.tools.checkpoints.database import BlobTable
from leanchat.tools.checkpoints.file_state import FileState, is_same_content
from leanchat.tools.checkpoints.restore_plan import EXCLUDED_REASON, UNCERTAIN_REASON

MAX_DIFFED_BYTES = 2_000_000


def create_file_diff(file: ChangedFile, blobs: BlobTable) -> FileDiff:
    notes: list[str] = [UNCERTAIN_REASON] if file.is_uncertain else []
    hunks = []
    for before, after in _iterate_state_pairs(file):
        if before and after and before.mode != after.mode:
            notes.append(
                TranslatableString(
                    "The mode changed from {old} to {new}.",
                    old=stat.filemode(before.mode),
                    new=stat.filemode(after.mode),
                )
            )
        if before and after and is_same_content(before, after):
            continue
        try:
            hunks += _diff_contents(before, after, blobs)
        except LeanchatError as error:
            notes.append(error.message)
    return FileDiff(list(dict.fromkeys(notes)), hunks)


def _iterate_state_pairs(file: ChangedFile) -> Iterator[tuple[FileState | None, FileState | None]]:
    if file.kind == "moved":
        yield file.changes[0].before, file.changes[1].after
    else:
        yield from ((change.before, change.after) for change in file.changes)


def _diff_contents(
    before: FileState | None, after: FileState | None, blobs: BlobTable
) -> list[str]:
    """Return the lines of the hunks. The message of a `LeanchatError` says why there are none."""
    old_text, new_text = _load_text(before, blobs), _load_text(after, blobs)
    if old_text == new_text:
        if before and after and before.digest and after.digest:
            raise LeanchatError(TranslatableString("Only the encoding changed."))
        return []
    old_text, new_text = old_text.replace("\r\n", "\n"), new_text.replace("\r\n", "\n")
    if old_text == new_text:
        raise LeanchatError(TranslatableString("Only the line endings changed."))
    return create_unified_diff("", old_text, new_text).split("\n")[2:]


def _load_text(state: FileState | None, blobs: BlobTable) -> str:
    if state and state.exclusion:
        raise LeanchatError(EXCLUDED_REASON)
    if not state or state.is_directory:
        return ""
    if state.size_bytes > MAX_DIFFED_BYTES:
        raise LeanchatError(TranslatableString("The file is too large to compare."))
    data = blobs.read_content(state.digest)
    if data is None:
        raise LeanchatError(EXCLUDED_REASON)
    if state.is_link:
        return f"→ {data.decode(errors='replace')}\n"
    try:
        return decode_text("", data).text
    except LeanchatError as error:
        raise LeanchatError(TranslatableString("It is a binary file.")) from error
