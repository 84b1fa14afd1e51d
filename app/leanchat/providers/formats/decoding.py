"""The base class and the parsing helpers of the stream decoders.

Decoders index the provider's JSON without validating it. The exception from a missing key or a
wrong type is converted to `MalformedResponseError`.
"""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import Citation, ImagePart, JsonObject, Part, ToolCall
from leanchat.core.request import ReasoningDelta, StreamEvent, TextDelta, UsageUpdated
from leanchat.core.usage import Usage
from leanchat.providers.errors import ApiStatusError, MalformedResponseError
from leanchat.providers.formats.framing import parse_json

NOT_A_REPLY = TranslatableString("something other than a reply")
NOT_A_MODEL_LIST = TranslatableString("something other than a list of models")

_PARSE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, OverflowError)
_MAX_COUNT = 10**12
_encode_strict_json = json.JSONEncoder(allow_nan=False).encode


class TextAccumulator:
    """Collects the chunks of a reply's text or reasoning, and wraps each in a delta."""

    def __init__(self, delta_class: type[TextDelta | ReasoningDelta]) -> None:
        self._delta_class = delta_class
        self._chunks: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._chunks)

    def append_chunk(self, chunk: str) -> tuple[StreamEvent, ...]:
        """Return the delta for `chunk`, or none if it is empty."""
        self._chunks.append(chunk)
        return (self._delta_class(chunk),) if chunk else ()


class StreamDecoder(ABC):
    """Converts the provider's events for one reply to `StreamEvent`s, skipping unknown types.

    A non-streaming response is fed as a single event.
    """

    def __init__(self) -> None:
        self.is_reply_complete = False
        """Whether the stop reason has arrived. A usage event may still follow it."""
        self.is_stream_ended = False
        """Whether the final event has arrived."""
        self._usage = Usage()

    def read_request(self, body: JsonObject) -> None:  # noqa: B027 (an optional hook)
        """Record what decoding needs from the request `body`. Called before the first event."""

    def feed_event(self, event: Any) -> Iterator[StreamEvent]:
        """Decode `event`. Raise `ApiStatusError` if it reports an error."""
        try:
            # Decode first, because an error event may also report usage.
            yield from self._decode_event(event)
            if event.get("error") or event.get("type") == "error" or event.get("object") == "error":
                raise ApiStatusError(event)
        except _PARSE_ERRORS as error:
            raise MalformedResponseError(NOT_A_REPLY) from error

    def start_continuation(self) -> JsonObject | None:
        """Return the body fields for a request that continues the reply; None if it is finished."""
        return None

    @abstractmethod
    def finish_reply(self) -> list[StreamEvent]:
        """Return any buffered deltas, followed by the `ModelResponse`."""

    @abstractmethod
    def _decode_event(self, event: JsonObject) -> Iterable[StreamEvent]: ...

    def _update_usage(self, usage: Usage) -> Iterator[StreamEvent]:
        if usage != self._usage:
            self._usage = usage
            yield UsageUpdated(usage)


@contextmanager
def wrap_parse_errors(description: str) -> Iterator[None]:
    """Convert an exception caused by unexpected JSON to `MalformedResponseError(description)`."""
    try:
        yield
    except _PARSE_ERRORS as error:
        raise MalformedResponseError(description) from error


def parse_string(value: Any) -> str:
    """Return the JSON string `value`, or "" for null."""
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(f"expected a string or null, got {type(value).__name__}")


def parse_object(value: Any) -> JsonObject:
    """Return the JSON object `value`, or {} for null."""
    if value is None or isinstance(value, dict):
        return value or {}
    raise TypeError(f"expected an object or null, got {type(value).__name__}")


def parse_count(value: Any) -> int:
    """Return `value` as a non-negative, bounded integer, or 0 for null."""
    return min(max(int(value or 0), 0), _MAX_COUNT)


def parse_arguments(text: str) -> JsonObject | None:
    """Return None unless `text` is a JSON object. Empty text and Groq's "null" give {}."""
    if text.strip() in ("", "null"):
        return {}
    try:
        arguments = parse_json(text)
        # A number such as 1e999 parses as infinity, which cannot be encoded in the next request.
        _encode_strict_json(arguments)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def create_tool_call(
    call_id: Any, name: Any, arguments: Any, native: JsonObject | None = None
) -> ToolCall:
    """Accept `arguments` as JSON text or parsed. Invalid ones are kept in `broken_arguments`."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    parsed = parse_arguments(text)
    invalid_text = text if parsed is None else None
    return ToolCall(
        parse_string(call_id), parse_string(name), parsed or {}, invalid_text, native or None
    )


def assign_unique_call_ids(parts: Iterable[Part]) -> tuple[Part, ...]:
    """Return `parts` with a generated id on each call whose id is empty or a duplicate."""
    used_ids = {""}
    updated_parts = []
    for part in parts:
        if isinstance(part, ToolCall):
            number = len(used_ids)
            while part.id in used_ids:
                part = replace(part, id=f"call{number:05}")
                number += 1
            used_ids.add(part.id)
        updated_parts.append(part)
    return tuple(updated_parts)


def parse_citations(sources: Iterable[Any]) -> tuple[Citation, ...]:
    """Return one citation for each distinct HTTP or HTTPS URL in `sources`."""
    titles_by_url: dict[str, str] = {}
    for source in map(parse_object, sources):
        url = parse_string(source.get("url") or source.get("uri"))
        if url.startswith(("http://", "https://")):
            titles_by_url.setdefault(url, parse_string(source.get("title")))
    return tuple(Citation(url, title) for url, title in titles_by_url.items())


def parse_image(source: str, media_type: str = "image/png") -> ImagePart:
    """Decode `source`, which is base64 or a data URL with its own media type."""
    header, _, data = source.rpartition(",")
    media_type = header.removeprefix("data:").partition(";")[0] or media_type
    # The URL-safe decoder also accepts the standard alphabet, and surplus padding.
    return ImagePart(media_type, base64.urlsafe_b64decode(data + "=="))


def format_search_label(query: Any) -> str:
    return f"Searched the web for “{query}”" if query else "Searched the web"
