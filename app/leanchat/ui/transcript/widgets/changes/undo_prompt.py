"""Offers to undo the file changes that Retry or Edit would leave behind on the old branch."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from leanchat.core.messages import Message
from leanchat.tools.checkpoints.changes import TurnChanges
from leanchat.ui.shared.formatting import join_fields
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.widgets.changes.formatting import (
    MAX_NAMED_FILE_COUNT,
    format_file_name,
    format_file_state,
    format_remainder,
    format_skipped_files,
)
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import Card, VBox
from leanchat.ui.widgets.dialogs import Dialog, ask_confirmation, run_dialog
from leanchat.ui.widgets.labels import ElidedLabel, Label

_KEEP_RESULT = 2
"""The dialog's result for its third button. 0 and 1 are rejected and accepted."""

translate = QCoreApplication.translate


async def offer_undo(model: TranscriptModel, message: Message, window: QWidget) -> bool:
    """Ask about the changes from `message` on, if any. Return False if the user canceled."""
    engine, chat_id = model.engine, model.chat_id
    page = await engine.history.load_page(chat_id, message.position)
    messages = [later for later in page.messages if later.position >= message.position]
    [turn] = await engine.tools.checkpoints.load_turns([messages])
    if not (turn and turn.undoable_count) or engine.runs.get_state(chat_id):
        return True
    keep_button = Button(
        translate("Changes", "Keep the changes"), on_click=lambda: dialog.done(_KEEP_RESULT)
    )
    dialog = _create_dialog(window, turn, keep_button)
    dialog.accept_button.setFocus()
    if not await run_dialog(dialog):
        return dialog.result() == _KEEP_RESULT
    report = await engine.tools.checkpoints.restore_turn(turn, "undo")
    return not report.skipped_files or await ask_confirmation(
        window,
        translate("Changes", "Some files were not undone"),
        format_skipped_files(report),
        translate("Changes", "Continue"),
    )


def _create_dialog(window: QWidget, turn: TurnChanges, keep_button: Button) -> Dialog:
    files = [file for file in turn.files if file.can_undo]
    labels = [
        ElidedLabel(join_fields(format_file_name(file), format_file_state(file)))
        for file in files[:MAX_NAMED_FILE_COUNT]
    ]
    if remainder := format_remainder(len(files)):
        labels.append(ElidedLabel(remainder, "secondary"))
    frame = Card("inset")
    VBox(*labels, spacing=4, margins=(12, 10), parent=frame)
    text = translate("Changes", "The replies that you are about to replace changed these files.")
    return Dialog(
        window,
        translate("Changes", "Undo the file changes first?"),
        Label(text, wrap=True),
        frame,
        accept_text=translate("Changes", "Undo first"),
        extra_buttons=[keep_button],
        width=480,
    )
