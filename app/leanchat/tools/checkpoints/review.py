"""Groups recorded changes into the files that a review lists."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from leanchat.core.invisible_characters import escape_invisible_characters
from leanchat.tools.checkpoints.changes import (
    ChangedFile,
    ChangeKind,
    RecordedChange,
    get_parent_path,
)
from leanchat.tools.checkpoints.file_state import is_same_content, is_same_state


def group_by_path(changes: Iterable[RecordedChange]) -> dict[str, list[RecordedChange]]:
    changes_by_path = defaultdict(list)
    for change in changes:
        changes_by_path[change.path].append(change)
    return dict(changes_by_path)


def find_moves(changes: Sequence[RecordedChange]) -> list[tuple[RecordedChange, RecordedChange]]:
    """Pair each deletion with a change that put the same file or content at another path."""
    deletions: dict[Hashable, list[RecordedChange]] = defaultdict(list)
    for change in reversed(changes):
        before = change.before
        if before and not change.after and (before.exclusion or not before.is_directory):
            deletions[before.identity].append(change)
            if before.digest and before.size_bytes:
                deletions[before.digest].append(change)
    moves = []
    paired_ids = set()
    for key_name in ("identity", "digest"):  # Among equal contents, the inode decides.
        for change in changes if deletions else ():
            if not change.after or id(change) in paired_ids:
                continue
            candidates = deletions.get(getattr(change.after, key_name), [])
            while candidates and id(candidates[-1]) in paired_ids:
                candidates.pop()
            if candidates and _is_move(candidates[-1], change):
                moves.append((candidates[-1], change))
                paired_ids |= {id(candidates[-1]), id(change)}
    return moves


def _is_move(deletion: RecordedChange, change: RecordedChange) -> bool:
    assert deletion.before and change.after
    return (
        deletion.path != change.path
        and deletion.is_undone == change.is_undone
        and is_same_content(deletion.before, change.after)
    )


def list_changed_files(changes: Sequence[RecordedChange]) -> list[ChangedFile]:
    """Return the entries of a review, sorted by name."""
    changes = [change for change in changes if not is_same_state(change.before, change.after)]
    changes_by_path = group_by_path(changes)
    sources = {
        destination.path: source
        for source, destination in find_moves(changes)
        if not destination.before
        and len(changes_by_path[source.path]) == len(changes_by_path[destination.path]) == 1
    }
    source_paths = {source.path for source in sources.values()}
    parent_paths = set(map(get_parent_path, changes_by_path))
    shows_root = len({change.root for change in changes}) > 1
    files = []
    for path, path_changes in changes_by_path.items():
        before, after = path_changes[0].before, path_changes[-1].after
        if path in source_paths or (path in parent_paths and not (before and after)):
            continue
        name = _format_name(path_changes[-1], shows_root)
        if source := sources.get(path):
            source_name = _format_name(source, shows_root)
            moved_changes = [source, *path_changes]
            files.append(ChangedFile(path, name, "moved", moved_changes, source.path, source_name))
        else:
            kind: ChangeKind = "deleted" if not after else "modified" if before else "created"
            files.append(ChangedFile(path, name, kind, path_changes))
    return sorted(files, key=lambda file: file.name)


def _format_name(change: RecordedChange, shows_root: bool) -> str:
    base = get_parent_path(change.root) if shows_root else change.root
    name = change.path.removeprefix(base.removesuffix(os.sep) + os.sep).replace(os.sep, "/")
    if not name.isprintable():
        name = escape_invisible_characters(os.fsencode(name).decode(errors="replace"))
        name = name.replace("\n", r"\n").replace("\t", r"\t")
    state = change.after or change.before
    return f"{name}/" if state and state.is_directory else name
