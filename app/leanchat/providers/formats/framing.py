"""Splits a response body into JSON events, enforcing the limits on size and nesting depth."""

import codecs
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, cast

import httpx
from httpx_sse import EventSource
from pydantic_core import from_json

from leanchat.core.i18n import TranslatableString
from leanchat.core.json_text import replace_lone_surrogates
from leanchat.core.limits import MAX_JSON_DEPTH, MAX_STREAM_EVENT_BYTES
from leanchat.core.parts import JsonObject
from leanchat.providers.errors import ApiStatusError, IncompleteStreamError, MalformedResponseError

DONE_EVENT: JsonObject = {"type": "[DONE]"}
"""Represents the `[DONE]` marker of Chat Completions, which is not JSON."""

_EVENT_TOO_LARGE = TranslatableString(
    "an event of over {limit} MB, which is the limit", limit=MAX_STREAM_EVENT_BYTES // 10**6
)
_MAX_ERROR_BODY_BYTES = 200_000


def parse_json(text: str) -> Any:
    """Parse `text`, with U+FFFD for a lone surrogate. Raise ValueError if invalid or too deep."""
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return from_json(replace_lone_surrogates(text), allow_inf_nan=False)


async def raise_for_status(response: httpx.Response) -> None:
    """Raise `ApiStatusError`, with the body as JSON or text, unless the status is 2xx."""
    if response.is_success:
        return
    text = (await _read_body(response, _MAX_ERROR_BODY_BYTES)).decode("utf-8-sig", "replace")
    try:
        body = parse_json(text)
    except ValueError:
        body = text
    raise ApiStatusError(body, response.status_code, response.headers)


async def read_json(response: httpx.Response) -> Any:
    """Parse the whole body of `response` as one JSON value."""
    data = await _read_body(response, MAX_STREAM_EVENT_BYTES)
    _check_event_size(len(data))
    return _parse_event(data.decode("utf-8-sig", "replace"))


def read_events(response: httpx.Response) -> AsyncGenerator[Any]:
    """Yield the events of an SSE or NDJSON stream, or the body of a non-streaming response."""
    content_type = response.headers.get("content-type", "").lower()
    if "ndjson" in content_type:
        return _read_ndjson_events(response)
    if "json" in content_type or "html" in content_type:
        return _read_unstreamed_events(response)
    return _read_sse_events(response)


async def _read_unstreamed_events(response: httpx.Response) -> AsyncGenerator[Any]:
    body = await read_json(response)
    for event in body if isinstance(body, list) else [body]:
        yield event


async def _read_ndjson_events(response: httpx.Response) -> AsyncGenerator[Any]:
    # `aiter_lines` also splits at U+2028, which a JSON string may contain.
    buffer = bytearray()
    async for chunk in response.aiter_bytes():
        *line_ends, remainder = chunk.split(b"\n")
        for line_end in line_ends:
            line, buffer = buffer + line_end, bytearray()
            if line.strip():
                yield _parse_event(line.decode(errors="replace"))
        buffer += remainder
        _check_event_size(len(buffer))
    if buffer.strip():
        yield _parse_event(buffer.decode(errors="replace"), is_last=True)


class _SizeLimitedResponse:
    """Wraps a response for `EventSource`, which has no limit on the size of an event."""

    def __init__(self, response: httpx.Response) -> None:
        self.headers = {"content-type": "text/event-stream"}
        self.pending_bytes = 0
        self.is_exhausted = False
        self._response = response

    async def aiter_text(self) -> AsyncGenerator[str]:
        decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        async for chunk in self._response.aiter_bytes():
            self.pending_bytes += len(chunk)
            _check_event_size(self.pending_bytes)
            yield decoder.decode(chunk)
        # Some servers omit the blank line after their last event.
        self.is_exhausted = True
        yield "\n\n"


async def _read_sse_events(response: httpx.Response) -> AsyncGenerator[Any]:
    source = _SizeLimitedResponse(response)
    async with aclosing(EventSource(cast(httpx.Response, source)).aiter_sse()) as events:
        async for event in events:
            source.pending_bytes = 0
            data, name = event.data, event.event
            if name == "error":
                body = _parse_event(data, source.is_exhausted) if data.startswith("{") else data
                raise ApiStatusError(body)
            if data.startswith("[DONE]"):
                yield DONE_EVENT
            elif data.startswith("{") or (name == "message" and data.strip()):
                yield _parse_event(data, source.is_exhausted)


def _parse_event(text: str, is_last: bool = False) -> Any:
    """Invalid JSON in the last event of a stream means that the stream was truncated."""
    try:
        return parse_json(text)
    except ValueError as error:
        if "recursion" in str(error):
            raise MalformedResponseError(
                TranslatableString(
                    "JSON nested over {limit} deep, which is the limit", limit=MAX_JSON_DEPTH
                )
            ) from None
        if is_last:
            raise IncompleteStreamError from None
        if text.lstrip().startswith("<"):
            raise MalformedResponseError(TranslatableString("a web page")) from None
        raise MalformedResponseError(TranslatableString("something that is not JSON")) from None


def _check_event_size(size_bytes: int) -> None:
    if size_bytes > MAX_STREAM_EVENT_BYTES:
        raise MalformedResponseError(_EVENT_TOO_LARGE)


async def _read_body(response: httpx.Response, limit_bytes: int) -> bytes:
    """Stop after the first chunk that exceeds `limit_bytes`."""
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limit_bytes:
            break
    return bytes(data)
