"""Results that one plan of a branch passes on to the next. They never change a plan."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from leanchat.core.messages import Message

if TYPE_CHECKING:  # The engine creates a cache at start-up, before the planner is imported.
    from leanchat.context.rendered_message import RenderedMessage
    from leanchat.context.token_totals import TotalsSnapshot

Value = TypeVar("Value")


class PlanCache:
    """Lets a plan measure only the messages that are new or newly edited.

    Each entry holds the message that it was computed from, and is replaced in one assignment. The
    cache therefore needs no invalidation when the branch changes, and no lock between threads.
    """

    def __init__(self) -> None:
        self.totals: TotalsSnapshot | None = None
        self.rendered: dict[int, tuple[Message, RenderedMessage]] = {}
        """The latest rendering of each message, by position."""
        self._values: dict[tuple[object, int, bool], tuple[Message, Any]] = {}

    @cached_property
    def table_summary_cache(self) -> "PlanCache":
        """For the plans that summarize attached tables, whose totals differ from these."""
        return PlanCache()

    def get_or_compute(
        self, compute: Callable[[Message], Value], message: Message, is_edited: bool
    ) -> Value:
        """Return `compute(message)`. Each position caches its original and one edited message."""
        key = (compute, message.position, is_edited)
        entry = self._values.get(key)
        if entry is None or entry[0] is not message:
            entry = self._values[key] = (message, compute(message))
        return cast(Value, entry[1])
