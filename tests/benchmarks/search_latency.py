"""The time of a `recall` query in a chat of 100,000 messages.

    python -m tests.benchmarks.search_latency [SCRIPT ...]

Times are CPU time. The first query runs on a store that was just opened.
"""

import random
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from leanchat.core.chats import Chat
from leanchat.core.edits import SummaryEdit
from leanchat.core.pagination import PageBudget
from leanchat.engine.tools.recall import RecallReader
from leanchat.store.chat_snapshot import ChatSnapshot
from tests.benchmarks.report import compute_p95, print_measurement
from tests.benchmarks.synthetic_text import SCRIPTS, generate_sentences, generate_vocabulary
from tests.store.factories import (
    create_reply_message,
    create_result_message,
    create_user_message,
    merge_snapshots,
    open_home_store,
)

CHAT_ID = "long"
MESSAGE_COUNT = 100_000
QUESTION_COUNT = 60
TARGET_MS = 50


def generate_messages(generator, script):
    """Yield turns of a short question and a longer reply. One message in 50 is a long result."""
    for position in range(1, MESSAGE_COUNT + 1):
        if position % 50 == 0:
            message = create_result_message(generate_sentences(generator, script, 100))
        elif position % 2:
            message = create_user_message(generate_sentences(generator, script, 2))
        else:
            message = create_reply_message(generate_sentences(generator, script, 5))
        yield replace(message, id=position, parent_id=position - 1 or None, position=position)


def create_extreme_queries(generator, script):
    return {
        "the 24 most frequent words": " ".join(generate_vocabulary(script)[:24]),
        "100,000 characters": generate_sentences(generator, script, 6000)[:100_000],
        "only stop words": "what is it that you did",
        "no match": "qzxjv",
    }


def measure_script(script, home):
    generator = random.Random(1)
    with open_home_store(home) as store:
        messages = list(generate_messages(generator, script))
        merge_snapshots(store, [ChatSnapshot(Chat(CHAT_ID, leaf_id=MESSAGE_COUNT), messages)])
        history = store.messages.load_branch(CHAT_ID)
    edits = [SummaryEdit(MESSAGE_COUNT - 100, "A summary.")]
    with open_home_store(home) as store:

        def measure_query_ms(query):
            started = time.process_time()
            reader = RecallReader(CHAT_ID, history, edits, PageBudget(8000))
            reader.read_history(store, {"query": query})
            return 1000 * (time.process_time() - started)

        questions = [generate_sentences(generator, script, 1) for _ in range(QUESTION_COUNT)]
        times_ms = list(map(measure_query_ms, questions))
        measurements = {
            "first query": times_ms[0],
            "median": statistics.median(times_ms),
            "p95": compute_p95(times_ms),
        }
        for name, query in create_extreme_queries(generator, script).items():
            measurements[name] = statistics.median(map(measure_query_ms, [query] * 3))
    for name, time_ms in measurements.items():
        print_measurement(f"{script}: {name}", time_ms, "ms", at_most=TARGET_MS)


if __name__ == "__main__":
    for script in sys.argv[1:] or SCRIPTS:
        with tempfile.TemporaryDirectory() as directory:
            measure_script(script, Path(directory))
