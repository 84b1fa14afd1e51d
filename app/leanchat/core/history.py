"""Results of queries on the stored history: search hits, usage and the tool log."""

from dataclasses import dataclass, field
from datetime import date

from msgspec import Struct

from leanchat.core.parts import ToolCall, ToolResult
from leanchat.core.usage import Saving, Usage


class ChatHit(Struct, frozen=True):
    """A chat whose title or one of whose messages matches a query."""

    chat_id: str
    title: str
    updated_at: float
    message_id: int | None = None
    """None if the title matched. The message may be on any branch."""
    position: int | None = None
    excerpt: str = ""


@dataclass(frozen=True)
class UsageRecord:
    """The tokens and cost of one request."""

    created_at: float
    connection: str
    model: str
    usage: Usage = field(default_factory=Usage)
    cost_usd: float | None = None
    """None if the price is unknown."""
    saving: Saving | None = None
    """None for a request that version 0.2.0 or earlier sent."""


@dataclass(frozen=True)
class UsageTotals:
    """The summed tokens and cost of several requests."""

    usage: Usage
    cost_usd: float
    """Excludes the `unpriced_count` requests whose price is unknown."""
    request_count: int
    unpriced_count: int
    saved_tokens: int = 0
    saved_usd: float = 0.0
    unmeasured_count: int = 0
    """The requests that have no `UsageRecord.saving`."""


class DailyUsage(Struct, frozen=True):
    """The totals of one model on one local calendar day."""

    day: date
    connection: str
    model: str
    totals: UsageTotals


@dataclass(frozen=True)
class ToolLogEntry:
    """A finished tool call. `message_id` and `position` are those of its result."""

    chat_id: str
    chat_title: str
    message_id: int
    position: int
    created_at: float
    call: ToolCall
    result: ToolResult
    """A preview: long text is truncated, and images have no data."""
