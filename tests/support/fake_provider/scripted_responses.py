"""The responses that a test can queue on the fake provider."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class FakeCall:
    """A tool call in a `FakeReply`."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    """A string is sent unchanged, so it may be invalid JSON. Gemini sends only objects."""

    @property
    def arguments_json(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class FakeReply:
    """A streamed reply: reasoning, then text, then calls. A list specifies the exact chunks."""

    text: str | list[str] = ""
    calls: Sequence[FakeCall] = ()
    reasoning: str | list[str] = ""
    stop: Literal["end", "length", "refusal", "pause", "schema_failure"] = "end"
    search_queries: Sequence[str] = ()
    """Queries of the provider's own web search, in the Anthropic and Gemini formats."""
    header_delay_s: float = 0
    chunk_delay_s: float = 0
    failure: Literal["cut", "error", "hang"] | None = None
    """Closes the connection, sends an overload event, or blocks until `unblock_streams()`."""
    fail_after_chunks: int | None = None
    """By default the failure follows the last chunk, before the stop reason."""


@dataclass(frozen=True)
class ErrorResponse:
    """An HTTP error, with a body in the syntax of the request's wire format."""

    status: int = 500
    message: str = "The server had an error while processing your request."
    code: str | None = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RawResponse:
    """A response that is sent unchanged, such as a recording or a redirect."""

    body: str | bytes = b""
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict[str, str] = field(default_factory=dict)


def split_into_chunks(text: str | list[str]) -> list[str]:
    """Split `text` into words, or into larger chunks if it is very long. A list is unchanged."""
    if isinstance(text, list):
        return text
    if len(text) > 20_000:
        return [text[start : start + 2000] for start in range(0, len(text), 2000)]
    return re.findall(r"\s*\S{1,12}|\s+", text)
