"""Follows the checklist of the displayed chat."""

import contextlib

from PySide6.QtCore import QObject, QTimer, Signal

from leanchat.core.checklist import parse_checklist
from leanchat.core.events import BranchChanged, EngineEvent, MessageStored
from leanchat.core.store_errors import NotFoundError
from leanchat.engine.engine import Engine
from leanchat.ui.shared.current_chat import CurrentChat
from leanchat.ui.widgets.tasks import LatestTask, subscribe_to_events

LOAD_DELAY_MS = 150
"""Loading reads the whole branch, which would delay the first paint of a long chat."""


class ChecklistWatcher(QObject):
    """Loads the checklist when the chat or its branch changes, and takes updates from events."""

    changed = Signal(object)
    """Emitted with a `Checklist`, or None."""

    def __init__(self, engine: Engine, current: CurrentChat, parent: QObject) -> None:
        super().__init__(parent)
        self._engine = engine
        self._current = current
        self._chat_id = current.chat.id
        self._load_task = LatestTask(self)
        self._load_timer = QTimer(self, singleShot=True, interval=LOAD_DELAY_MS)
        self._load_timer.timeout.connect(self._start_loading)
        current.switched.connect(self._follow_chat)
        subscribe_to_events(engine, self._handle_event, self)

    def schedule_reload(self) -> None:
        """Call this once the transcript has loaded the chat's page."""
        self._load_timer.start()

    def _follow_chat(self) -> None:
        if self._chat_id != self._current.chat.id:
            self._chat_id = self._current.chat.id
            self._load_task.cancel_task()
            self.changed.emit(None)

    def _start_loading(self) -> None:
        self._follow_chat()
        self._load_task.start_task(self._load_checklist())

    async def _load_checklist(self) -> None:
        if self._chat_id:
            with contextlib.suppress(NotFoundError):
                self.changed.emit(await self._engine.context.get_checklist(self._chat_id))

    def _handle_event(self, event: EngineEvent) -> None:
        match event:
            case BranchChanged(self._chat_id):
                self._start_loading()
            case MessageStored(self._chat_id, message) if checklist := parse_checklist(message):
                self._load_task.cancel_task()
                self.changed.emit(checklist)
