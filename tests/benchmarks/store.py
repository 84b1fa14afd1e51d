"""Opens and searches a store of 5,000 chats and 200,000 messages, and recalls over 50 MB.

    python -m tests.benchmarks.store [SCRIPT ...]

Times are CPU time, each the median of five runs.
"""

import random
import statistics
import sys
import time
from dataclasses import replace

from leanchat.core.chats import Chat
from leanchat.core.search import SearchOptions
from leanchat.store.chat_snapshot import ChatSnapshot
from tests.benchmarks.big_store import CHAT_COUNT, LENGTHS_BY_CHAT_ID, MESSAGE_COUNT
from tests.benchmarks.report import print_measurement
from tests.benchmarks.synthetic_text import SCRIPTS, generate_sentences, generate_vocabulary
from tests.store.factories import (
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
    merge_snapshots,
    open_temporary_store,
)

LONG_CHAT_LENGTH = LENGTHS_BY_CHAT_ID["long"]
RECALLED_BYTES = 50_000_000


def measure_cpu_ms(function, *arguments):
    def measure_once():
        started = time.process_time()
        function(*arguments)
        return 1000 * (time.process_time() - started)

    return statistics.median(measure_once() for _ in range(5))


def measure_first_hits_ms(store, query):
    """Return the time until the first hit, or until the search ends without one."""

    def measure_once():
        times = [time.process_time()]
        store.search.search_chats(query, on_hit=lambda _: times.append(time.process_time()))
        return 1000 * ([*times, time.process_time()][1] - times[0])

    return statistics.median(measure_once() for _ in range(5))


def populate_store(store, generator, script):
    lengths = [-((LONG_CHAT_LENGTH - MESSAGE_COUNT) // (CHAT_COUNT - 1))] * (CHAT_COUNT - 1) + [
        LONG_CHAT_LENGTH
    ]

    def generate_chats():
        for number, length in enumerate(lengths):
            drafts = (
                create_reply_message(generate_sentences(generator, script, 14))
                if n % 2
                else create_user_message(generate_sentences(generator, script, 2))
                for n in range(length)
            )
            messages = [
                replace(message, id=n, parent_id=n - 1 or None, position=n)
                for n, message in enumerate(drafts, 1)
            ]
            chat = Chat(
                str(number), generate_sentences(generator, script, 1)[:40], number, number, length
            )
            yield ChatSnapshot(chat, messages)

    merge_snapshots(store, generate_chats())
    return str(CHAT_COUNT - 1)


def create_queries(script):
    words = generate_vocabulary(script)
    common = next(word for word in words if len(word) > 1)
    return {
        "the commonest word": common,
        "its first letter": common[0],
        "a rare word": words[15_000],
        "the start of a word": words[503][:3],
        "two common letters in a row": common[0] + words[2][-1] + common[0],
        "a common and a rare word": f"{common} {words[15_000]}".upper(),
        "eight common words": " ".join(words[:8]),
        "24 common words": " ".join(words[:24]),
        "16 words that are never together": " ".join(words[20:36]),
        "a word that is nowhere": "qqxyz",
        "punctuation that is nowhere": "=>",
    }


def measure_browsing(script, generator):
    with open_temporary_store() as store:
        long_id = populate_store(store, generator, script)

        def open_chat():
            first = store.chats.get_chat(long_id).length - 50
            store.messages.load_previews(long_id, first, LONG_CHAT_LENGTH)
            store.messages.get_branch_points(long_id, first, LONG_CHAT_LENGTH)
            store.edits.list_branch_edits(long_id, first)

        print_measurement(
            f"{script}: list 5,000 chats", measure_cpu_ms(store.chats.list_chats), "ms"
        )
        print_measurement(
            f"{script}: a page of the long chat", measure_cpu_ms(open_chat), "ms", at_most=100
        )
        print_measurement(
            f"{script}: all of the long chat",
            measure_cpu_ms(store.messages.load_branch, long_id),
            "ms",
        )
        print_measurement(
            f"{script}: find in the long chat",
            measure_cpu_ms(store.search.count_occurrences, long_id, "ba"),
            "ms",
        )
        for name, query in create_queries(script).items():
            print_measurement(
                f"{script}: search, {name}", measure_first_hits_ms(store, query), "ms", at_most=100
            )
            print_measurement(
                "    all hits", measure_cpu_ms(store.search.search_chats, query), "ms"
            )
        size_mb, started = store.size_bytes / 1e6, time.process_time()
        store.chats.delete_chat("7")
        store.chats.erase_deleted_chats(time.time())
        print_measurement(
            f"{script}: erase a chat from {size_mb:.0f} MB", time.process_time() - started, "s"
        )


def measure_recall(script, generator):
    sentences = round(
        RECALLED_BYTES * 1000 / len(generate_sentences(generator, script, 1000).encode())
    )
    for count in (1, 2500):
        with open_temporary_store() as store:
            results = (
                create_result_message(generate_sentences(generator, script, sentences // count))
                for _ in range(count)
            )
            chat_id = create_chat_with(store, *results)
            history, options = store.messages.load_branch(chat_id), SearchOptions(2000)
            times = {
                name: measure_cpu_ms(store.search.search_branch, chat_id, history, query, options)
                for name, query in create_queries(script).items()
            }
            slowest = max(times, key=times.get)
            print_measurement(
                f"{script}: recall in {count}, {slowest}", times[slowest], "ms", at_most=100
            )


if __name__ == "__main__":
    for script in sys.argv[1:] or SCRIPTS:
        measure_browsing(script, random.Random(1))
        measure_recall(script, random.Random(1))
