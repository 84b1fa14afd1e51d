"""The dialog that estimates a chat's cost in each saving mode, and switches between them."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.core.tokens import format_token_count
from leanchat.engine.engine import Engine
from leanchat.ui.base.theme import get_theme
from leanchat.ui.shared.context_fields import format_mode_name, format_saving_explanation
from leanchat.ui.shared.form_rows import FormRow, ProgressIndicator, RowGroup
from leanchat.ui.shared.formatting import format_dollars, format_tokens
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, VBox, VerticalScrollArea
from leanchat.ui.widgets.dialogs import Dialog, run_dialog
from leanchat.ui.widgets.labels import Label, MessageLabel
from leanchat.ui.widgets.tasks import spawn_task

if TYPE_CHECKING:
    from leanchat.engine.savings.mode_comparison import ModeComparison
    from leanchat.engine.savings.mode_replay import ModeEstimate

DIALOG_WIDTH = 600
DIALOG_HEIGHT = 520


async def show_mode_dialog(engine: Engine, chat_id: str, parent: QWidget) -> None:
    """Closing the dialog cancels the estimate."""
    dialog = ModeDialog(parent)
    task = spawn_task(dialog.load_comparison(engine, chat_id), dialog)
    try:
        is_accepted = await run_dialog(dialog)
    finally:
        task.cancel()
    if is_accepted:
        overrides = {"enabled": True, "saving": dialog.chosen_mode}
        await engine.context.override_options(chat_id, overrides)


class ModeDialog(Dialog):
    """Shows the progress of a comparison, then a row for each mode. Choosing one accepts it."""

    def __init__(self, parent: QWidget) -> None:
        title = QCoreApplication.translate("ModeDialog", "What each mode would have cost")
        self.chosen_mode = ""
        self._progress = ProgressIndicator(title)
        self._rows = RowGroup()
        self._note_label = MessageLabel()
        content = QWidget()
        VBox(self._progress, self._note_label, self._rows, STRETCH, spacing=12, parent=content)
        super().__init__(parent, title, VerticalScrollArea(content), width=DIALOG_WIDTH)
        height = min(get_theme().scale_px(DIALOG_HEIGHT), parent.window().height() - 32)
        self.resize(self.width(), height)
        self._rows.hide()
        self._show_progress(0)

    async def load_comparison(self, engine: Engine, chat_id: str) -> None:
        try:
            options = await engine.context.get_options(chat_id)
            comparison = await engine.context.compare_modes(chat_id, self._show_progress)
        except LeanchatError as error:
            self._note_label.set_message(error.message, "error")
        else:
            self._show_comparison(comparison, options.saving if options.enabled else None)
        self._progress.hide()

    def _show_progress(self, fraction: float) -> None:
        status = self.tr("Replaying this chat on your computer. Nothing is sent.")
        self._progress.show_progress(round(100 * fraction), 100, status)

    def _show_comparison(self, comparison: "ModeComparison", current_mode: str | None) -> None:
        rows, buttons = [], []
        for mode, estimate in comparison.estimates.items():
            name = format_mode_name(mode)
            button = Button(self.tr("Switch"), on_click=partial(self._choose_mode, mode))
            if mode == current_mode:
                button.setText(self.tr("In use"))
                button.setEnabled(False)
            else:
                button.setAccessibleName(self.tr("Switch to {mode}").format(mode=name))
            buttons.append(button)
            rows.append(self._create_row(name, format_saving_explanation(mode), estimate, button))
        spacer = QWidget()
        explanation = self.tr("Sends the whole chat, counted up to the context window.")
        rows.append(
            self._create_row(self.tr("No management"), explanation, comparison.baseline, spacer)
        )
        width = max(button.sizeHint().width() for button in buttons)
        for widget in (*buttons, spacer):
            widget.setFixedWidth(width)
        self._rows.set_rows(rows)
        self._rows.show()
        note = self.tr(
            "Cheaper modes forget more: the model sees less of the chat, and has to look "
            "things up again. These estimates assume the same replies from the current model, "
            "without retrieval or lookups. A switch applies to this chat from its next request."
        )
        if len(set(comparison.estimates.values())) == 1:
            note += " " + self.tr("So far, every mode would have sent the same requests.")
        self._note_label.set_message(note)

    def _create_row(
        self, name: str, explanation: str, estimate: "ModeEstimate", control: QWidget
    ) -> FormRow:
        if estimate.cost_usd:
            amount = format_dollars(estimate.cost_usd)
        else:
            amount = format_tokens(estimate.usage.input + estimate.usage.output)
        size = self.tr("Average request: {tokens} tokens").format(
            tokens=format_token_count(estimate.mean_request_tokens)
        )
        return FormRow(name, f"{explanation}\n{size}", Label(amount, "subheading"), control)

    def _choose_mode(self, mode: str) -> None:
        self.chosen_mode = mode
        self.accept()
