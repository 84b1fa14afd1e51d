"""A request to a model, and the events of its response stream."""

import json
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from leanchat.core.messages import Message, StopReason
from leanchat.core.model import Model
from leanchat.core.parts import JsonObject, Part
from leanchat.core.tokens import estimate_tokens
from leanchat.core.usage import Usage


@dataclass(frozen=True)
class ToolSchema:
    """A tool as it is declared to the model. `schema` is the JSON Schema of its arguments."""

    name: str
    """Valid for every provider's API."""
    description: str
    schema: JsonObject
    server: str = ""
    """The MCP server that offers it; empty for a built-in tool."""
    is_auxiliary: bool = False
    """If not all tools can be declared, this one is deferred first."""

    @cached_property
    def tokens(self) -> int:
        return 8 + estimate_tokens(f"{self.name} {self.description} {json.dumps(self.schema)}")


@dataclass(frozen=True)
class ServerClearingOptions:
    """Asks the provider to clear old tool results itself."""

    trigger_tokens: int
    keep: int
    clear_at_least_tokens: int
    clear_inputs: bool = False
    clear_reasoning: bool = False
    input_tools: tuple[str, ...] | None = None
    """The tools to which `clear_inputs` applies. None means all."""


@dataclass(frozen=True)
class ModelRequest:
    """A provider-neutral request. A wire format encodes it."""

    model: Model
    messages: tuple[Message, ...]
    system: str = ""
    tools: tuple[ToolSchema, ...] = ()
    server_clearing: ServerClearingOptions | None = None
    max_output_tokens: int | None = None
    """None means the model's `output_cap_tokens`."""
    effort: str | None = None
    schema: JsonObject | None = None
    web_search: bool = False
    cache_key: str = ""


class TextDelta(Struct, frozen=True):
    """A chunk of the reply's text."""

    text: str


class ReasoningDelta(Struct, frozen=True):
    """A chunk of the model's reasoning."""

    text: str
    replaces_text: bool = False
    """Whether it repeats the `TextDelta`s so far, which have turned out to be reasoning."""


class ToolCallDelta(Struct, frozen=True):
    """The model has started to write a call of the tool `name`."""

    name: str


class UsageUpdated(Struct, frozen=True):
    """The attempt's usage so far, so that a request that fails later is still counted."""

    usage: Usage


class RetryScheduled(Struct, frozen=True):
    """The attempt failed before producing any output, and will be retried after `delay_s`."""

    reason: str
    delay_s: float
    attempt: int


@dataclass(frozen=True)
class ServerClearingReport:
    """The number of results and tokens that the server has cleared from the request."""

    result_count: int
    tokens: int


@dataclass(frozen=True)
class ModelResponse:
    """The complete response: the last event of a successful stream."""

    parts: tuple[Part, ...]
    stop: StopReason
    usage: Usage
    prompt_tokens: int | None = None
    server_clearing: ServerClearingReport | None = None
    """None if the response has no context management report."""
    search_count: int = 0
    """The number of provider-side web searches, which are billed separately."""
    billed_usd: float | None = None
    """The cost, where the provider states it."""
    image_tokens: int = 0
    """The part of `usage.output` that encodes generated images, which has its own price."""
    omits_reasoning_tag: bool = False
    """Whether the text had a closing reasoning tag without an opening one."""
    has_unconfirmed_call: bool = False
    """Whether the text ends in the markup of a call that is invalid, or may be an example."""


StreamEvent = (
    TextDelta | ReasoningDelta | ToolCallDelta | UsageUpdated | RetryScheduled | ModelResponse
)
