"""One request to a model, checked against the spending cap and counted however it ends."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from leanchat.core.messages import Message
from leanchat.core.request import (
    ModelRequest,
    ModelResponse,
    RetryScheduled,
    StreamEvent,
    UsageUpdated,
)
from leanchat.core.usage import Saving, Usage
from leanchat.engine.models.connection_manager import ConnectionManager
from leanchat.engine.runs.cost_tracker import CostTracker, estimate_cost_usd, estimate_usage
from leanchat.engine.runs.run_state_tracker import RunStateTracker
from leanchat.providers.pricing import compute_cost_usd

if TYPE_CHECKING:
    from leanchat.providers.client import ProviderClient

SavingEstimator = Callable[[Usage, ModelResponse | None], Saving]
"""Takes the usage of all attempts, and the response if one was completed."""


class ModelCall:
    """The only way in which the engine sends a request, so that none bypasses `cost_tracker`."""

    def __init__(
        self,
        connections: ConnectionManager,
        cost_tracker: CostTracker,
        request: ModelRequest,
        prompt_tokens: int | None = None,
        estimate_saving: SavingEstimator = lambda usage, response: Saving(),
    ) -> None:
        """`prompt_tokens` is the planner's size of `request`, if it has one."""
        self.request = request
        self.usage = Usage()
        """The sum over all attempts."""
        self.cost_usd: float | None = None
        """The sum over the attempts whose cost is known. None if there is no such attempt."""
        self.duration_s = 0.0
        """The duration of the last attempt."""
        self._connections = connections
        self._cost_tracker = cost_tracker
        self._estimate_saving = estimate_saving
        self._response: ModelResponse | None = None
        self._attempt_usage = Usage()
        self._expected_usage = estimate_usage(request, prompt_tokens)

    async def send_request(
        self,
        state_tracker: RunStateTracker | None = None,
        on_event: Callable[[StreamEvent], None] = lambda event: None,
    ) -> ModelResponse:
        """Stream the response. Without `state_tracker`, exceeding the spending cap is an error."""
        try:
            return await self._stream_response(state_tracker, on_event)
        finally:
            self._cost_tracker.release_cost(self)

    async def _stream_response(
        self, state_tracker: RunStateTracker | None, on_event: Callable[[StreamEvent], None]
    ) -> ModelResponse:
        await self._check_limit(state_tracker)
        async with (
            self._connect_to_model(state_tracker) as client,
            contextlib.aclosing(client.stream_reply(self.request)) as events,
        ):
            started_at = time.monotonic()
            try:
                async for event in events:
                    if isinstance(event, UsageUpdated | ModelResponse):
                        self._attempt_usage = event.usage
                    if isinstance(event, ModelResponse):
                        self._response = event
                    elif isinstance(event, RetryScheduled):
                        self._count_attempt()
                        await self._check_limit(state_tracker)
                        started_at = time.monotonic() + event.delay_s
                        if state_tracker:
                            state_tracker.report_retry(event)
                    on_event(event)
            finally:
                self.duration_s = max(0.0, time.monotonic() - started_at)
                if state_tracker:
                    state_tracker.clear_retry()
                self._count_attempt()
                if self._response or self.usage != Usage():
                    saving = self._estimate_saving(self.usage, self._response)
                    await self._cost_tracker.record_usage(
                        self.request.model, self.usage, self.cost_usd, saving
                    )
        assert self._response
        return self._response

    @contextlib.asynccontextmanager
    async def _connect_to_model(
        self, state_tracker: RunStateTracker | None
    ) -> AsyncIterator["ProviderClient"]:
        """Connect, and show the phase "loading" while the built-in model starts."""
        model, previous_phase = self.request.model, None
        if state_tracker and self._connections.get_options(model.connection).builtin:
            previous_phase = state_tracker.state.phase
            state_tracker.set_phase("loading")
        async with self._connections.connect_to_model(model) as client:
            if state_tracker and previous_phase:
                state_tracker.set_phase(previous_phase)
            yield client

    async def _check_limit(self, state_tracker: RunStateTracker | None) -> None:
        model = self.request.model
        expected_usd = estimate_cost_usd(model, self._expected_usage)
        await self._cost_tracker.check_limit(model, expected_usd, state_tracker)
        self._cost_tracker.reserve_cost(self, expected_usd)

    def _count_attempt(self) -> None:
        self._cost_tracker.release_cost(self)
        model, response, usage = self.request.model, self._response, self._attempt_usage
        if usage == Usage() and not response:
            return
        self.usage += usage
        self._attempt_usage = Usage()
        known_usd = compute_cost_usd(model, usage, response)
        if known_usd is not None:
            self.cost_usd = (self.cost_usd or 0.0) + known_usd
            self._cost_tracker.add_cost(known_usd)
            return
        if response and not usage.input:  # The server reports no usage.
            output_tokens = Message("assistant", response.parts).tokens
            usage = replace(self._expected_usage, output=output_tokens)
        self._cost_tracker.add_cost(estimate_cost_usd(model, usage))
