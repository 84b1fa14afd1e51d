"""Compares each request with its baseline: the same request with context management off.

The baseline holds the whole history and declares every tool, but is capped at the model's window.
It has no summary requests, and none of the rounds in which the model only looks something up.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from leanchat.context.plans import RequestPlan
from leanchat.context.token_calibration import compute_calibration
from leanchat.context.tool_deferral import FIND_TOOLS, RECALL, split_tools
from leanchat.core.messages import Message, ReplyInfo, RequestMetrics
from leanchat.core.model import Model
from leanchat.core.request import ModelResponse, ToolSchema
from leanchat.core.usage import Saving, Usage
from leanchat.providers.pricing import compute_cost_usd

_LOOKUP_TOOL_NAMES = frozenset({RECALL.name, FIND_TOOLS.name})
"""The tools that the model needs only because a request omits something."""


@dataclass(frozen=True)
class Baseline:
    """The baseline of one request. An `*_estimate` is an uncalibrated token count."""

    model: Model
    metrics: RequestMetrics
    previous: Message | None
    """The last reply of the branch."""
    largest: Message | None
    """The reply to the largest request that `model` has counted. That request is the best sample
    of the omitted text, so it calibrates the estimate."""
    growth_estimate: int
    """By how much this baseline exceeds that of the previous request."""
    sent_at: float

    def estimate_saving(self, usage: Usage, response: ModelResponse | None) -> Saving:
        """Return the baseline minus `usage`. `response` is None if the stream ended early."""
        if response and _is_lookup(Message("assistant", response.parts)):
            return compute_overhead(self.model, usage, response)
        reply = self._create_reply_info(usage, response)
        replies = [*filter(None, [self.largest]), Message("assistant", (), reply)]
        replies.sort(key=_get_counted_tokens)
        token_ratio = compute_calibration(replies, self.model).token_ratio
        sent_tokens = reply.prompt_tokens or usage.input or self.metrics.estimated_tokens
        saved_tokens = min(
            round(self.metrics.saved_estimate * token_ratio) + reply.server_cleared_tokens,
            max(0, self.model.window_tokens - sent_tokens),
        )
        if not usage.input:
            return Saving(saved_tokens, None)
        input_tokens = max(0, usage.input + saved_tokens)
        uncached_tokens = self._estimate_uncached_tokens(reply, input_tokens, token_ratio)
        uncached_tokens = min(uncached_tokens, input_tokens)
        actual_uncached_tokens = usage.input - usage.cached
        write_share = usage.cache_write / actual_uncached_tokens if actual_uncached_tokens else 0
        baseline_usage = replace(
            usage,
            input=input_tokens,
            cached=input_tokens - uncached_tokens,
            cache_write=round(uncached_tokens * write_share),
        )
        baseline_usd = compute_cost_usd(self.model, baseline_usage)
        actual_usd = compute_cost_usd(self.model, usage)
        if baseline_usd is None or actual_usd is None:
            return Saving(saved_tokens, None)
        return Saving(saved_tokens, baseline_usd - actual_usd)

    def _create_reply_info(self, usage: Usage, response: ModelResponse | None) -> ReplyInfo:
        clearing = response.server_clearing if response else None
        cleared_tokens = clearing.tokens if clearing else 0
        if not response and self.previous and self.previous.reply:
            # The server reports its clearing at the end of the stream.
            cleared_tokens = self.previous.reply.server_cleared_tokens
        return ReplyInfo(
            self.model.connection,
            self.model.id,
            self.model.api,
            usage=usage,
            prompt_tokens=response.prompt_tokens if response else None,
            server_cleared_tokens=cleared_tokens,
            request=self.metrics,
        )

    def _estimate_uncached_tokens(
        self, reply: ReplyInfo, input_tokens: int, token_ratio: float
    ) -> int:
        """Return how many of the baseline's `input_tokens` the cache would not have held."""
        usage, previous = reply.usage, self.previous

        def copy_cache_outcome(cacheable_tokens: int) -> int:
            is_hit = 2 * usage.cached > cacheable_tokens
            return max(0, (usage.input if is_hit else input_tokens) - usage.cached)

        if not (previous and previous.reply and previous.reply.is_from_model(self.model)):
            return copy_cache_outcome(usage.input)
        previous_usage = previous.reply.usage
        if _get_omissions(reply) == _get_omissions(previous.reply):
            # No edit has touched the cache, so the baseline would have hit or missed it too.
            return copy_cache_outcome(previous_usage.input)
        is_recent = self.sent_at - previous.created_at <= self.model.cache_lifetime_s
        if usage.cached or (is_recent and (previous_usage.cached or previous_usage.cache_write)):
            return round(self.growth_estimate * token_ratio)
        return input_tokens


class BaselineTracker:
    """Creates the baselines of one run. It measures each message of the growing history once."""

    def __init__(self) -> None:
        self._message_count = 0
        self._history_estimate = 0
        self._growth_estimate = 0
        self._last_reply: Message | None = None
        self._largest_replies: dict[tuple[str, str], Message] = {}
        """By connection and model ID."""

    def create_baseline(
        self, history: Sequence[Message], tools: Sequence[ToolSchema], plan: RequestPlan
    ) -> Baseline:
        """`plan` is planned from `history` and `tools`."""
        request = plan.request
        self._add_messages(history[self._message_count :])
        declared_tools, _ = split_tools(tools, None, request.model.max_tool_count)
        get_tokens = attrgetter("tokens")
        saved_estimate = self._history_estimate + sum(map(get_tokens, declared_tools))
        saved_estimate -= sum(map(get_tokens, (*request.messages, *request.tools)))
        return Baseline(
            request.model,
            replace(plan.metrics, saved_estimate=saved_estimate),
            self._last_reply,
            self._largest_replies.get((request.model.connection, request.model.id)),
            self._growth_estimate,
            time.time(),
        )

    def _add_messages(self, messages: Sequence[Message]) -> None:
        self._message_count += len(messages)
        for message in messages:
            if message.role == "assistant":
                self._add_reply(message)
            if _is_lookup(message):
                continue
            if message.role == "assistant":
                self._growth_estimate = 0
            self._history_estimate += message.tokens
            self._growth_estimate += message.tokens

    def _add_reply(self, message: Message) -> None:
        self._last_reply = message
        if reply := message.reply:
            key = reply.connection, reply.model
            largest = self._largest_replies.get(key, message)
            self._largest_replies[key] = max(message, largest, key=_get_counted_tokens)


def compute_overhead(model: Model, usage: Usage, response: ModelResponse | None) -> Saving:
    """Return the negative saving of a request that the baseline does not need at all."""
    cost_usd = compute_cost_usd(model, usage, response)
    return Saving(-usage.input - usage.output, None if cost_usd is None else -cost_usd)


def _is_lookup(message: Message) -> bool:
    """Return whether `message` is a lookup tool's result, or a reply that calls no other tool."""
    if message.role == "tool":
        return message.result.name in _LOOKUP_TOOL_NAMES
    return bool(message.calls) and all(call.name in _LOOKUP_TOOL_NAMES for call in message.calls)


def _get_counted_tokens(message: Message) -> int:
    """Return the server's count of the request that `message` answers, before its own clearing."""
    reply = message.reply
    return (reply.prompt_tokens or 0) + reply.server_cleared_tokens if reply else 0


def _get_omissions(reply: ReplyInfo) -> tuple[int, int]:
    return reply.request.saved_estimate, reply.server_cleared_tokens
