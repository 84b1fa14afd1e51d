"""Leanchat's own work in a tool round with 100k tokens in the request.

The whole round is what the server waits between the end of one reply and the whole next request.
Our own work is that, less the time of the tool, so it holds decoding and HTTP as well as planning,
encoding and storing.
"""

import gc
import json
import os
import statistics
import tempfile
import time
import timeit
from pathlib import Path

from tests.benchmarks.report import compute_p95, print_measurement
from tests.store.factories import open_home_store
from tests.support.cli_runner import run_cli_json
from tests.support.fake_provider import APIS, FakeCall, FakeProvider
from tests.support.fake_provider.provider import KEY_VARIABLE
from tests.support.sample_notes import format_tool_settings, write_notes

NOTE_COUNT, ROUND_COUNT = 150, 100


class TimedProvider(FakeProvider):
    """Records when each request arrives and when its response ends."""

    def __init__(self):
        super().__init__()
        self.request_times, self.response_times = [], []

    def _handle_request(self, request):
        if request.command != "POST":
            return super()._handle_request(request)
        self.request_times.append(time.perf_counter())
        super()._handle_request(request)
        return self.response_times.append(time.perf_counter())

    def get_waits_ms(self, count):
        waits = zip(self.response_times[-count - 1 :], self.request_times[-count:], strict=False)
        return [1000 * (arrived - answered) for answered, arrived in waits]


def measure_rounds(api, directory):
    notes = write_notes(directory / "notes", NOTE_COUNT)
    (notes / "small.txt").write_text("A line.\n")
    (home := directory / api).mkdir()
    with TimedProvider() as fake:
        os.environ.update({"LEANCHAT_HOME": str(home), KEY_VARIABLE: fake.key})
        extra_toml = format_tool_settings(notes, "max_rounds = 999") + "[context]\ntrigger = 160000"
        fake.write_settings(home, api, extra_toml=f"spending_cap = 0\n{extra_toml}")
        reads = [FakeCall("read_file", {"path": f"note{n}.txt"}) for n in range(NOTE_COUNT)]
        fake.queue_responses(*(reads[start : start + 10] for start in range(0, NOTE_COUNT, 10)))
        fake.queue_responses(*[FakeCall("read_file", {"path": "small.txt"})] * ROUND_COUNT)
        chat_id = run_cli_json("ask", "Read")[-1]["chat"]
        waits_ms, first_request = fake.get_waits_ms(ROUND_COUNT), fake.requests[-ROUND_COUNT]
    with open_home_store(home) as store:
        results = [
            message.result
            for message in store.messages.load_branch(chat_id)
            if message.role == "tool"
        ][-ROUND_COUNT:]
    own_ms = [ms - 1000 * result.duration_s for ms, result in zip(waits_ms, results, strict=True)]
    assert first_request.tokens >= 100_000, first_request.tokens
    encoding_ms = 1000 * min(
        timeit.repeat(lambda: json.dumps(first_request.body), number=1, repeat=9)
    )
    print_measurement(
        f"{api}: own work at {first_request.tokens // 1000}k tokens, p95",
        compute_p95(own_ms),
        "ms",
        at_most=20,
    )
    print_measurement(
        "    median, to json.dumps of the body", statistics.median(own_ms) / encoding_ms, "×"
    )
    print_measurement("    the whole round, p95", compute_p95(waits_ms), "ms")


if __name__ == "__main__":
    gc.disable()  # The server keeps every request, and its pauses would count as Leanchat's.
    with tempfile.TemporaryDirectory() as directory:
        for api in APIS:
            measure_rounds(api, Path(directory))
