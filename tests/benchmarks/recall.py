"""How often `recall` returns what the traces' replies need and no longer see, and how fast."""

import os
import random
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from leanchat.context.options import ContextOptions
from leanchat.core.edits import ClearEdit
from leanchat.core.messages import Message
from leanchat.core.pagination import PageBudget
from leanchat.core.parts import ToolResult
from leanchat.engine.tools.recall import RecallReader
from tests.benchmarks.replay import PlannerPolicy, replay_trace
from tests.benchmarks.report import compute_p95, print_measurement
from tests.benchmarks.traces import extract_message_text, load_traces
from tests.store.factories import open_temporary_store

NEIGHBOR_COUNT = 3
"""Words on each side of a string that replace it in a query."""
LARGE_BYTES = 50_000_000
SAMPLE_SIZE = 150
"""Lookups per trace, so that the few long traces do not dominate."""


@dataclass
class EditRecordingPolicy:
    """The product's policy, recording the edits in effect when each reply made its calls."""

    inner: PlannerPolicy
    edits: dict = field(default_factory=dict)
    tool_tokens = PlannerPolicy.tool_tokens

    def start_chat(self, trace, window, simulator):
        self._chat = self.inner.start_chat(trace, window, simulator)
        return self

    def build_request(self):
        return self._chat.build_request()

    def add_item(self, item):
        self._chat.add_item(item)
        self.edits[len(self._chat.history)] = tuple(self._chat.edits)


def get_neighboring_words(text, string):
    before, _, after = text.partition(string)
    words = before[-300:].split()[-NEIGHBOR_COUNT:] + after[:300].split()[:NEIGHBOR_COUNT]
    return " ".join(words)


def measure_hit_rates(traces, window):
    """Return the fraction of lookups that the first page satisfies, by kind of query."""
    found, query_count = Counter(), 0
    for trace in traces:
        policy = EditRecordingPolicy(PlannerPolicy(ContextOptions()))
        missed = replay_trace(trace, policy, window, recall=False).missed_references
        missed = sorted(
            random.Random(1).sample(missed, min(SAMPLE_SIZE, len(missed))), key=lambda m: m[0]
        )
        with open_temporary_store() as store:
            chat_id, history = store.chats.create_chat().id, []
            for position, reference in missed:
                for message in trace.history[len(history) : position - 1]:
                    leaf_id = history[-1].id if history else None
                    history.append(store.messages.append_message(chat_id, leaf_id, message))
                recall = RecallReader(
                    chat_id, history, policy.edits[position], PageBudget(window // 8)
                )
                string = reference.fact.strip()
                neighbor_query = (
                    get_neighboring_words(
                        extract_message_text(history[reference.source_position - 1]), string
                    )
                    or string
                )
                query_count += 1
                for kind, query in (("the string", string), ("its neighbours", neighbor_query)):
                    page = recall.read_history(store, {"query": query}).text
                    found[kind] += _collapse_whitespace(string) in _collapse_whitespace(page)
    return {kind: count / query_count for kind, count in found.items()}, query_count


def _collapse_whitespace(text):
    return re.sub(r"\s+", " ", text)


def measure_latency(traces):
    texts = [m.result.text for trace in traces for m in trace.history if m.role == "tool"]
    generator, history, size = random.Random(2), [], 0
    with open_temporary_store() as store:
        chat_id = store.chats.create_chat().id
        while size < LARGE_BYTES:
            text = "\n".join(generator.sample(texts, 8))
            message = Message("tool", (ToolResult("1", "read_file", text),))
            history.append(
                store.messages.append_message(chat_id, history[-1].id if history else None, message)
            )
            size += len(text.encode())
        edits = [ClearEdit(message.position, "", "trigger") for message in history[:-3]]
        groups = (group for trace in traces for group in trace.references.values())
        needed = sorted({reference.fact.strip() for group in groups for reference in group})
        queries = [*generator.sample(needed, 100), "the", "error in the test", "no such words qzx"]
        times_ms = []
        for query in queries:
            started = time.process_time()
            RecallReader(chat_id, history, edits, PageBudget(8000)).read_history(
                store, {"query": query}
            )
            times_ms.append(1000 * (time.process_time() - started))
    print_measurement(
        "recall over 50 MB, median", sorted(times_ms)[len(times_ms) // 2], "ms", at_most=100
    )
    print_measurement("recall over 50 MB, p95", compute_p95(times_ms), "ms", at_most=100)


if __name__ == "__main__":
    traces = load_traces(Path(os.environ["LEANCHAT_CORPUS"], "traces"))
    for window in (200_000, 32_768):
        hit_rates, query_count = measure_hit_rates(traces, window)
        for kind, hit_rate in hit_rates.items():
            name = f"found by {kind}, window {window // 1000}k, {query_count} needs"
            print_measurement(name, 100 * hit_rate, "%", at_least=95)
    measure_latency(traces)
