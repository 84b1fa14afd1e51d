"""Asks before closing the window would stop a reply or lose typed text."""

import asyncio

from PySide6.QtCore import QObject

from leanchat.engine.engine import Engine
from leanchat.ui.main_window.frame import WindowFrame, raise_window
from leanchat.ui.main_window.window import MainWindow
from leanchat.ui.widgets.dialogs import ask_confirmation
from leanchat.ui.widgets.tasks import spawn_task


class CloseGuard(QObject):
    """Refuses a request to close `frame`, and closes it once the user confirms."""

    def __init__(self, engine: Engine, window: MainWindow, frame: WindowFrame) -> None:
        super().__init__(window)
        self._engine = engine
        self._window = window
        self._frame = frame
        self._confirmation: asyncio.Task[None] | None = None

    def check_close_request(self) -> bool:
        """Return whether closing loses nothing. Otherwise open the confirmation dialog."""
        if not (consequences := self._list_consequences()):
            return True
        if self._confirmation is None or self._confirmation.done():
            self._confirmation = spawn_task(self._confirm_close(" ".join(consequences)), self)
        return False

    def _list_consequences(self) -> list[str]:
        consequences = []
        if self._engine.runs.count_runs():
            consequences.append(
                self.tr("A reply is still running. Quitting stops it, and keeps what has arrived.")
            )
        if self._window.has_typed_text():
            consequences.append(self.tr("Text that you typed and did not save will be lost."))
        return consequences

    async def _confirm_close(self, text: str) -> None:
        raise_window(self._frame)  # The request may come from the taskbar, for a minimized window.
        if await ask_confirmation(
            self._window, self.tr("Quit Leanchat?"), text, self.tr("Quit"), is_destructive=True
        ):
            self._frame.force_close()
