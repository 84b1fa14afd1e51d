"""The section of the Context pane that edits a chat's context options."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping

from PySide6.QtWidgets import QWidget

from leanchat.context.options import ContextOptions
from leanchat.core.chats import Chat
from leanchat.core.errors import LeanchatError
from leanchat.engine.engine import Engine
from leanchat.ui.context.sections import PaneSection
from leanchat.ui.shared.context_fields import (
    create_context_field_displays,
    format_saving_explanation,
)
from leanchat.ui.shared.settings_form import SettingsForm
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, HBox, VBox
from leanchat.ui.widgets.labels import MessageLabel
from leanchat.ui.widgets.tasks import LatestTask, spawn_task


class ContextControls(PaneSection):
    """Edits one chat's overrides of `ContextOptions`.

    `store_new_chat` is called to store a new chat before its first override is saved.
    """

    def __init__(self, engine: Engine, store_new_chat: Callable[[], Awaitable[Chat]]) -> None:
        super().__init__()
        self._engine = engine
        self._store_new_chat = store_new_chat
        self._is_storing_new_chat = False
        self._chat_id: str | None = None
        self._options_lock = asyncio.Lock()
        self._load_task = LatestTask(self)
        displays = create_context_field_displays()
        mode_display = displays.pop("saving")  # Last, so that its explanation follows it.
        self.form = SettingsForm(
            ContextOptions, self, **displays, retrieval=None, saving=mode_display
        )
        self.form.changed.connect(
            lambda name, value: self._queue_change(self._set_override, name, value)
        )
        enabled_field, *other_fields = self.form.fields.values()
        self._other_fields = QWidget()
        VBox(*(field.create_compact_row() for field in other_fields), parent=self._other_fields)
        self._explanation_label = MessageLabel()
        self.scope_label = MessageLabel()
        self.make_default_button = Button(
            self.tr("Make default"), "link", on_click=lambda: self._queue_change(self._make_default)
        )
        self.use_default_button = Button(
            self.tr("Use default"), "link", on_click=lambda: self._queue_change(self._use_default)
        )
        self.button_row = HBox()
        self.set_items(
            enabled_field.create_compact_row("strong"),
            self._other_fields,
            self._explanation_label,
            self.scope_label,
            HBox(self.make_default_button, self.use_default_button, STRETCH),
            self.button_row,
        )

    def show_chat(self, chat_id: str | None) -> None:
        if chat_id != self._chat_id and not self._is_storing_new_chat:
            # Uncommitted input belongs to the previous chat.
            with contextlib.suppress(LeanchatError):
                self.form.commit_edits()
        self._chat_id = chat_id
        self._load_task.start_task(self._load_options(chat_id))

    async def _load_options(self, chat_id: str | None) -> None:
        try:
            async with self._options_lock:
                has_overrides = bool(chat_id and await self._load_overrides(chat_id))
                options = await self._engine.context.get_options(chat_id)
        except LeanchatError:
            return  # `ErrorSection` shows the error.
        self.form.set_values(options)
        self._other_fields.setEnabled(options.enabled)
        if options.enabled:
            explanation = format_saving_explanation(options.saving)
            explanation += " " + self.tr("Your history always stays whole.")
        else:
            explanation = self.tr(
                "Every request holds the whole history, so a long chat can overflow."
            )
        self._explanation_label.set_message(explanation)
        if has_overrides:
            self.scope_label.set_message(self.tr("Changed for this chat."))
        else:
            self.scope_label.set_message(self.tr("A change here applies to this chat only."))
        self.make_default_button.setVisible(has_overrides)
        self.use_default_button.setVisible(has_overrides)

    def _queue_change(self, change: Callable[..., Awaitable[None]], *arguments: object) -> None:
        """Run `change` on the chat that is shown now, after all changes queued earlier."""

        async def apply_change(chat_id: str | None) -> None:
            try:
                async with self._options_lock:
                    await change(chat_id or await self._create_chat_id(), *arguments)
            except LeanchatError:
                self.show_chat(self._chat_id)
                raise
            self.show_chat(self._chat_id)

        # A load that started before this change would display the old value again.
        self._load_task.cancel_task()
        spawn_task(apply_change(self._chat_id), self)

    async def _create_chat_id(self) -> str:
        # Storing the chat calls `show_chat`, which must not commit a field that is being edited.
        self._is_storing_new_chat = True
        try:
            return (await self._store_new_chat()).id
        finally:
            self._is_storing_new_chat = False

    async def _load_overrides(self, chat_id: str) -> Mapping[str, object]:
        return (await self._engine.chats.get_chat(chat_id)).options.context

    async def _set_override(self, chat_id: str, name: str, value: object) -> None:
        await self._engine.context.override_options(chat_id, {name: value})

    async def _use_default(self, chat_id: str) -> None:
        await self._engine.chats.update_options(chat_id, context={})

    async def _make_default(self, chat_id: str) -> None:
        overrides = await self._load_overrides(chat_id)
        await self._engine.settings.update_values(
            {("context", name): value for name, value in overrides.items()}
        )
        await self._use_default(chat_id)
