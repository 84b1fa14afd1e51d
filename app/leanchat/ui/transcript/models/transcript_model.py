"""The loaded range of one chat, kept current by engine events and exposed as rows."""

import asyncio
import contextlib
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from leanchat.core.chats import format_call_key
from leanchat.core.errors import LeanchatError
from leanchat.core.events import (
    BranchChanged,
    ChatChanged,
    ContextEdited,
    DataChanged,
    EngineEvent,
    MessageStored,
    RunFinished,
    RunStarted,
    RunState,
    RunStateChanged,
)
from leanchat.core.messages import Message, split_turns
from leanchat.core.store_errors import NotFoundError
from leanchat.engine.engine import Engine
from leanchat.engine.history_service import PAGE_MESSAGE_COUNT, PageAnnotations
from leanchat.ui.transcript.models.file_changes import FileChanges, load_file_changes
from leanchat.ui.transcript.models.nested_steps import select_result
from leanchat.ui.transcript.models.rows import ChangesContent, RowKey, TranscriptRow
from leanchat.ui.transcript.models.step_groups import is_group_key
from leanchat.ui.transcript.models.text_rows import TextRowCache
from leanchat.ui.transcript.models.trailing_rows import (
    StreamingMessageBuilder,
    append_run_end_rows,
    build_run_status_rows,
    build_streaming_rows,
    is_partial_response,
    is_run_outside_turn,
)
from leanchat.ui.transcript.models.turn_builder import TurnBuilder
from leanchat.ui.transcript.models.view_state import ViewState
from leanchat.ui.widgets.tasks import LatestTask, spawn_task, subscribe_to_events

if TYPE_CHECKING:
    from leanchat.tools.checkpoints.changes import RestoreDirection

FRAME_INTERVAL_MS = 33
TOKEN_RATIO_DELAY_MS = 150
"""Computing the token ratio reads the whole branch, so it is deferred until the chat is painted."""

_StoredDataEvent = (
    MessageStored | ContextEdited | RunFinished | BranchChanged | ChatChanged | DataChanged
)


class _PageRequest(NamedTuple):
    """The arguments of a `load_page` call."""

    chat_id: str
    first_position: int | None
    last_position: int | None
    on_loaded: Callable[[], object] | None


class UnsavedEdit(NamedTuple):
    """The text in a message editor, which is kept while another chat is open."""

    message_id: int
    text: str


class TranscriptModel(QObject):
    """Holds a contiguous range of the open chat's messages, and builds the rows for it.

    Engine events are coalesced into at most one `rows_changed` per `FRAME_INTERVAL_MS`. Row
    widgets are recycled, so they keep their state here and signal the view through this object.
    """

    rows_changed = Signal()
    """`build_rows()` would now return different rows."""
    chat_about_to_change = Signal()
    run_started = Signal()
    about_to_collapse = Signal()
    """Step groups are about to collapse without a user action."""
    row_about_to_resize = Signal()
    """A user action is about to change the height of a row."""
    remedy_chosen = Signal(str)
    chat_requested = Signal(str)
    """Another chat should be opened: a fork, or a child chat."""
    preview_requested = Signal(object)
    """Carries the `FileReference` of a card or a link."""
    focus_released = Signal()

    def __init__(self, engine: Engine, parent: QObject) -> None:
        super().__init__(parent)
        self.engine = engine
        self.chat_id = ""
        self.messages: list[Message] = []
        """Complete turns. Long tool results are previews; see `load_full_message`."""
        self.branch_length = 0
        self.is_read_only = False
        self.view_state = ViewState()
        self.unsaved_edits: dict[str, UnsavedEdit] = {}
        """By chat id."""
        self._turn_rows: dict[int, list[TranscriptRow]] = {}
        """Cached rows, by the position of their turn's first message."""
        self._running_turn: TurnBuilder | None = None
        self._streaming_message = StreamingMessageBuilder()
        self._stale_run_result: RunFinished | None = None
        """The last run's result, if it belongs to another branch."""
        self._pending_request: _PageRequest | None = None
        self._messages_during_load: list[Message] = []
        self._changed_during_load = False
        self._page_task = LatestTask(self)
        self._is_loading_annotations = False
        self._has_stale_annotations = False
        self._has_stale_file_changes = False
        self._next_message_has_siblings = False
        self._frame_timer = QTimer(self, singleShot=True, interval=FRAME_INTERVAL_MS)
        self._frame_timer.timeout.connect(self.rows_changed)
        self._token_ratio_task = LatestTask(self)
        self._token_ratio_timer = QTimer(self, singleShot=True, interval=TOKEN_RATIO_DELAY_MS)
        self._token_ratio_timer.timeout.connect(
            lambda: self._token_ratio_task.start_task(self._load_token_ratio(self.chat_id))
        )
        subscribe_to_events(engine, self._handle_event, self)

    @property
    def first_position(self) -> int:
        return self.messages[0].position if self.messages else 1

    @property
    def last_position(self) -> int:
        return self.messages[-1].position if self.messages else 0

    @property
    def is_end_loaded(self) -> bool:
        return self.last_position >= self.branch_length

    @property
    def is_loading(self) -> bool:
        return self._pending_request is not None

    @property
    def is_up_to_date(self) -> bool:
        """Whether `rows_changed` has been emitted for every event received so far."""
        return not (self.is_loading or self._is_loading_annotations or self._frame_timer.isActive())

    def close_chat(self) -> None:
        self._page_task.cancel_task()
        self._pending_request = None
        self._switch_chat("")
        self.invalidate_rows()

    def load_page(
        self,
        chat_id: str,
        first_position: int | None = None,
        last_position: int | None = None,
        on_loaded: Callable[[], object] | None = None,
    ) -> None:
        """Start loading a range of messages, extended to complete turns; by default the last."""
        self._pending_request = _PageRequest(chat_id, first_position, last_position, on_loaded)
        self._messages_during_load = []
        self._changed_during_load = False
        self._page_task.start_task(self._load_page(self._pending_request))

    def load_page_around(
        self, chat_id: str, position: int, on_loaded: Callable[[], object]
    ) -> None:
        first_position = position - PAGE_MESSAGE_COUNT // 2
        self.load_page(chat_id, first_position, position + PAGE_MESSAGE_COUNT, on_loaded)

    def invalidate_rows(self) -> None:
        """Discard all cached rows, and emit `rows_changed` immediately."""
        self._turn_rows = {}
        self._running_turn = None
        self._frame_timer.stop()
        self.rows_changed.emit()

    def set_pending_results(self, chat_id: str, positions: frozenset[int]) -> None:
        """Mark the results that the next request of `chat_id` removes."""
        if chat_id == self.chat_id and positions != self.view_state.pending_positions:
            self.view_state.pending_positions = positions
            self.invalidate_rows()

    def set_expanded(self, key: RowKey, is_expanded: bool) -> None:
        self.row_about_to_resize.emit()
        self.view_state.expanded_by_user[key] = is_expanded
        self.invalidate_rows()

    def expand_step(self, key: RowKey) -> None:
        """Expand the step at `key` and its enclosing groups, even if the user collapsed them."""
        expanded_by_user = self.view_state.expanded_by_user
        for other_key, is_expanded in list(expanded_by_user.items()):
            if is_group_key(other_key) and not is_expanded:
                del expanded_by_user[other_key]
        expanded_by_user[key] = True
        self.invalidate_rows()

    def get_message(self, position: int) -> Message | None:
        """Return the message at `position`, or None if it is not loaded."""
        if self.first_position <= position <= self.last_position:
            return self.messages[position - self.first_position]
        return None

    def find_tool_call(self, result: Message) -> tuple[Message, int] | None:
        """Return the reply that holds the call for `result`, and the call's index in it."""
        reply: Message | None = result
        while reply and reply.role == "tool":
            reply = self.get_message(reply.position - 1)
        call_ids = [call.id for call in reply.calls] if reply else []
        if reply and result.result.call_id in call_ids:
            return reply, call_ids.index(result.result.call_id)
        return None

    def set_editing_message(self, message_id: int | None) -> None:
        """Open the editor on `message_id`, or close it for None. Unsaved text is discarded."""
        self.view_state.editing_message_id = message_id
        self.unsaved_edits.pop(self.chat_id, None)
        self.invalidate_rows()

    async def save_edit(self, message: Message, text: str) -> None:
        """Start a branch with `text`. If the engine rejects it, the editor keeps the text."""
        chat_id = self.chat_id
        self.engine.runs.edit_message(chat_id, message.id, text)
        self.set_editing_message(None)
        self.focus_released.emit()
        run_result = await self.engine.runs.wait_for_run(chat_id)
        # An unstored reply reopens its editor. An unstored user message returns to the composer.
        if run_result and any(
            unstored.role == "assistant" for unstored in run_result.unstored_messages
        ):
            self.unsaved_edits[chat_id] = UnsavedEdit(message.id, text)
            if chat_id == self.chat_id:
                self.view_state.editing_message_id = message.id
                self.invalidate_rows()

    async def restore_changes(
        self, content: ChangesContent, direction: "RestoreDirection", paths: Collection[str] | None
    ) -> None:
        """Undo or redo a turn. `paths` that the user chose are restored even if uncertain."""
        report = await self.engine.tools.checkpoints.restore_turn(
            content.turn, direction, paths, includes_uncertain=paths is not None
        )
        self.row_about_to_resize.emit()
        changes, position = self.view_state.changes, content.turn_position
        if position in changes and changes[position].turn.round_keys == content.turn.round_keys:
            changes[position] = ChangesContent(position, content.turn, report)
        await self._reload_file_changes()

    async def open_child_chat(self, position: int, call_id: str) -> None:
        """Request the child chat of the call `call_id` in the reply at `position`."""
        if reply := self.get_message(position):
            call_key = format_call_key(reply, call_id)
            if not (child := await self.engine.chats.find_child_chat(self.chat_id, call_key)):
                raise LeanchatError(self.tr("This task never started."))
            self.chat_requested.emit(child.id)

    def request_preview(self, position: int | None, path: str) -> None:
        from leanchat.engine.result_file_service import FileReference

        self.preview_requested.emit(FileReference(self.chat_id, position, path))

    async def load_full_message(self, message: Message) -> Message:
        """`message` may also be a result of `list_nested_calls`."""
        if not message.id:
            return message
        stored = await self.engine.history.get_message(message.id)
        return select_result(stored, message.result.call_id) if stored.role == "tool" else stored

    def build_rows(self) -> list[TranscriptRow]:
        """Return the rows of all loaded messages. Only invalidated turns are rebuilt."""
        run_state = self.engine.runs.get_state(self.chat_id)
        if self.view_state.is_run_active != (run_state is not None):
            self.view_state.is_run_active = run_state is not None
            self._turn_rows.clear()
        messages = self.messages
        if not self.is_end_loaded:
            return self._build_stored_rows(messages, None)
        if run_state is None:
            run_result = self.engine.runs.get_last_result(self.chat_id)
            if run_result is self._stale_run_result:
                run_result = None
            rows = self._build_stored_rows(messages, None)
            return append_run_end_rows(rows, messages, run_result, self.view_state.text_cache)
        if messages and is_partial_response(messages[-1], run_state):
            messages = messages[:-1]
        rows = self._build_stored_rows(messages, run_state)
        reply = self._streaming_message.build_message(run_state)
        if reply and rows and reply.position == messages[-1].position + 1:
            rows += build_streaming_rows(reply, rows[-1], self.view_state, run_state)
        rows += build_run_status_rows(run_state)
        return rows

    def _build_stored_rows(
        self, messages: list[Message], run_state: RunState | None
    ) -> list[TranscriptRow]:
        rows: list[TranscriptRow] = []
        turns = split_turns(messages)
        for turn in turns:
            position = turn[0].position
            if position not in self._turn_rows:
                if run_state and turn is turns[-1] and not is_run_outside_turn(run_state, turn[-1]):
                    builder = self._get_running_turn(position, run_state)
                else:
                    builder = TurnBuilder(position, self.view_state)
                self._turn_rows[position] = builder.build_rows(turn)
            rows += self._turn_rows[position]
        return rows

    def _get_running_turn(self, position: int, run_state: RunState) -> TurnBuilder:
        builder = self._running_turn
        if not (builder and builder.position == position and builder.run_state is run_state):
            builder = self._running_turn = TurnBuilder(position, self.view_state, run_state)
        return builder

    def _switch_chat(self, chat_id: str) -> None:
        self.chat_about_to_change.emit()
        self.chat_id, self.messages, self.branch_length = chat_id, [], 0
        self._token_ratio_task.cancel_task()
        # The next chat probably uses the same model. Keeping the ratio avoids a visible update.
        self.view_state = ViewState(token_ratio=self.view_state.token_ratio)
        self._streaming_message = StreamingMessageBuilder()
        if unsaved_edit := self.unsaved_edits.get(chat_id):
            self.view_state.editing_message_id = unsaved_edit.message_id

    async def _load_page(self, request: _PageRequest) -> None:
        chat_id = request.chat_id
        text_cache = self.view_state.text_cache if chat_id == self.chat_id else TextRowCache()
        try:
            page = await self.engine.history.load_page(
                chat_id, request.first_position, request.last_position
            )
            await asyncio.to_thread(_preload_text_rows, text_cache, page.messages)
            file_changes = await load_file_changes(self.engine, page.messages)
        except LeanchatError as error:
            self.close_chat()  # Otherwise the previous chat's rows would appear to be this chat's.
            if isinstance(error, NotFoundError):
                return
            raise
        finally:
            if self._pending_request is request:
                self._pending_request = None
        if chat_id != self.chat_id:
            self._switch_chat(chat_id)
            self._token_ratio_timer.start()
        self.messages, self.branch_length = page.messages, page.branch_length
        self.is_read_only = page.is_read_only
        self._set_annotations(page.annotations)
        self.view_state.text_cache = text_cache
        self._set_file_changes(file_changes)
        # The streaming reply is at `branch_length + 1`.
        last_position = self.branch_length + 1 if self.is_end_loaded else self.last_position
        text_cache.retain_positions(range(self.first_position, last_position + 1))
        for message in self._messages_during_load:
            self._append_message(message)
        if self._changed_during_load:
            self._has_stale_file_changes = True
            self._invalidate_annotations()
        self.invalidate_rows()
        if request.on_loaded:
            request.on_loaded()

    def _set_file_changes(self, file_changes: FileChanges) -> None:
        """Each turn keeps the report of its latest Undo or Redo."""
        state = self.view_state
        reports = {content.turn.round_keys: content.report for content in state.changes.values()}
        state.undone_result_ids = file_changes.undone_result_ids
        state.changes = {
            position: ChangesContent(position, turn, reports.get(turn.round_keys))
            for position, turn in file_changes.turns.items()
        }

    async def _reload_file_changes(self) -> None:
        messages = self.messages
        file_changes = await load_file_changes(self.engine, messages.copy())
        if messages is self.messages:
            self._set_file_changes(file_changes)
            self.invalidate_rows()

    async def _load_token_ratio(self, chat_id: str) -> None:
        if chat_id:
            with contextlib.suppress(NotFoundError):
                token_ratio = await self.engine.context.get_token_ratio(chat_id)
                if token_ratio != self.view_state.token_ratio:
                    self.view_state.token_ratio = token_ratio
                    self.invalidate_rows()

    def _invalidate_annotations(self) -> None:
        """Schedule a reload of the context edits and sibling ids. At most one runs at a time."""
        self._has_stale_annotations = True
        if not self._is_loading_annotations:
            self._is_loading_annotations = True
            spawn_task(self._reload_stale_annotations(), self)

    async def _reload_stale_annotations(self) -> None:
        try:
            while self._has_stale_annotations and self.chat_id:
                self._has_stale_annotations = False
                with contextlib.suppress(NotFoundError):
                    await self._load_annotations()
                if self._has_stale_file_changes:
                    self._has_stale_file_changes = False
                    await self._reload_file_changes()
        finally:
            self._is_loading_annotations = False

    async def _load_annotations(self) -> None:
        messages = self.messages
        annotations = await self.engine.history.load_annotations(
            self.chat_id, self.first_position, self.branch_length
        )
        if messages is not self.messages:  # Another page was loaded in the meantime.
            self._has_stale_annotations = True
            return
        self.about_to_collapse.emit()
        self._set_annotations(annotations)
        self.invalidate_rows()

    def _set_annotations(self, annotations: PageAnnotations) -> None:
        self.view_state.is_context_managed = annotations.is_context_managed
        self.view_state.edit_state = annotations.edit_state
        self.view_state.sibling_ids = annotations.sibling_ids

    def _append_message(self, message: Message) -> None:
        """Add `message` to the loaded range, replacing a partial response at its position."""
        if self.first_position <= message.position <= self.last_position + 1:
            index = message.position - self.first_position
            self.messages[index : index + 1] = [message]
        self.branch_length = max(self.branch_length, message.position)
        self._invalidate_last_turn()

    def _invalidate_last_turn(self) -> None:
        """If the last message starts a turn, the turn before it is invalidated too."""
        user_messages = (
            message for message in reversed(self.messages[:-1]) if message.role == "user"
        )
        start = next((message.position for message in user_messages), 0)
        self._turn_rows = {
            position: rows for position, rows in self._turn_rows.items() if position < start
        }

    def _handle_event(self, event: EngineEvent) -> None:
        chat_id = self.chat_id if isinstance(event, DataChanged) else event.chat_id
        changes_stored_data = isinstance(event, _StoredDataEvent)
        if (request := self._pending_request) and chat_id == request.chat_id:
            if isinstance(event, MessageStored):
                self._messages_during_load.append(event.message)
            elif isinstance(event, BranchChanged):
                self.load_page(*request)
            self._changed_during_load |= changes_stored_data
        if self.chat_id and chat_id == self.chat_id:
            if changes_stored_data and not self._token_ratio_timer.isActive():
                self._token_ratio_timer.start()
            self._apply_event(event)

    def _apply_event(self, event: EngineEvent) -> None:
        """Update the model for an `event` of the open chat, and schedule the next frame."""
        match event:
            case BranchChanged():
                self._stale_run_result = self.engine.runs.get_last_result(self.chat_id)
                self._next_message_has_siblings = True
                if not self.is_loading:
                    last_position = self.last_position + PAGE_MESSAGE_COUNT
                    self.load_page(self.chat_id, self.first_position, last_position)
                return
            case MessageStored(message=message):
                if not self.is_loading:
                    self._append_message(message)
                if message.role == "user" and self.view_state.is_run_active:
                    self._has_stale_file_changes = True  # A queued message has ended a turn.
                if self._next_message_has_siblings:
                    self._next_message_has_siblings = False
                    self._invalidate_annotations()
                elif self._has_stale_file_changes:
                    self._invalidate_annotations()
            case ContextEdited():
                self._invalidate_annotations()
            case DataChanged(topic="checkpoints"):
                self._has_stale_file_changes = True
                self._invalidate_annotations()
                return
            case RunFinished():
                self._has_stale_file_changes = True
                self.about_to_collapse.emit()
                self._invalidate_annotations()
            case ChatChanged() | DataChanged(topic="settings" | "projects"):
                self._invalidate_annotations()
                return
            case RunStarted():
                self.invalidate_rows()
                self.run_started.emit()
            case RunStateChanged():
                self._invalidate_last_turn()
        if not self._frame_timer.isActive():
            self._frame_timer.start()


def _preload_text_rows(text_cache: TextRowCache, messages: list[Message]) -> None:
    for message in messages:
        if message.role == "assistant":
            text_cache.preload_rows((message.position, "text", 0), message.text)
