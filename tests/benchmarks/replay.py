"""Replays a trace through a context policy, request by request, and sums the cost.

The replies are fixed, so this shows what is sent and what it costs, never whether a task succeeds.
Costs are in uncached input tokens.
"""

import re
import weakref
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice

from leanchat.context.plan_cache import PlanCache
from leanchat.context.planner import plan_context
from leanchat.context.plans import OverflowPlan, SummaryPlan
from leanchat.context.response_analysis import analyze_response
from leanchat.context.retrieval import plan_with_retrieval
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Model, Prices
from leanchat.core.parts import TextPart, ToolCall, ToolResult
from leanchat.core.request import ModelResponse, ServerClearingReport
from leanchat.core.usage import Usage
from leanchat.providers.formats import anthropic
from leanchat.providers.history_adapter import adapt_history
from tests.benchmarks.traces import (
    MESSAGE_OVERHEAD_TOKENS,
    count_message_tokens,
    count_tokens,
    extract_message_text,
)
from tests.store.factories import open_temporary_store

PRICES = Prices(input=1, output=5, cache_read=0.1, cache_write=1.25)
CACHE_LIFETIME_S = 300
SUMMARY_TOKENS = 1500
SUMMARY_NAMES = 100
"""A full-length summary is assumed to preserve this many of the latest authored names."""
PLACEHOLDER_TOKENS = MESSAGE_OVERHEAD_TOKENS + 8
RECALL_TOOL_TOKENS = 120
RECALL_CALL_TOKENS = 40
RECALL_PAGES = 4

_INDEX = re.compile(r"\nNames: .*|\nUsed in calls:\n(?s:.*)")
_FILLER = " summary,"


@dataclass(eq=False)
class ContextItem:
    """One rendering of a message. The simulated prompt cache compares items by identity."""

    role: str
    tokens: int
    facts: frozenset = frozenset()
    message: Message | None = None
    authored_names: tuple = ()
    cleared: bool = False


@dataclass
class ReplayResult:
    """The cost and the misses of one replay."""

    cost: float = 0
    """With a cache that serves any unchanged prefix."""
    strict_cost: float = 0
    """With a cache in which an edit invalidates all but the system prompt and the tools."""
    replies: int = 0
    misses: int = 0
    edit_calls: int = 0
    unseen_edit_calls: int = 0
    """The edit calls whose old text was not in the request as consecutive lines."""
    summaries: int = 0
    largest_tokens: int = 0
    missed_references: list = field(default_factory=list)
    """Each reference to a fact that the request lacked, with the position of its reply."""


class CostSimulator:
    """Prices a sequence of requests under a prefix cache and under a strict cache."""

    def __init__(self, preamble_tokens, prices=PRICES):
        self.result = ReplayResult()
        self.prices = prices
        self.now = 0
        self._preamble_tokens = preamble_tokens
        self._cached = None
        self.tool_choice = self._cached_tool_choice = None
        """The current and the cached `tool_choice`. A change invalidates the cached messages."""

    def advance_time(self, now):
        if now - self.now > CACHE_LIFETIME_S:
            self._cached = None
        self.now = now

    def count_tokens(self, items):
        return self._preamble_tokens + sum(item.tokens for item in items)

    def charge_request(self, items):
        self._charge_input(items, self.prices.cache_write)
        self._cached, self._cached_tool_choice = list(items), self.tool_choice

    def charge_summary(self, items, written_tokens):
        """A summary's request pays for a cache write, which no later request reads."""
        self._charge_input(items, self.prices.cache_write)
        self.add_cost(written_tokens * self.prices.output)
        self.result.summaries += 1

    def add_cost(self, cost):
        self.result.cost += cost
        self.result.strict_cost += cost

    def count_cached_tokens(self, items):
        """Return the tokens read from the prefix cache and from the strict cache."""
        if self._cached is None:
            return 0, 0
        if self.tool_choice != self._cached_tool_choice:
            return self._preamble_tokens, self._preamble_tokens
        prefix, match_count = self._preamble_tokens, 0
        for item, cached in zip(items, self._cached, strict=False):
            if item is not cached:
                break
            prefix, match_count = prefix + item.tokens, match_count + 1
        return prefix, prefix if match_count == len(self._cached) else self._preamble_tokens

    def _charge_input(self, items, new_price):
        size, (hit, strict_hit) = self.count_tokens(items), self.count_cached_tokens(items)
        read_price = self.prices.cache_read
        self.result.cost += hit * read_price + (size - hit) * new_price
        self.result.strict_cost += strict_hit * read_price + (size - strict_hit) * new_price
        self.result.largest_tokens = max(self.result.largest_tokens, size)


def replay_trace(trace, policy, window_tokens, *, recall=True, prices=PRICES):
    """With `recall`, a reply that repeats a missing fact first pays for a request to get it."""
    simulator = CostSimulator(trace.preamble_tokens + policy.tool_tokens, prices)
    chat, result = policy.start_chat(trace, window_tokens, simulator), simulator.result
    for message, facts, names in zip(trace.history, trace.facts, trace.authored_names, strict=True):
        if message.role == "assistant":
            simulator.advance_time(message.created_at)
            simulator.charge_request(items := chat.build_request())
            references = trace.references[message.position]
            unseen = _find_unseen_facts({reference.fact for reference in references}, items)
            missed = [reference for reference in references if reference.fact in unseen]
            for pairs in trace.edited_pairs[message.position]:
                result.edit_calls += 1
                result.unseen_edit_calls += bool(_find_unseen_facts(pairs, items))
            result.replies += 1
            result.misses += bool(missed)
            result.missed_references += [(message.position, reference) for reference in missed]
            if missed and recall:
                for item in _simulate_recall(trace, missed, min(2000, window_tokens // 16)):
                    chat.add_item(item)
                simulator.add_cost(RECALL_CALL_TOKENS * prices.output)
                simulator.charge_request(chat.build_request())
        chat.add_item(
            ContextItem(message.role, count_message_tokens(message), facts, message, names)
        )
    return result


def _find_unseen_facts(facts, items):
    for item in reversed(items):
        if not (facts := facts - item.facts):
            break
    return facts


def _simulate_recall(trace, missed, page_tokens):
    """Yield a `recall` call, and as many pages with the missed facts as fit."""
    pages, remaining_tokens = {}, RECALL_PAGES * page_tokens
    pages_by_position = {}
    for reference in missed:
        if not any(reference.fact in facts for facts in pages.values()):
            if reference.source_position not in pages_by_position:
                texts = _split_pages(
                    extract_message_text(trace.history[reference.source_position - 1]), page_tokens
                )
                pages_by_position[reference.source_position] = [
                    (text, trace.find_facts(text)) for text in texts
                ]
            text, facts = next(
                (
                    page
                    for page in pages_by_position[reference.source_position]
                    if reference.fact in page[1]
                ),
                ("", None),
            )
            if text and (size := count_tokens(text) + MESSAGE_OVERHEAD_TOKENS) <= remaining_tokens:
                pages[text], remaining_tokens = facts, remaining_tokens - size
    calls = tuple(ToolCall(f"recall{index}", "recall", {}) for index in range(len(pages)))
    yield ContextItem(
        "assistant",
        MESSAGE_OVERHEAD_TOKENS + RECALL_CALL_TOKENS,
        message=Message("assistant", calls),
    )
    for call, (text, facts) in zip(calls, pages.items(), strict=True):
        message = Message("tool", (ToolResult(call.id, call.name, text),))
        yield ContextItem("tool", count_message_tokens(message), facts, message)


def _split_pages(text, tokens):
    page, used_tokens = "", 0
    for line in text.split("\n"):
        for start in range(0, max(1, len(line)), tokens):
            size = count_tokens(piece := line[start : start + tokens])
            if used_tokens + size > tokens:
                yield page
                page, used_tokens = "", 0
            page, used_tokens = page + ("" if start else "\n") + piece, used_tokens + size
    yield page


def list_latest_names(items, count):
    names = dict.fromkeys(name for item in reversed(items) for name in item.authored_names)
    return tuple(islice(names, count))


@dataclass(frozen=True)
class PlannerPolicy:
    """The product's planner, with a server that reports token counts and, if `native`, clears."""

    options: object
    native: bool = False
    counts_indexed_names: bool = True
    """Whether a name in the index of a placeholder counts as visible."""
    tool_tokens = RECALL_TOOL_TOKENS

    def start_chat(self, trace, window_tokens, simulator):
        return _PlannedChat(self, trace, window_tokens, simulator)


class _StoredBranch:
    """The product's search over a temporary store, which is filled only when it is searched."""

    def __init__(self, history):
        self._history, self._stored_history = history, []
        self._store = self._chat_id = None

    def search_messages(self, query, options, positions):
        if not self._store:
            resources = ExitStack()
            self._store = resources.enter_context(open_temporary_store())
            weakref.finalize(self, resources.close)
            self._chat_id = self._store.chats.create_chat().id
        stored = self._stored_history
        for message in self._history[len(stored) :]:
            leaf_id = stored[-1].id if stored else None
            stored.append(self._store.messages.append_message(self._chat_id, leaf_id, message))
        return self._store.search.search_branch(self._chat_id, stored, query, options, positions)


class _PlannedChat:
    def __init__(self, policy, trace, window_tokens, simulator):
        self._policy, self._trace, self._simulator = policy, trace, simulator
        self._model = Model(
            "replay",
            "model",
            "anthropic",
            window_tokens=window_tokens,
            window_source="table",
            native_clearing=policy.native,
            prices=simulator.prices,
            cache_lifetime_s=CACHE_LIFETIME_S,
        )
        missing = trace.preamble_tokens - count_tokens(trace.system)
        missing -= sum(tool.tokens for tool in trace.tools)
        self._system = trace.system + _generate_filler(missing)
        self.history, self.edits = [], []
        self._original_items, self._rendered_items, self._placeholders = [], {}, {}
        self._pending = None
        self._cache = PlanCache()
        self._branch = _StoredBranch(self.history)

    def add_item(self, item):
        reply = None
        if item.role == "assistant":
            reply, edits = self._pending
            self.edits += edits
        message = replace(
            item.message,
            reply=reply,
            created_at=self._simulator.now,
            position=len(self.history) + 1,
        )
        self.history.append(message)
        self._original_items.append(item)
        self._rendered_items[id(message)] = (message, item)

    def build_request(self):
        while isinstance(plan := self._create_plan(), SummaryPlan):
            self.edits += plan.create_edits(self._write_summary(plan))
        if isinstance(plan, OverflowPlan):
            raise AssertionError(f"{self._trace.name}: {plan.message}")
        items, clearing = self._apply_server_clearing(plan.request)
        size = self._simulator.count_tokens(items)
        response = ModelResponse((), "end", Usage(size), size, clearing)
        info = ReplyInfo(
            self._model.connection,
            self._model.id,
            self._model.api,
            prompt_tokens=size,
            server_cleared_tokens=clearing.tokens if clearing else 0,
            request=plan.metrics,
        )
        self._pending = info, analyze_response(plan, self.history, self.edits, response).edits
        return items

    def _create_plan(self):
        options = self._policy.options
        arguments = options, self._model, self._system, self._trace.tools, self._simulator.now
        return plan_with_retrieval(
            self.history,
            self.edits,
            options,
            lambda edits: plan_context(self.history, edits, *arguments, cache=self._cache),
            self._branch.search_messages,
        )

    def _write_summary(self, plan):
        if plan.request is None:
            return None
        self._simulator.charge_summary(
            self._apply_server_clearing(plan.request)[0], plan.summary_tokens
        )
        count = SUMMARY_NAMES * plan.summary_tokens // SUMMARY_TOKENS
        names = " ".join(list_latest_names(self._original_items[: plan.through], count))
        return names + _generate_filler(plan.summary_tokens - count_tokens(names))

    def _apply_server_clearing(self, request):
        """Return the items that remain after the stateless clearing that Anthropic documents."""
        body = anthropic.encode_request(
            replace(request, messages=()), adapt_history((), request.model)
        )
        self._simulator.tool_choice = body.get("tool_choice")
        items = [self._get_item(message) for message in request.messages]
        if not (options := request.server_clearing):
            return items, None
        result_indexes = [index for index, item in enumerate(items) if item.role == "tool"]
        cleared_indexes = result_indexes[: max(0, len(result_indexes) - options.keep)]
        edited = list(items)
        for index in cleared_indexes:
            edited[index] = self._get_placeholder(items[index])
        if options.clear_inputs and cleared_indexes:
            for index, item in enumerate(items[: cleared_indexes[-1]]):
                if item.message.calls:
                    edited[index] = self._get_placeholder(item)
        freed = self._simulator.count_tokens(items) - self._simulator.count_tokens(edited)
        if (
            self._simulator.count_tokens(items) > options.trigger_tokens
            and freed >= options.clear_at_least_tokens
        ):
            return edited, ServerClearingReport(len(cleared_indexes), freed)
        return items, ServerClearingReport(0, 0)

    def _get_placeholder(self, item):
        if item not in self._placeholders:
            text = item.message.text
            tokens = PLACEHOLDER_TOKENS * max(1, len(item.message.calls)) + count_tokens(text)
            placeholder = ContextItem(item.role, tokens, self._trace.find_facts(text))
            self._placeholders[item] = placeholder if tokens < item.tokens else item
        return self._placeholders[item]

    def _get_item(self, message):
        if known := self._rendered_items.get(id(message)):
            return known[1]
        retrieved_text = "".join(
            part.text for part in message.parts if isinstance(part, TextPart) and part.hidden
        )
        text = f"{retrieved_text}\n{extract_message_text(message)}"
        key = (message.position, text)
        if key not in self._rendered_items:
            facts = self._trace.find_facts(
                text if self._policy.counts_indexed_names else _INDEX.sub("", text)
            )
            item = ContextItem(
                message.role,
                count_message_tokens(message) + count_tokens(retrieved_text),
                facts,
                message,
            )
            self._rendered_items[key] = self._rendered_items[id(message)] = (message, item)
        return self._rendered_items[key][1]


def _generate_filler(tokens):
    return _FILLER * max(0, 4 * tokens // len(_FILLER))
