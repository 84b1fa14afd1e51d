"""Publishes a reply while it streams, and stores the part that has arrived."""

import asyncio
import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import replace

from leanchat.core.edits import ContextEdit, RetrievalEdit
from leanchat.core.errors import LeanchatError
from leanchat.core.messages import Message, ReplyInfo, RequestMetrics, StopReason
from leanchat.core.parts import Part, ReasoningPart, TextPart
from leanchat.core.request import (
    ModelResponse,
    ReasoningDelta,
    StreamEvent,
    TextDelta,
    ToolCallDelta,
)
from leanchat.engine.branch import Branch
from leanchat.engine.runs.model_call import ModelCall
from leanchat.engine.runs.run_state_tracker import RunStateTracker
from leanchat.system.cancellation import cancel_tasks

PARTIAL_REPLY_INTERVAL_S = 0.5


class StreamingReply:
    """One attempt at a reply. Its text so far is stored every `PARTIAL_REPLY_INTERVAL_S`."""

    def __init__(
        self,
        branch: Branch,
        state_tracker: RunStateTracker,
        model_call: ModelCall,
        metrics: RequestMetrics,
        planned_edits: Sequence[ContextEdit],
    ) -> None:
        self.has_output = False
        """Whether a delta was published. A retry would then duplicate text."""
        self._branch = branch
        self._state_tracker = state_tracker
        self._model_call = model_call
        self._metrics = metrics
        self._retrievals = [
            edit for edit in planned_edits if isinstance(edit, RetrievalEdit) and edit.passages
        ]
        """Stored with a stopped reply too: unlike other edits, the next plan cannot repeat them."""
        self._stored_partial: Message | None = None

    async def receive_response(self) -> ModelResponse:
        """Return the response, for `store_response`. On any exception, store the partial reply."""
        self._state_tracker.start_reply(len(self._branch.history) + 1)
        writer_task = asyncio.create_task(self._write_partial_replies())
        try:
            try:
                return await self._model_call.send_request(self._state_tracker, self._handle_event)
            finally:
                await cancel_tasks([writer_task])
        except BaseException as error:
            if self.has_output:
                is_stopped = isinstance(error, asyncio.CancelledError)
                await self._store_message(
                    self._create_partial_message("stopped" if is_stopped else "failed"),
                    self._retrievals if is_stopped else (),
                )
            else:
                self._state_tracker.finish_reply()
            raise

    async def store_response(
        self, response: ModelResponse, edits: Sequence[ContextEdit], *, truncation_suspected: bool
    ) -> Message:
        """Append the reply and `edits` to the branch, in one transaction."""
        server_clearing = response.server_clearing
        reply_info = replace(
            self._create_reply_info(response.stop),
            prompt_tokens=response.prompt_tokens,
            server_cleared_tokens=server_clearing.tokens if server_clearing else 0,
            truncation_suspected=truncation_suspected,
        )
        return await self._store_message(Message("assistant", response.parts, reply_info), edits)

    def _handle_event(self, event: StreamEvent) -> None:
        if isinstance(event, TextDelta | ReasoningDelta):
            self.has_output = True
            self._state_tracker.append_delta(event)
        elif isinstance(event, ToolCallDelta):
            self._state_tracker.set_streaming_tool(event.name)

    async def _write_partial_replies(self) -> None:
        written_count = 0
        while True:
            await asyncio.sleep(PARTIAL_REPLY_INTERVAL_S)
            delta_count = len(self._state_tracker.state.deltas)
            if delta_count > written_count:
                written_count = delta_count
                # A write error does not stop the stream; the final write reports it.
                with contextlib.suppress(LeanchatError):
                    self._stored_partial = await self._branch.write_message(
                        self._create_partial_message("interrupted"), partial=self._stored_partial
                    )

    async def _store_message(self, message: Message, edits: Sequence[ContextEdit] = ()) -> Message:
        try:
            return await self._branch.append_message(message, edits, self._stored_partial)
        except LeanchatError:
            self._state_tracker.unstored_reply_text = message.text
            raise
        finally:
            self._state_tracker.finish_reply()

    def _create_partial_message(self, stop_reason: StopReason) -> Message:
        parts: list[Part] = []
        for delta_type, deltas in itertools.groupby(self._state_tracker.state.deltas, type):
            text = "".join(delta.text for delta in deltas)
            parts.append(TextPart(text) if delta_type is TextDelta else ReasoningPart(text))
        return Message("assistant", tuple(parts), self._create_reply_info(stop_reason))

    def _create_reply_info(self, stop_reason: StopReason) -> ReplyInfo:
        model = self._model_call.request.model
        return ReplyInfo(
            model.connection,
            model.id,
            model.api,
            stop_reason,
            self._model_call.usage,
            request=self._metrics,
            duration_s=self._model_call.duration_s,
            cost_usd=self._model_call.cost_usd,
        )
