"""Estimates how often the next replies will repeat each string of the chat.

In recorded tool loops, a string is repeated more often the newer it is, and the more replies
have used it lately. A passage is more likely to be needed if a recent call named its file, if
it is from a recent turn, if it shares terms with the latest replies, and if the model wrote it.
The constants are a rounded Poisson regression on those loops.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from leanchat.context.extracts.passages import (
    MAX_TEXT_CHARACTERS,
    CallSubject,
    MessageSplitter,
    Passage,
    SplitMessage,
    describe_calls,
)
from leanchat.context.request_builder import RequestBuilder
from leanchat.core.messages import Message

_MAX_SCANNED_MESSAGES = 800
_MAX_SPLIT_TOKENS = 150_000
"""Only the most relevant messages up to this size are split, which bounds the time."""

_AGE_EXPONENT = 0.5
_FILE_AGE_EXPONENT = 0.22
_TURN_AGE_EXPONENT = 0.3

_LINE_RATE = 0.0026
_LINE_USE_EXPONENT = 1.5
_WRITTEN_TEXT_WEIGHT = 2.5
_SIMILARITY_WEIGHT = 1.4
_SIMILARITY_DECAY = 0.9

_TERM_RATE = 0.6
_ARGUMENT_RATE = 0.15
_SIZE_EXPONENT = 0.23
_LAST_USE_EXPONENT = 0.4
_UNUSED_AGE = 400
"""A string that no reply has used counts as last used this many replies ago."""


@dataclass(slots=True)
class ScannedMessage:
    """A message, and how long ago it was relevant."""

    message: Message
    age: int
    """The number of replies since."""
    relevance: float
    """1 for a message of the current turn whose file the last reply named; less for any other."""
    subjects: dict[str, CallSubject]
    """The calls that it makes or answers, by id."""


class UsageModel:
    """The expected uses of the strings that the request would not show otherwise."""

    def __init__(self, builder: RequestBuilder, splitter: MessageSplitter) -> None:
        self.messages: list[tuple[ScannedMessage, SplitMessage]] = [
            (scanned, builder.compute_cached(splitter, scanned.message))
            for scanned in _select_relevant_messages(_scan_messages(builder))
        ]
        """The chat's most relevant messages, oldest first."""
        self.line_weights: dict[str, float] = {}
        """Multiplied by `compute_line_rate`, a line's weight gives its expected uses."""
        self.term_uses: dict[str, float] = {}
        self.argument_uses: dict[str, float] = {}
        self._term_counts = Counter[str]()
        self._use_counts = Counter[str]()
        self._last_use_ages: dict[str, int] = {}
        self._age_weights: dict[str, float] = {}
        for scanned, split in self.messages:
            self._add_message(scanned, split)
        for scanned, split in reversed(self.messages):
            age_weight = (1 + scanned.age) ** -_AGE_EXPONENT
            self.line_weights.update(dict.fromkeys(split.lines, age_weight))
            self._age_weights.update(dict.fromkeys(chain(split.terms, split.arguments), age_weight))
        for line in self._use_counts.keys() & self.line_weights.keys():
            self.line_weights[line] *= (1 + self._use_counts[line]) ** _LINE_USE_EXPONENT
        self.term_uses = self._weigh_by_uses(self.term_uses)
        self.argument_uses = self._weigh_by_uses(self.argument_uses)

    def mark_visible(self, lines: Iterable[str], terms: Iterable[str]) -> None:
        """Count each string once: quoting it again adds nothing."""
        for line in lines:
            self.line_weights[line] = 0
            self.argument_uses.pop(line, None)
        for term in terms:
            self.term_uses.pop(term, None)

    def compute_line_rate(self, scanned: ScannedMessage, passage: Passage) -> float:
        """Return the expected uses of a line of `passage` whose weight is 1."""
        ages = self._last_use_ages
        overlap = sum(
            _SIMILARITY_DECAY ** ages[term] / math.sqrt(self._term_counts[term])
            for term in filter(ages.__contains__, passage.terms)
        )
        similarity = math.sqrt(overlap / math.sqrt(5 + len(passage.terms)))
        rate = _LINE_RATE * scanned.relevance * math.exp(_SIMILARITY_WEIGHT * similarity)
        is_argument = scanned.message.role == "assistant" and passage.field
        is_written = is_argument and not passage.field.startswith("old")
        return rate * _WRITTEN_TEXT_WEIGHT if is_written else rate

    def _add_message(self, scanned: ScannedMessage, split: SplitMessage) -> None:
        """Count the strings of a message. Those of a newer message replace their rates."""
        size_weight = (1 + scanned.message.tokens / 100) ** -_SIZE_EXPONENT
        term_rate = _TERM_RATE * size_weight * math.sqrt(scanned.relevance)
        self.term_uses.update(dict.fromkeys(split.terms, term_rate))
        self.argument_uses.update(dict.fromkeys(split.arguments, _ARGUMENT_RATE))
        self._term_counts.update(split.terms)
        if scanned.message.role == "assistant":
            ages = dict.fromkeys(chain(split.lines, split.terms, split.arguments), scanned.age)
            self._last_use_ages.update(ages)
            self._use_counts.update(ages.keys())

    def _weigh_by_uses(self, rates: dict[str, float]) -> dict[str, float]:
        counts, ages = self._use_counts, self._last_use_ages
        return {
            text: rate
            * self._age_weights[text]
            * (1 + counts.get(text, 0))
            * (1 + ages.get(text, _UNUSED_AGE)) ** -_LAST_USE_EXPONENT
            for text, rate in rates.items()
        }


def _scan_messages(builder: RequestBuilder) -> list[ScannedMessage]:
    """Return the latest messages, newest first, without the results that the user has cleared."""
    scanned: list[ScannedMessage] = []
    pending_results: list[Message] = []
    file_ages: dict[str, int] = {}
    age = turn_age = 0

    def add_message(message: Message, subjects: dict[str, CallSubject]) -> None:
        names = (subject.file_name for subject in subjects.values() if subject.file_name)
        file_age = min((file_ages.setdefault(name, age) for name in names), default=age)
        relevance = (1 + file_age) ** -_FILE_AGE_EXPONENT * (1 + turn_age) ** -_TURN_AGE_EXPONENT
        scanned.append(ScannedMessage(message, age, relevance, subjects))

    for message in reversed(builder.history[-_MAX_SCANNED_MESSAGES:]):
        if message.role == "tool":
            cleared = builder.edit_state.cleared.get(message.position)
            if not (cleared and cleared.cause == "user"):
                pending_results.append(message)
            continue
        subjects = builder.compute_cached(describe_calls, message)
        for result in pending_results:
            call_id = result.result.call_id
            add_message(result, {call_id: subjects[call_id]} if call_id in subjects else {})
        pending_results.clear()
        add_message(message, subjects)
        age += message.role == "assistant"
        turn_age += message.role == "user"
    return scanned


def _select_relevant_messages(messages: list[ScannedMessage]) -> list[ScannedMessage]:
    """Return the most relevant of `messages` within `_MAX_SPLIT_TOKENS`, oldest first."""

    def get_priority(scanned: ScannedMessage) -> float:
        weight = _WRITTEN_TEXT_WEIGHT if scanned.message.role != "tool" else 1
        return weight * scanned.relevance * math.pow(1 + scanned.age, -_AGE_EXPONENT)

    selected, remaining_tokens = [], _MAX_SPLIT_TOKENS
    for scanned in sorted(messages, key=get_priority, reverse=True):
        tokens = min(scanned.message.tokens, MAX_TEXT_CHARACTERS // 4)
        if tokens <= remaining_tokens:
            selected.append(scanned)
            remaining_tokens -= tokens
    return sorted(selected, key=lambda scanned: scanned.message.position)
