"""Keeps a chat's `ContextReport` current for a widget."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.core.events import (
    BranchChanged,
    ChatChanged,
    ContextEdited,
    DataChanged,
    EngineEvent,
    MessageStored,
    RunFinished,
)
from leanchat.engine.engine import Engine
from leanchat.ui.widgets.tasks import LatestTask, subscribe_to_events

if TYPE_CHECKING:
    from leanchat.engine.context_forecast import ListedResult
    from leanchat.engine.context_service import ContextReport

REFRESH_DELAY_MS = 150
"""A report reads the whole branch. The delay lets the chat paint first, and coalesces events."""


class ReportWatcher(QObject):
    """Reloads `report` after each relevant engine event, but only while `widget` is visible."""

    report_changed = Signal()

    def __init__(self, engine: Engine, widget: QWidget) -> None:
        super().__init__(widget)
        self.chat_id: str | None = None
        self.report: ContextReport | None = None
        self._engine = engine
        self._widget = widget
        self._load_task = LatestTask(self)
        self._is_loading = False
        self._is_stale = True
        self._refresh_timer = QTimer(self, singleShot=True, interval=REFRESH_DELAY_MS)
        self._refresh_timer.timeout.connect(self._start_load)
        widget.installEventFilter(self)
        subscribe_to_events(engine, self._handle_event, self)

    def set_chat(self, chat_id: str | None) -> None:
        if chat_id != self.chat_id:
            self._load_task.cancel_task()
            self._refresh_timer.stop()
            self.chat_id, self.report, self._is_loading = chat_id, None, False
            self.report_changed.emit()
            self._invalidate_report()

    @property
    def pending_results(self) -> "tuple[ListedResult, ...]":
        """The results that the next request removes. None are listed while a run is sending it."""
        if not self.report or self._engine.runs.get_state(self.chat_id or ""):
            return ()
        return self.report.pending_results

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and self._is_stale:
            self._invalidate_report()
        return False

    def _handle_event(self, event: EngineEvent) -> None:
        match event:
            case DataChanged():
                self._invalidate_report()
            case (
                MessageStored() | ContextEdited() | BranchChanged() | ChatChanged() | RunFinished()
            ):
                if event.chat_id == self.chat_id:
                    self._invalidate_report()

    def _invalidate_report(self) -> None:
        self._is_stale = True
        if not (self._is_loading or self._refresh_timer.isActive()):
            self._refresh_timer.start()

    def _start_load(self) -> None:
        if self._widget.isVisible():
            self._is_loading, self._is_stale = True, False
            self._load_task.start_task(self._load_report(self.chat_id))

    async def _load_report(self, chat_id: str | None) -> None:
        try:
            self.report = await self._engine.context.create_report(chat_id)
        except LeanchatError:
            self.report = None  # The chat is deleted or unreadable, which the transcript reports.
        self._is_loading = False
        self.report_changed.emit()
        if self._is_stale:
            self._invalidate_report()
