"""The planner's cost and miss rate on recorded tool loops, compared with other clients' policies.

    LEANCHAT_CORPUS=… python -m tests.benchmarks.cost [coding] [other] [32k] [8k]

It needs the `bench` extra, and takes several minutes. The figures are the same on every run.
"""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from leanchat.context.options import ContextOptions
from tests.benchmarks import traces
from tests.benchmarks.peers import PeerPolicy, create_langchain_clearer, create_peer_policies
from tests.benchmarks.replay import PRICES, PlannerPolicy, replay_trace
from tests.benchmarks.report import print_measurement

WINDOW_TOKENS = 200_000
LOW_READ_PRICES = replace(PRICES, cache_read=0.05)
CODING_PREFIX = "chatcode"
HELD_OUT_TRACES = ("chatcode-03", "chatcode-06", "chatcode-09")
"""The coding chats that the ranking of passages was not fitted to."""
CODING_TARGETS = {"at-trigger": (26.2, 0.9), "balanced": (14.0, 3.0), "thrifty": (9.5, 5.9)}
"""The highest acceptable cost and percentage of misses."""
MAX_MISSES_AT_8K = 23.6
PLANNER_POLICIES = {
    "at-trigger, native": PlannerPolicy(ContextOptions(), native=True),
    **{mode: PlannerPolicy(ContextOptions(saving=mode)) for mode in CODING_TARGETS},
}


@dataclass(frozen=True)
class PolicyResult:
    """The totals of one policy. Costs are in millions of uncached input tokens."""

    strict_cost: float
    prefix_cost: float
    miss_percent: float
    unseen_edit_percent: float
    largest_tokens: int

    @classmethod
    def from_replays(cls, billed, with_recall):
        def sum_field(results, name):
            return sum(getattr(result, name) for result in results)

        edit_count = max(1, sum_field(with_recall, "edit_calls"))
        return cls(
            sum_field(billed, "strict_cost") / 1e6,
            sum_field(billed, "cost") / 1e6,
            100 * sum_field(with_recall, "misses") / sum_field(with_recall, "replies"),
            100 * sum_field(with_recall, "unseen_edit_calls") / edit_count,
            max(result.largest_tokens for result in billed),
        )


def measure_policy(name, policy, corpus, window):
    """Only Leanchat pays for its recall requests. Every policy's misses are counted with them."""
    is_peer = isinstance(policy, PeerPolicy)

    def replay_corpus(policy, **options):
        return [replay_trace(trace, policy, window, **options) for trace in corpus]

    with_recall = replay_corpus(policy)
    billed = replay_corpus(policy, recall=False) if is_peer else with_recall
    unindexed = (
        with_recall if is_peer else replay_corpus(replace(policy, counts_indexed_names=False))
    )
    low_read = replay_corpus(policy, recall=not is_peer, prices=LOW_READ_PRICES)
    row = PolicyResult.from_replays(billed, with_recall)
    cells = [
        row.strict_cost,
        row.prefix_cost,
        PolicyResult.from_replays(low_read, low_read).strict_cost,
        row.miss_percent,
        PolicyResult.from_replays(unindexed, unindexed).miss_percent,
        row.unseen_edit_percent,
    ]
    indexes = [index for index, trace in enumerate(corpus) if trace.name in HELD_OUT_TRACES]
    if indexes:
        held_out = PolicyResult.from_replays(
            [billed[index] for index in indexes], [with_recall[index] for index in indexes]
        )
        cells += [held_out.strict_cost, held_out.miss_percent]
    print(f"{name:30}", *(f"{cell:9.2f}" for cell in cells), flush=True)
    return row


def measure_policies(title, policies, corpus, window=WINDOW_TOKENS):
    columns = (
        "strict",
        "prefix",
        "read 0.05",
        "miss %",
        "no index",
        "edit %",
        "held out",
        "miss %",
    )
    print(f"\n{f'{len(corpus)} {title}':30}", *(f"{column:>9}" for column in columns))
    return {name: measure_policy(name, policy, corpus, window) for name, policy in policies.items()}


def create_all_policies():
    langchain = PeerPolicy(clear=create_langchain_clearer(100_000))
    peers = create_peer_policies(WINDOW_TOKENS) | {"LangChain's ClearToolUsesEdit": langchain}
    return peers | PLANNER_POLICIES


def measure_coding_chats(corpus):
    chats = [trace for trace in corpus if trace.name.startswith(CODING_PREFIX)]
    rows = measure_policies("coding chats", create_all_policies(), chats)
    for mode, (max_cost, max_miss_percent) in CODING_TARGETS.items():
        print_measurement(f"{mode}: cost", rows[mode].strict_cost, at_most=max_cost)
        print_measurement(f"{mode}: misses", rows[mode].miss_percent, "%", at_most=max_miss_percent)


def measure_other_loops(corpus):
    loops = [trace for trace in corpus if not trace.name.startswith(CODING_PREFIX)]
    measure_policies("other tool loops", create_all_policies(), loops)


def measure_small_window(corpus, window, max_miss_percent=None):
    policies = {"Codex": create_peer_policies(window)["Codex"]} | PLANNER_POLICIES
    rows = measure_policies(f"traces, window {window:,}", policies, corpus, window)
    largest_tokens = max(rows[name].largest_tokens for name in PLANNER_POLICIES)
    print_measurement("largest request", largest_tokens, at_most=window)
    miss_percent = rows["at-trigger"].miss_percent
    print_measurement("at-trigger: misses", miss_percent, "%", at_most=max_miss_percent)


def main():
    corpus = traces.load_traces(Path(os.environ["LEANCHAT_CORPUS"]) / "traces")
    tables = {
        "coding": lambda: measure_coding_chats(corpus),
        "other": lambda: measure_other_loops(corpus),
        "32k": lambda: measure_small_window(corpus, 32_768),
        "8k": lambda: measure_small_window(corpus, 8192, MAX_MISSES_AT_8K),
    }
    for name in sys.argv[1:] or tables:
        tables[name]()


if __name__ == "__main__":
    main()
