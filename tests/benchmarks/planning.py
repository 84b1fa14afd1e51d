"""How long planning a request takes, in CPU time.

    python -m tests.benchmarks.planning

A chat is grown a round at a time, and the last requests before each length are timed. A plan that
writes an extract is timed apart, also without the cache, as in a new process.
"""

import gc
import statistics
import time
from dataclasses import replace

from leanchat.cli.main import GC_THRESHOLD
from leanchat.context.options import ContextOptions
from leanchat.context.plan_cache import PlanCache
from leanchat.context.planner import plan_context
from leanchat.context.plans import SummaryPlan
from leanchat.context.response_analysis import analyze_response
from leanchat.core.edits import ExtractEdit
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Model
from leanchat.core.parts import ReasoningPart, TextPart, ToolCall, ToolResult
from leanchat.core.request import ModelResponse, ServerClearingReport, ToolSchema
from leanchat.core.usage import Usage
from tests.benchmarks.report import compute_p95, print_measurement

TARGETS_MS = {1000: 5, 10_000: 20}
EXTRACT_TARGET_MS = 200
TIMED_ROUNDS = 200
UNTIMED_PLAN_INTERVAL = 50
"""Outside the timed rounds, only one round in this many is planned."""
TOOLS = tuple(
    ToolSchema(f"tool_{number}", "Does one thing. " * 20, {"type": "object"})
    for number in range(12)
)
CASES = {
    "200k window": (200_000, False, "at-trigger"),
    "1M window, nothing summarized": (1_000_000, False, "at-trigger"),
    "1M window, native": (1_000_000, True, "at-trigger"),
    "1M window, balanced": (1_000_000, False, "balanced"),
    "200k window, thrifty": (200_000, False, "thrifty"),
}


class GrowingChat:
    """A tool loop that gains one call and one result per round."""

    def __init__(self, window, native, saving):
        capabilities = {"native_clearing": native, "binds_reasoning": True, "max_images": 100}
        self.model = Model("work", "model", "anthropic", window_tokens=window, **capabilities)
        self.options = ContextOptions(saving=saving)
        self.history, self.edits = [], []
        self.cache = PlanCache()
        self.info = None
        self.extract_times_ms, self.uncached_extract_times_ms = [], []
        self.add_message("user", TextPart("Tidy the project."))

    def add_message(self, role, *parts, reply=None):
        self.history.append(Message(role, parts, reply, position=len(self.history) + 1))

    def measure_plan(self):
        """Plan a request, including any summary's edits, and return the CPU time in ms.

        For a plan with an extract, record the time and return None.
        """
        start = time.process_time()
        arguments = self.options, self.model, "Be brief.", TOOLS, 0
        while isinstance(
            plan := plan_context(self.history, self.edits, *arguments, cache=self.cache),
            SummaryPlan,
        ):
            self.edits += plan.create_edits("The project is being tidied.")
        elapsed_ms = 1000 * (time.process_time() - start)
        if any(isinstance(edit, ExtractEdit) for edit in plan.edits):
            self.extract_times_ms.append(elapsed_ms)
            start, elapsed_ms = time.process_time(), None
            plan_context(self.history, self.edits, *arguments)
            self.uncached_extract_times_ms.append(1000 * (time.process_time() - start))
        size, clearing = plan.size, None
        if options := plan.request.server_clearing:
            cleared_count = sum(message.role == "tool" for message in self.history) - options.keep
            freed_tokens = plan.uncleared_tokens - size.total
            clearing = (
                ServerClearingReport(cleared_count, freed_tokens)
                if freed_tokens > 10
                else ServerClearingReport(0, 0)
            )
        reply = ModelResponse((), "end", Usage(size.total), size.total, clearing)
        self.edits += analyze_response(plan, self.history, self.edits, reply).edits
        self.info = ReplyInfo(
            "work",
            "model",
            "anthropic",
            prompt_tokens=size.total,
            server_cleared_tokens=clearing.tokens if clearing else 0,
            request=plan.metrics,
        )
        return elapsed_ms

    def add_round(self, is_planned):
        number = len(self.history)
        call = ToolCall(f"call_{number}", "read_file", {"path": f"src/module_{number % 300}.py"})
        reasoning = [ReasoningPart("The next file.")] if is_planned else []
        info = self.info if is_planned else replace(self.info, prompt_tokens=None)
        self.add_message("assistant", *reasoning, call, reply=info)
        lines = (f"def handle_{number + line}(event): return route(event)\n" for line in range(25))
        self.add_message("tool", ToolResult(call.id, call.name, "".join(lines)))

    def measure_until_length(self, message_count):
        times_ms = []
        while len(self.history) < message_count:
            remaining_rounds = (message_count - len(self.history)) // 2
            is_planned = (
                remaining_rounds <= TIMED_ROUNDS or remaining_rounds % UNTIMED_PLAN_INTERVAL == 0
            )
            if is_planned or not self.info:
                times_ms.append(self.measure_plan())
            self.add_round(is_planned)
        return [time_ms for time_ms in times_ms[-TIMED_ROUNDS:] if time_ms is not None]


def main():
    gc.set_threshold(GC_THRESHOLD)  # As in the command. The window never collects in a thread.
    for name, case in CASES.items():
        chat = GrowingChat(*case)
        for message_count, target_ms in TARGETS_MS.items():
            times_ms = chat.measure_until_length(message_count)
            print_measurement(
                f"{name}, {message_count:,} messages: p95",
                compute_p95(times_ms),
                "ms",
                at_most=target_ms,
            )
            print_measurement("  median", statistics.median(times_ms), "ms")
            print_measurement("  slowest (a clearing pass or a summary)", max(times_ms), "ms")
            for label, samples in (
                ("  slowest extract", chat.extract_times_ms),
                ("  slowest extract without the cache", chat.uncached_extract_times_ms),
            ):
                if samples:
                    print_measurement(label, max(samples), "ms", at_most=EXTRACT_TARGET_MS)


if __name__ == "__main__":
    main()
