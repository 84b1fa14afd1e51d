"""The current chat's background commands, shown above the text input."""

import asyncio

from PySide6.QtWidgets import QWidget

from leanchat.engine.engine import Engine
from leanchat.tools.commands.service import BackgroundCommand
from leanchat.ui.shared.current_chat import CurrentChat
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import HBox, VBox
from leanchat.ui.widgets.dialogs import run_dialog
from leanchat.ui.widgets.labels import ElidedLabel, IconLabel, Label, MessageLabel, format_tooltip
from leanchat.ui.widgets.tasks import spawn_task, subscribe_to_topics

MAX_TOOLTIP_CHARACTERS = 1000


class BackgroundCommandList(QWidget):
    """Has a row for each running command, and for each one that the sandbox has ended."""

    def __init__(self, engine: Engine, current: CurrentChat) -> None:
        super().__init__()
        self._service = engine.tools.commands
        self._current = current
        self._dismissed_ids: set[str] = set()
        self._rendered_state: list[tuple[str, bool]] = []
        self._layout = VBox(spacing=0, margins=(4, 0, 0, 6), parent=self)
        self.hide()
        current.switched.connect(self._update_rows)
        subscribe_to_topics(engine, ("tools",), self._update_rows, self)

    def _update_rows(self) -> None:
        commands = [
            command
            for command in self._service.list_commands(self._current.chat.id)
            if command.is_running or self._format_warning(command)
        ]
        state = [(command.id, command.is_running) for command in commands]
        if state == self._rendered_state:
            return
        self._rendered_state = state
        self._layout.clear_items()
        for command in commands:
            self._add_row(command)
        self.setVisible(bool(commands))

    def _add_row(self, command: BackgroundCommand) -> None:
        command_line = command.execution.effect.command
        text = ElidedLabel(command_line, "code")
        text.setToolTip(format_tooltip(command_line[:MAX_TOOLTIP_CHARACTERS]))
        output_button = Button(
            self.tr("Output"),
            "link",
            on_click=lambda: spawn_task(self._show_output(command), self),
        )
        if command.is_running:
            status = self.tr("Running")
            button = Button(
                self.tr("Stop"),
                "link",
                on_click=lambda: spawn_task(self._stop_command(command), self),
            )
        else:
            status = self.tr("Ended")
            button = Button(self.tr("Dismiss"), "link", on_click=lambda: self._dismiss_row(command))
        buttons = HBox(output_button, button, spacing=8, margins=(4, 0))
        self._layout.addLayout(
            HBox(IconLabel("terminal"), text, Label(status, "meta"), buttons, expanding=text)
        )
        if not command.is_running:
            self._layout.addWidget(MessageLabel(self._format_warning(command), "warning"))

    def _format_warning(self, command: BackgroundCommand) -> str:
        execution = command.execution
        if command.id in self._dismissed_ids:
            return ""
        if execution.quarantined_paths:
            from leanchat.tools.sandbox.hints import format_paths

            return self.tr(
                "{paths} appeared while this ran, so the sandbox added “.unapproved”. "
                "Rename back what is yours."
            ).format(paths=format_paths(execution.quarantined_paths))
        if execution.unprotected_path:
            template = self.tr("The sandbox ended this, because {path} was created or replaced.")
            return template.format(path=execution.unprotected_path)
        return ""

    def _dismiss_row(self, command: BackgroundCommand) -> None:
        self._dismissed_ids.add(command.id)
        self._update_rows()

    async def _stop_command(self, command: BackgroundCommand) -> None:
        await self._service.stop_commands([command], "The user stopped it.")

    async def _show_output(self, command: BackgroundCommand) -> None:
        from leanchat.ui.widgets.text_views import PagedTextView, create_large_dialog

        text = await asyncio.to_thread(command.output.decode_output, bytes(command.output.data))
        view = PagedTextView(self.tr("Output"))
        view.set_text(text, at_end=True)
        await run_dialog(create_large_dialog(self.window(), self.tr("Output"), view))
