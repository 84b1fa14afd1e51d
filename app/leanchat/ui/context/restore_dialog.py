"""Restore all. It asks first if the next request would remove the restored content again."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from leanchat.core.tokens import format_token_count
from leanchat.engine.context_forecast import RestoreConflict
from leanchat.engine.engine import Engine
from leanchat.ui.shared.context_fields import format_mode_name
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.dialogs import Dialog, run_dialog
from leanchat.ui.widgets.labels import Label

translate = QCoreApplication.translate


async def restore_messages(engine: Engine, chat_id: str, parent: QWidget) -> None:
    if conflict := await engine.context.find_restore_conflict(chat_id):
        dialog = _RestoreDialog(conflict, parent)
        if not await run_dialog(dialog):
            return
        if dialog.overrides:
            await engine.context.override_options(chat_id, dialog.overrides)
    await engine.context.restore_messages(chat_id)


class _RestoreDialog(Dialog):
    """Offers the options that keep the restored content. `overrides` are those accepted."""

    def __init__(self, conflict: RestoreConflict, parent: QWidget) -> None:
        self.overrides = conflict.overrides
        restore_text = accept_text = translate("Restore", "Restore anyway")
        if "saving" in self.overrides:
            accept_text = translate("Restore", "Switch and restore")
        elif self.overrides:
            accept_text = translate("Restore", "Raise and restore")
        extra_buttons = []
        if self.overrides:
            extra_buttons.append(Button(restore_text, on_click=self._accept_without_overrides))
        super().__init__(
            parent,
            translate("Restore", "It would be cleared again"),
            Label(_format_explanation(conflict), wrap=True),
            accept_text=accept_text,
            extra_buttons=extra_buttons,
            width=480,
        )

    def _accept_without_overrides(self) -> None:
        self.overrides = {}
        self.accept()


def _format_explanation(conflict: RestoreConflict) -> str:
    sentences = [
        translate(
            "Restore",
            "The whole chat has about {tokens} tokens, so the next request would leave out older "
            "content again.",
        ).format(tokens=format_token_count(conflict.restored_tokens))
    ]
    if "saving" in conflict.overrides:
        template = translate("Restore", "To keep it, switch this chat to {mode}.")
        sentences.append(template.format(mode=format_mode_name("at-trigger")))
    if trigger := conflict.overrides.get("trigger"):
        template = translate("Restore", "Raising “Clear above” to {tokens:,} makes room for it.")
        sentences.append(template.format(tokens=trigger))
    if not conflict.overrides:
        sentences.append(
            translate("Restore", "Keeping all of it needs a model with a larger context window.")
        )
    return " ".join(sentences)
