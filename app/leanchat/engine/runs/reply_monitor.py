"""Detects replies that make no progress: empty replies, unconfirmed calls and repeated calls."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from leanchat.core.messages import Message
from leanchat.core.parts import TextPart, ToolCall
from leanchat.core.request import ModelResponse

EMPTY_REPLY_NOTE = "[Your reply had no text and no tool call. Answer the user now.]"
UNCONFIRMED_CALL_NOTE = (
    "[Your reply has a tool call in its text, which did not run. If you meant to make it, send it "
    "again as a valid tool call, with no other text. If it was an example, end your answer.]"
)
REPEATED_CALLS_NOTE = (
    "[You are repeating the same calls and getting the same results. Unless you are waiting for "
    "something to change, try another way, or tell the user what blocks you.]"
)
NOTE_INTERVAL_REPEATS = 3
MAX_FAILED_REPEAT_COUNT = 5
"""Successful calls have no such limit, because they cannot be told from polling."""
MIN_WAIT_S = 1.0
"""A slower call may be waiting for something, so repeating it never pauses the run."""


class ReplyMonitor:
    """Watches the rounds that answer one user message.

    A round repeats if an earlier one had the same calls and results. Any new round, such as an
    edit between two test runs, resets the counts. Cycles of several rounds count too.
    """

    def __init__(self, is_polling_call: Callable[[ToolCall], bool]) -> None:
        self.is_looping = False
        self._is_polling_call = is_polling_call
        self._seen_rounds: set[tuple[int, int]] = set()
        self._repeat_counts: Counter[tuple[int, int]] = Counter()
        """By the hashes of a round's calls and of its results, since the last new round."""
        self._has_requested_correction = False

    def attach_note(self, response: ModelResponse) -> ModelResponse:
        """Return `response`, with a hidden note for the model if it makes no progress."""
        note = self._select_note(response) if response.stop == "end" else ""
        if not note:
            return response
        return replace(response, parts=(*response.parts, TextPart(note, hidden=True)))

    def record_round(self, calls: Sequence[ToolCall], messages: Sequence[Message]) -> None:
        """Count a round. `messages` holds the results of `calls`."""
        if any(map(self._is_polling_call, calls)):
            return
        results = [message.result for message in messages if message.role == "tool"]
        contents = frozenset((result.text, result.images) for result in results)
        key = _hash_calls(calls), hash(contents)
        if key not in self._seen_rounds:
            self._seen_rounds.add(key)
            self._repeat_counts.clear()
        self._repeat_counts[key] += 1
        self.is_looping = self._repeat_counts[key] >= MAX_FAILED_REPEAT_COUNT and all(
            result.is_error and result.duration_s < MIN_WAIT_S for result in results
        )

    def _select_note(self, response: ModelResponse) -> str:
        reply = Message("assistant", response.parts)
        has_requested_correction = self._has_requested_correction
        self._has_requested_correction = reply.is_blank or response.has_unconfirmed_call
        if self._has_requested_correction:
            note = EMPTY_REPLY_NOTE if reply.is_blank else UNCONFIRMED_CALL_NOTE
            return "" if has_requested_correction else note
        repeated_hashes = {
            calls_hash
            for (calls_hash, _), count in self._repeat_counts.items()
            if (count + 1) % NOTE_INTERVAL_REPEATS == 0
        }
        is_repeated = bool(repeated_hashes) and _hash_calls(reply.calls) in repeated_hashes
        return REPEATED_CALLS_NOTE if is_repeated else ""


def _hash_calls(calls: Sequence[ToolCall]) -> int:
    return hash(
        frozenset(
            (call.name, json.dumps(call.arguments, sort_keys=True), call.broken_arguments)
            for call in calls
        )
    )
