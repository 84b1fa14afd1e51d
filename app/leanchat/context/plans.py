"""The results of planning: a request to send, a summary to request first, or an overflow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from leanchat.core.edits import ContextEdit
from leanchat.core.errors import Remedy
from leanchat.core.messages import RequestMetrics
from leanchat.core.request import ModelRequest, ServerClearingOptions, ToolSchema

ClearingRoute = Literal["native", "client", "off"]
"""Who clears old tool results: the provider's server, Leanchat, or nobody."""


@dataclass(frozen=True)
class RequestSize:
    """The expected size of a request by category, and its limits, in the model's tokens."""

    system: int
    tools: int
    messages: int
    results: int
    cleared: int
    """What the unedited history would add. It is not part of `total`."""
    total: int
    window: int
    trigger: int
    limit: int
    retrieved: int = 0
    """The retrieved passages. They are part of `messages`."""

    @property
    def unmanaged(self) -> int:
        """The size of the request without any context edit."""
        return self.total + self.cleared - self.retrieved


class ServerClearingPlan(Struct, frozen=True):
    """The clearing options for a request, and the tokens that they are expected to free."""

    options: ServerClearingOptions
    freed_result_tokens: float
    freed_reply_tokens: float

    @property
    def freed_tokens(self) -> float:
        return self.freed_result_tokens + self.freed_reply_tokens


@dataclass(frozen=True)
class RequestPlan:
    """The request fits and can be sent."""

    request: ModelRequest
    edits: tuple[ContextEdit, ...]
    """The new edits. They are stored with the reply, and discarded if the request fails."""
    metrics: RequestMetrics
    size: RequestSize
    route: ClearingRoute
    deferred_tools: tuple[ToolSchema, ...] = ()
    """The tools that are reachable only through `find_tools` and `call_tool`."""
    shortens_input: bool = False
    """An unanswered user message is too large to be sent in full."""
    shortens_input_text: bool = False
    """That message loses text, not only images or PDF page images."""
    uncleared_tokens: int = 0
    """The size of the request if the server clears nothing."""


@dataclass(frozen=True)
class SummaryPlan:
    """A summary is needed first: send `request`, store `create_edits(text)`, and plan again."""

    request: ModelRequest | None
    """None if a digest is used without asking the model."""
    create_edits: Callable[[str | None], tuple[ContextEdit, ...]]
    """Takes the summary's text. Without text, it uses a digest of the messages."""
    size: RequestSize
    through: int
    """The last position that the summary covers."""
    summary_tokens: int
    """The requested length of the summary."""
    prompt_tokens: int = 0
    """The size of `request`."""
    remaining_prompt_tokens: tuple[int, ...] = ()
    """For a summary in pieces, the expected size of each request from this one to the reply."""
    create_fallback: "Callable[[], SummaryPlan] | None" = None
    """Set if `request` extends the chat's cached request. The fallback quotes the chat instead,
    so it has no tools to call and no signatures to reject."""
    plan_next_piece: "Callable[[tuple[ContextEdit, ...]], SummaryPlan] | None" = None
    """Set while further pieces are certain. Takes the result of `create_edits` and replaces
    planning again, in time proportional to one piece instead of the whole chat."""


class OverflowPlan(Struct, frozen=True):
    """No compaction makes the request fit. `message` tells the user what is too large."""

    message: str
    remedy: Remedy
    size: RequestSize


ContextPlan = RequestPlan | SummaryPlan | OverflowPlan
