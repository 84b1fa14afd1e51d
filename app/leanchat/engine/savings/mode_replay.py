"""Estimates what a branch would have cost in a saving mode, by replaying it through the planner.

The replies and their times are fixed, and all are priced at the chat's current model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from leanchat.context.options import ContextOptions
from leanchat.context.plan_cache import PlanCache
from leanchat.context.plan_forecast import predict_server_clearing
from leanchat.context.planner import plan_context
from leanchat.context.plans import OverflowPlan, RequestPlan, RequestSize, SummaryPlan
from leanchat.context.response_analysis import analyze_response
from leanchat.context.token_calibration import compute_calibration
from leanchat.core.edits import ContextEdit
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Model
from leanchat.core.request import ModelRequest, ModelResponse
from leanchat.core.tokens import estimate_tokens
from leanchat.core.usage import Usage
from leanchat.engine.runs.run_config import RunConfig
from leanchat.engine.savings.history_reduction import generate_filler, reduce_history
from leanchat.providers.pricing import compute_cost_usd

REDUCTION_INTERVAL = 1000
"""A plan takes time in proportion to the history, so the replay reduces the history each time it
has grown by this many messages. That makes the total time linear in the branch's length."""


@dataclass(frozen=True)
class ModeEstimate:
    """The totals of one replay, including its summary requests."""

    usage: Usage
    cost_usd: float | None
    """None if the model's price is unknown."""
    mean_request_tokens: int
    """How much the model would have seen for a reply, on average."""


class _CostTotals:
    """Sums the usage of a sequence of requests, and prices each one."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._usage = Usage()
        self._cost_usd = 0.0
        self._reply_count = 0
        self._reply_input_tokens = 0

    def add_request(self, input_tokens: int, cached_tokens: int, output_tokens: int) -> None:
        cached_tokens = min(cached_tokens, input_tokens)
        usage = Usage(input_tokens, cached_tokens, input_tokens - cached_tokens, output_tokens)
        self._usage += usage
        self._cost_usd += compute_cost_usd(self._model, usage) or 0.0

    def add_reply(self, input_tokens: int, cached_tokens: int, message: Message) -> None:
        reported_tokens = message.reply.usage.output if message.reply else 0
        self.add_request(input_tokens, cached_tokens, reported_tokens or message.tokens)
        self._reply_count += 1
        self._reply_input_tokens += input_tokens

    def create_estimate(self) -> ModeEstimate:
        mean_tokens = self._reply_input_tokens // max(1, self._reply_count)
        return ModeEstimate(
            self._usage, self._cost_usd if self._model.prices else None, mean_tokens
        )


@dataclass(frozen=True)
class _RecordedReply:
    """A reply of the branch, and the conditions of its request."""

    inputs: Sequence[Message]
    """The messages between the previous reply and this one."""
    message: Message
    sent_at: float
    is_cache_expired: bool
    token_ratio: float


def _iterate_replies(history: Sequence[Message], model: Model) -> Iterator[_RecordedReply]:
    start, token_ratio = 0, 1.0
    for index, message in enumerate(history):
        if message.role != "assistant" or not index:
            continue
        sent_at = message.created_at - message.reply.duration_s if message.reply else 0
        sent_at = max(sent_at, history[index - 1].created_at)
        is_expired = bool(start) and (
            sent_at - history[start - 1].created_at > model.cache_lifetime_s
        )
        if (calibration := compute_calibration([message], model)).reported_tokens:
            token_ratio = calibration.token_ratio
        yield _RecordedReply(history[start:index], message, sent_at, is_expired, token_ratio)
        start = index + 1


def estimate_baseline(history: Sequence[Message], config: RunConfig) -> ModeEstimate:
    """Return the totals with context management off. No request counts more than the window."""
    totals = _CostTotals(config.model)
    growth_estimate = estimate_tokens(config.system_prompt)
    growth_estimate += sum(tool.tokens for tool in config.tools)
    total_estimate = 0
    for reply in _iterate_replies(history, config.model):
        growth_estimate += sum(message.tokens for message in reply.inputs)
        total_estimate += growth_estimate
        input_tokens = min(round(total_estimate * reply.token_ratio), config.model.window_tokens)
        cached_tokens = max(0, input_tokens - round(growth_estimate * reply.token_ratio))
        totals.add_reply(
            input_tokens, 0 if reply.is_cache_expired else cached_tokens, reply.message
        )
        growth_estimate = reply.message.tokens
    return totals.create_estimate()


class ModeReplay:
    """Replays `history` with `options`. It is CPU-bound, so call it in a thread."""

    def __init__(
        self, history: Sequence[Message], config: RunConfig, options: ContextOptions
    ) -> None:
        self.replayed_count = 0
        """The number of messages of `history` that have been replayed."""
        self._config = config
        self._options = options
        self._replies = _iterate_replies(history, config.model)
        self._totals = _CostTotals(config.model)
        self._history: list[Message] = []
        self._edits: list[ContextEdit] = []
        self._plan_cache = PlanCache()
        self._cached_messages: tuple[Message, ...] = ()
        """The messages of the request that the provider's cache holds."""
        self._cached_tokens = 0
        self._server_cleared_count = 0
        self._reduced_length = 0

    def replay_next_reply(self) -> bool:
        """Plan and price the request of the next reply. Return False if there is none."""
        if not (reply := next(self._replies, None)):
            return False
        for message in reply.inputs:
            self._append_message(message)
        if reply.is_cache_expired:
            self._cached_messages = ()
        plan = self._plan_request(reply)
        if isinstance(plan, OverflowPlan):
            self._totals.add_reply(min(plan.size.total, plan.size.window), 0, reply.message)
            self._append_message(replace(reply.message, reply=None))
        else:
            self._send_request(plan, reply)
        self.replayed_count += len(reply.inputs) + 1
        return True

    def create_estimate(self) -> ModeEstimate:
        return self._totals.create_estimate()

    def _plan_request(self, reply: _RecordedReply) -> RequestPlan | OverflowPlan:
        config = self._config
        while True:
            plan = plan_context(
                self._history,
                self._edits,
                self._options,
                config.model,
                config.system_prompt,
                config.tools,
                reply.sent_at,
                cache=self._plan_cache,
            )
            if not isinstance(plan, SummaryPlan):
                return plan
            summary = None
            if plan.request:
                cached_tokens = self._count_cached_tokens(plan.request, plan.size, reply)
                self._totals.add_request(plan.prompt_tokens, cached_tokens, plan.summary_tokens)
                summary = generate_filler(plan.summary_tokens)
            self._edits += plan.create_edits(summary)

    def _send_request(self, plan: RequestPlan, reply: _RecordedReply) -> None:
        model, clearing = self._config.model, predict_server_clearing(plan)
        cleared_tokens = clearing.tokens if clearing else 0
        input_tokens = round(plan.metrics.estimated_tokens * reply.token_ratio) - cleared_tokens
        input_tokens = max(1, input_tokens)
        cached_tokens = self._count_cached_tokens(plan.request, plan.size, reply)
        cleared_count = clearing.result_count if clearing else 0
        if cleared_count != self._server_cleared_count:
            cached_tokens = min(cached_tokens, plan.size.system + plan.size.tools)
        self._totals.add_reply(input_tokens, cached_tokens, reply.message)
        self._cached_messages, self._cached_tokens = plan.request.messages, input_tokens
        self._server_cleared_count = cleared_count

        response = ModelResponse((), "end", Usage(input_tokens), input_tokens, clearing)
        self._edits += analyze_response(plan, self._history, self._edits, response).edits
        if len(self._history) - self._reduced_length > REDUCTION_INTERVAL:
            self._reduce_history(plan, reply.token_ratio)
        info = ReplyInfo(
            model.connection,
            model.id,
            model.api,
            prompt_tokens=input_tokens,
            server_cleared_tokens=cleared_tokens,
            request=plan.metrics,
        )
        self._append_message(replace(reply.message, reply=info))

    def _count_cached_tokens(
        self, request: ModelRequest, size: RequestSize, reply: _RecordedReply
    ) -> int:
        """Return the size of the prefix that `request` shares with the cached request."""
        if not (cached := self._cached_messages):
            return 0
        if request.messages[: len(cached)] == cached:
            return self._cached_tokens
        pairs = zip(request.messages, cached, strict=False)
        shared = takewhile(lambda pair: pair[0] == pair[1], pairs)
        shared_estimate = sum(message.tokens for message, _ in shared)
        preamble_tokens = size.system + size.tools if request.tools else 0
        return preamble_tokens + round(shared_estimate * reply.token_ratio)

    def _reduce_history(self, plan: RequestPlan, token_ratio: float) -> None:
        """Continue from a short history with no edits, whose request is as large as `plan`'s."""
        self._history, self._edits, self._plan_cache = [], [], PlanCache()
        for message in reduce_history(plan, token_ratio):
            self._append_message(message)
        self._cached_messages, self._server_cleared_count = tuple(self._history), 0
        self._reduced_length = len(self._history)
        self._options = self._options.model_copy(update={"native": plan.route == "native"})

    def _append_message(self, message: Message) -> None:
        position = len(self._history) + 1
        is_renumbered = message.position != position
        self._history.append(replace(message, position=position) if is_renumbered else message)
