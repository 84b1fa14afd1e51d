"""The dialog that edits a summary, opened from the Context pane or the transcript."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from leanchat.core.edits import SummaryEdit
from leanchat.engine.engine import Engine
from leanchat.ui.widgets.dialogs import edit_text


async def show_summary_dialog(
    engine: Engine, chat_id: str, summary: SummaryEdit, parent: QWidget
) -> None:
    await edit_text(
        parent.window(),
        QCoreApplication.translate("Context", "Edit the summary"),
        summary.text,
        QCoreApplication.translate("Context", "Save"),
        lambda text: engine.context.edit_summary(chat_id, text),
        hint=QCoreApplication.translate(
            "Context", "The model reads this instead of the earlier messages."
        ),
        is_multiline=True,
    )
