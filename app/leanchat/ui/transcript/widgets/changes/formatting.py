"""The texts that the card, the review and the Undo prompt share."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication

from leanchat.tools.checkpoints.changes import ChangedFile, FileDiff, RestoreReport, TurnChanges
from leanchat.ui.base.language import translate_text
from leanchat.ui.shared.formatting import format_status, format_status_count, join_fields
from leanchat.ui.widgets.item_list import ListItem

MAX_NAMED_FILE_COUNT = 5

_KIND_ICONS = {"created": "plus", "modified": "edit", "deleted": "trash", "moved": "arrow-right"}

translate = QCoreApplication.translate


def format_turn_title(turn: TurnChanges) -> str:
    return format_status_count("changed", len(turn.files))


def format_undo_state(turn: TurnChanges) -> str:
    if not turn.undoable_count:
        return format_status("undone")
    return format_status_count("undone", turn.redoable_count) if turn.redoable_count else ""


def format_file_name(file: ChangedFile) -> str:
    return file.format_name("→")


def format_file_state(file: ChangedFile) -> str:
    if not file.can_undo:
        return format_status("undone")
    if file.can_redo:
        return translate("Changes", "partly undone")
    return translate("Changes", "may be yours") if file.is_uncertain else ""


def format_change_kind(file: ChangedFile) -> str:
    return {
        "created": translate("Changes", "new"),
        "modified": "",
        "deleted": translate("Changes", "deleted"),
        "moved": translate("Changes", "moved"),
    }[file.kind]


def format_line_counts(diffs: Sequence[FileDiff]) -> tuple[str, str]:
    """Return the added and the removed lines, such as "+12" and "−4". Zero gives ""."""
    added_count = sum(diff.count_lines("+") for diff in diffs)
    removed_count = sum(diff.count_lines("-") for diff in diffs)
    return f"+{added_count:,}" * bool(added_count), f"−{removed_count:,}" * bool(removed_count)


def format_remainder(total_count: int) -> str:
    """Return the text for the files beyond the first `MAX_NAMED_FILE_COUNT`, or ""."""
    count = total_count - MAX_NAMED_FILE_COUNT
    return translate("Changes", "and {count} more").format(count=f"{count:,}") if count > 0 else ""


def format_skipped_files(report: RestoreReport | None) -> str:
    skipped_files = report.skipped_files if report else ()
    lines = [translate_text(file.format_message()) for file in skipped_files[:MAX_NAMED_FILE_COUNT]]
    return "\n".join(filter(None, [*lines, format_remainder(len(skipped_files))]))


def create_file_item(index: int, file: ChangedFile, title: str, *hints: str) -> ListItem:
    """Return a list row whose value is `index`, and whose button undoes or redoes `file`."""
    return ListItem(
        title,
        index,
        _KIND_ICONS[file.kind],
        hint=join_fields(*hints),
        button_icon="undo" if file.can_undo else "redo",
        is_muted=not file.can_undo,
    )
