"""Chooses the passages, terms and arguments with the most expected uses per token."""

import heapq
from dataclasses import dataclass
from itertools import repeat

from leanchat.context.extracts.passages import Passage
from leanchat.context.extracts.usage_model import ScannedMessage, UsageModel

_LABEL_TOKENS = 12
_CHARACTERS_PER_TOKEN = 3.5


@dataclass(frozen=True)
class Selection:
    """What an extract quotes."""

    passages: list[tuple[ScannedMessage, Passage]]
    """In the order of the chat."""
    terms: list[str]
    arguments: list[str]
    """Like `terms`, the most useful first."""


def select_content(
    model: UsageModel, through: int, min_density: float, max_tokens: float
) -> Selection:
    """Choose greedily among the messages up to `through`, until `max_tokens` are used.

    Density is expected uses per token. Nothing below `min_density` is chosen. A string counts
    once, so an older copy of a file has no value once a newer one is chosen.
    """
    selector = _GreedySelector(model, through, min_density, max_tokens)
    while selector.heap and selector.remaining_tokens > 0:
        _, negated_index, entry = heapq.heappop(selector.heap)
        if entry:
            selector.add_entry(entry)
        else:
            selector.consider_passage(-negated_index)
    return selector.create_selection()


class _GreedySelector:
    """Passages and index entries compete in one heap. A passage's density can only fall."""

    def __init__(
        self, model: UsageModel, through: int, min_density: float, max_tokens: float
    ) -> None:
        self.remaining_tokens = max_tokens
        self._model, self._min_density = model, min_density
        self._candidates = [
            (scanned, passage, model.compute_line_rate(scanned, passage))
            for scanned, split in model.messages
            if scanned.message.position <= through
            for passage in split.passages
        ]
        self._chosen_indexes: list[int] = []
        self._entries: dict[str, None] = {}
        self._term_gains = model.term_uses.copy()
        self.heap: list[tuple[float, int, str]] = []
        """Negated density, then a candidate's negated index (so the newest wins) or an entry."""
        for entry, uses in (model.term_uses | model.argument_uses).items():
            if uses > min_density * (tokens := _estimate_entry_tokens(entry)):
                self.heap.append((-uses / tokens, 0, entry))
                if entry in self._term_gains:
                    # The index would list it anyway, so a passage saves only that entry's size.
                    self._term_gains[entry] = min_density * tokens
        indexes = range(len(self._candidates))
        self.heap += [(-self._compute_density(index), -index, "") for index in indexes]
        heapq.heapify(self.heap)

    def add_entry(self, entry: str) -> None:
        if entry in self._model.term_uses or entry in self._model.argument_uses:
            self._entries[entry] = None
            self.remaining_tokens -= _estimate_entry_tokens(entry)

    def consider_passage(self, index: int) -> None:
        passage, density = self._candidates[index][1], self._compute_density(index)
        if density <= self._min_density or passage.tokens + _LABEL_TOKENS > self.remaining_tokens:
            return
        if self.heap and density < -self.heap[0][0]:
            heapq.heappush(self.heap, (-density, -index, ""))
            return
        self._chosen_indexes.append(index)
        self.remaining_tokens -= passage.tokens + _LABEL_TOKENS
        self._model.mark_visible(passage.lines, passage.terms)
        for term in passage.terms:
            self._term_gains.pop(term, None)
            if term in self._entries:
                del self._entries[term]
                self.remaining_tokens += _estimate_entry_tokens(term)

    def create_selection(self) -> Selection:
        terms, arguments = self._model.term_uses, self._model.argument_uses
        return Selection(
            [self._candidates[index][:2] for index in sorted(self._chosen_indexes)],
            [entry for entry in self._entries if entry in terms and entry not in arguments],
            [entry for entry in self._entries if entry in arguments],
        )

    def _compute_density(self, index: int) -> float:
        _, passage, line_rate = self._candidates[index]
        uses = line_rate * sum(map(self._model.line_weights.__getitem__, passage.lines))
        uses += sum(map(self._term_gains.get, passage.terms, repeat(0.0)))
        return uses / (passage.tokens + _LABEL_TOKENS)


def _estimate_entry_tokens(text: str) -> float:
    return 1 + len(text) / _CHARACTERS_PER_TOKEN
