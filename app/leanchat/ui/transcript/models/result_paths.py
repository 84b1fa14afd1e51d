"""Selects the paths of a turn that may get a card."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from leanchat.core.messages import Message
from leanchat.documents.formats import DOCUMENT_SUFFIXES, IMAGE_SUFFIXES, get_suffix
from leanchat.documents.markdown.file_links import list_linked_paths

if TYPE_CHECKING:
    from leanchat.tools.checkpoints.changes import TurnChanges

MAX_PATH_COUNT = 50

_RESULT_SUFFIXES = (*DOCUMENT_SUFFIXES, *IMAGE_SUFFIXES, ".csv", ".tsv")
"""A diff says little about these, so they come first, and get a card when modified too."""


def list_result_paths(
    messages: Sequence[Message], changes: "TurnChanges | None"
) -> tuple[str, ...]:
    """Return the stored and linked files, then the created ones. Edited source is left out."""
    paths: list[str] = []
    for message in messages:
        if message.role == "tool":
            paths += (file.name for file in message.result.list_stored_files())
        elif message.role == "assistant":
            paths += list_linked_paths(message.text)
    # A command can change thousands of files, and this runs on the UI thread.
    files = [
        file
        for file in (changes.files[: MAX_PATH_COUNT * 10] if changes else ())
        if file.kind in ("created", "modified") and file.can_undo
    ]
    paths += (file.path for file in files if get_suffix(file.path) in _RESULT_SUFFIXES)
    paths += (file.path for file in files if file.kind == "created")
    return tuple(dict.fromkeys(paths))[:MAX_PATH_COUNT]
