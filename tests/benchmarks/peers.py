"""Other clients' context policies: models of their published source, and LangChain's own code.

Their sizes are given for a window of 200k, and shrink in proportion for a smaller one.
"""

from dataclasses import dataclass

from leanchat.core.parts import ToolResult
from tests.benchmarks.replay import (
    PLACEHOLDER_TOKENS,
    SUMMARY_NAMES,
    SUMMARY_TOKENS,
    ContextItem,
    list_latest_names,
)
from tests.benchmarks.traces import MESSAGE_OVERHEAD_TOKENS, count_tokens

_PROMPT_TOKENS = 200


@dataclass(frozen=True)
class PeerPolicy:
    """Truncates large results, clears old ones, and summarizes. Each step is optional."""

    result_cap: int | None = None
    clear: object = None
    summary_threshold_tokens: float | None = None
    tail: object = None
    """Returns the index of the first item that a summary leaves unchanged."""
    user_tokens: int = 0
    summary_input_tokens: int | None = None
    tool_tokens = 0

    def start_chat(self, trace, window, simulator):
        return _PeerChat(self, trace, window, simulator)


class _PeerChat:
    def __init__(self, peer, trace, window, simulator):
        self._peer, self._trace, self._window, self._simulator = peer, trace, window, simulator
        self.items, self.original_items = [], []
        self.converted = []

    @property
    def total_tokens(self):
        return self._simulator.count_tokens(self.items)

    @property
    def unedited_tokens(self):
        return self._simulator.count_tokens(self.original_items)

    @property
    def first_unanswered_index(self):
        replies = (
            index
            for index in range(len(self.items), 0, -1)
            if self.items[index - 1].role == "assistant"
        )
        return next(replies, 0)

    @property
    def result_indexes(self):
        return [index for index, item in enumerate(self.items) if item.role == "tool"]

    def add_item(self, item):
        self.items.append(item)
        self.original_items.append(item)
        cap = self._peer.result_cap
        if cap and item.role == "tool" and item.tokens > cap:
            self.truncate_result(len(self.items) - 1, cap, note_tokens=25, cleared=False)

    def build_request(self):
        peer = self._peer
        if peer.clear:
            peer.clear(self)
        if peer.summary_threshold_tokens and self.total_tokens > peer.summary_threshold_tokens:
            self._summarize_items(peer.tail(self) if peer.tail else len(self.items))
        return self.items

    def clear_result(self, index):
        if not self.items[index].cleared:
            self._replace_if_smaller(index, ContextItem("tool", PLACEHOLDER_TOKENS, cleared=True))

    def truncate_result(self, index, tokens, *, note_tokens, cleared):
        message = self.items[index].message
        text = message.result.text
        half = len(text) * tokens // max(1, count_tokens(text)) // 2
        if 2 * half < len(text):
            text = f"{text[:half]}\n...\n{text[-half:]}"
        size = MESSAGE_OVERHEAD_TOKENS + count_tokens(text) + note_tokens
        facts = self._trace.find_facts(text)
        self._replace_if_smaller(index, ContextItem("tool", size, facts, message, cleared=cleared))

    def _replace_if_smaller(self, index, item):
        if item.tokens < self.items[index].tokens:
            self.items[index] = item

    def _summarize_items(self, end):
        old, kept, remaining_tokens = self.items[:end], [], self._peer.user_tokens
        for item in reversed(old):
            if item.role == "user" and item.tokens <= remaining_tokens:
                kept.insert(0, item)
                remaining_tokens -= item.tokens
        size = MESSAGE_OVERHEAD_TOKENS + SUMMARY_TOKENS
        if (
            self._simulator.count_tokens(old) - self._simulator.count_tokens(kept)
            <= size + _PROMPT_TOKENS
        ):
            return
        prices = self._simulator.prices
        prompt_tokens = min(self._simulator.count_tokens(old), self._window)
        hit = min(self._simulator.count_cached_tokens(old)[0], prompt_tokens)
        cost = min(
            hit * prices.cache_read + prompt_tokens - hit,
            self._peer.summary_input_tokens or prompt_tokens,
        )
        self._simulator.add_cost(cost + _PROMPT_TOKENS + SUMMARY_TOKENS * prices.output)
        self._simulator.result.summaries += 1
        names = list_latest_names(old, SUMMARY_NAMES)
        self.items[:end] = [
            *kept,
            ContextItem("summary", size, frozenset(names), None, names, True),
        ]


def create_minimal_clearer(trigger):
    def clear_results(chat):
        excess, first_unanswered = chat.total_tokens - trigger, chat.first_unanswered_index
        for index in chat.result_indexes[:-3]:
            if excess <= 0 or index >= first_unanswered:
                break
            excess -= chat.items[index].tokens
            chat.clear_result(index)
            excess += chat.items[index].tokens

    return clear_results


def create_keep_three_clearer(trigger, *, is_stateful):
    def clear_results(chat):
        if (chat.total_tokens if is_stateful else chat.unedited_tokens) > trigger:
            for index in chat.result_indexes[:-3]:
                chat.clear_result(index)

    return clear_results


def create_batch_clearer(protected_tokens, min_tokens, *, turns=0, excerpt_tokens=0):
    """Protect the newest results and user `turns`; clear the rest once it exceeds `min_tokens`."""

    def clear_results(chat):
        first_unanswered = chat.first_unanswered_index
        if turns and not any(item.role == "user" for item in chat.items[first_unanswered:]):
            return
        stale, remaining_tokens, remaining_turns = [], protected_tokens, turns
        for index in reversed(range(len(chat.items) if turns else first_unanswered)):
            item = chat.items[index]
            remaining_turns -= item.role == "user"
            if item.role == "tool" and not item.cleared and remaining_turns <= 0:
                remaining_tokens -= item.tokens
                if remaining_tokens < 0 and item.tokens > (excerpt_tokens and excerpt_tokens + 44):
                    stale.append(index)
        if sum(chat.items[index].tokens for index in stale) > min_tokens:
            for index in stale:
                if excerpt_tokens:
                    chat.truncate_result(index, excerpt_tokens, note_tokens=40, cleared=True)
                else:
                    chat.clear_result(index)

    return clear_results


def create_langchain_clearer(trigger):
    """Ask LangChain's `ClearToolUsesEdit`, with its own token count, what to clear."""
    from langchain.agents.middleware import ClearToolUsesEdit
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
    from langchain_core.messages.utils import count_tokens_approximately

    def convert_message(message):
        if message.parts and isinstance(result := message.parts[0], ToolResult):
            return ToolMessage(result.text, tool_call_id=result.call_id)
        calls = [
            {"id": call.id, "name": call.name, "args": call.arguments} for call in message.calls
        ]
        is_user = message.role == "user"
        return HumanMessage(message.text) if is_user else AIMessage(message.text, tool_calls=calls)

    def clear_results(chat):
        chat.converted += [
            convert_message(item.message) for item in chat.original_items[len(chat.converted) :]
        ]
        edited = list(chat.converted)
        ClearToolUsesEdit(trigger=trigger).apply(edited, count_tokens=count_tokens_approximately)
        for index, (after, before) in enumerate(zip(edited, chat.converted, strict=True)):
            if after is not before:
                chat.clear_result(index)

    return clear_results


def create_token_tail_finder(tokens):
    def find_tail_start(chat):
        first, remaining_tokens = max(0, chat.first_unanswered_index - 1), tokens
        for index in reversed(range(len(chat.items))):
            if (remaining_tokens := remaining_tokens - chat.items[index].tokens) < 0:
                break
            if chat.items[index].role != "tool":
                first = min(first, index)
        return first

    return find_tail_start


def create_message_tail_finder(count):
    def find_tail_start(chat):
        first = max(0, len(chat.items) - count)
        while first and chat.items[first].role == "tool":
            first -= 1
        return first

    return find_tail_start


def create_peer_policies(window):
    def scale_tokens(tokens):
        return int(tokens * min(1, window / 200_000))

    trigger, usable = scale_tokens(100_000), window - min(32_000, window // 4)
    return {
        "No management": PeerPolicy(),
        "Clearing just enough": PeerPolicy(clear=create_minimal_clearer(trigger)),
        "Anthropic's clearing": PeerPolicy(
            clear=create_keep_three_clearer(trigger, is_stateful=True)
        ),
        "The same, constant keep": PeerPolicy(
            clear=create_keep_three_clearer(trigger, is_stateful=False)
        ),
        "opencode": PeerPolicy(
            scale_tokens(12_800),
            create_batch_clearer(scale_tokens(40_000), scale_tokens(20_000), turns=2),
            usable,
            create_token_tail_finder(min(15_000, max(2000, usable // 4))),
        ),
        "Codex": PeerPolicy(
            scale_tokens(10_000),
            summary_threshold_tokens=0.9 * window,
            user_tokens=scale_tokens(20_000),
        ),
        "Gemini CLI": PeerPolicy(
            scale_tokens(10_000),
            create_batch_clearer(scale_tokens(50_000), scale_tokens(30_000), excerpt_tokens=125),
            window // 2,
            create_token_tail_finder(int(0.15 * window)),
        ),
        "LangChain's summaries": PeerPolicy(
            summary_threshold_tokens=trigger,
            tail=create_message_tail_finder(max(2, scale_tokens(20))),
            summary_input_tokens=4000,
        ),
    }
