"""The options and the results of a ranked search."""

from collections.abc import Callable
from dataclasses import dataclass

from leanchat.core.excerpts import TokenCounter
from leanchat.core.messages import Message
from leanchat.core.tokens import estimate_tokens


@dataclass(frozen=True)
class SearchOptions:
    """Limits the hits of one search."""

    max_tokens: float
    """The budget for the texts of all hits, plus `hit_overhead_tokens` for each."""
    count_tokens: TokenCounter = estimate_tokens
    hit_overhead_tokens: float = 8
    min_coverage: float = 0.0
    """Passages with a lower `SearchHit.coverage` are dropped before the budget is spent."""
    is_excluded: Callable[[str], bool] = lambda text: False
    """Passages whose text it accepts are dropped before the budget is spent."""


@dataclass(frozen=True)
class SearchHit:
    """A verbatim passage of a message, or several adjacent ones."""

    message: Message
    offset: int
    """The index in the message's searchable text at which `text` starts."""
    text: str
    score: float
    """The summed rarity of the query terms in and near the passage. It has no fixed scale."""
    coverage: float
    """The fraction of the query's total rarity that is in or near the passage, from 0 to 1.

    A term that occurs nowhere counts as the rarest. A query of stop words has a coverage of 0.
    """
    term_count: int
    """The number of query terms in the passage. It is 0 for the neighbor of a match."""

    @property
    def source(self) -> str:
        """The name of the tool that returned the text, or else the message's role."""
        return self.message.result.name if self.message.role == "tool" else self.message.role
