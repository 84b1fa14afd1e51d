"""Applies the parsers of this package to the events of one reply."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from leanchat.core.parts import ImagePart, Part, ReasoningPart, TextPart, ToolCall
from leanchat.core.request import (
    ModelRequest,
    ModelResponse,
    ReasoningDelta,
    StreamEvent,
    TextDelta,
)
from leanchat.providers.formats.decoding import assign_unique_call_ids
from leanchat.providers.replies.call_markers import CallMarkers, CallMarkupFilter
from leanchat.providers.replies.reasoning_tags import Delta, ReasoningTagParser

_MARKUP_START = re.compile(r"[<\[{◁]")


class ReplyParser:
    """Filters a reply's deltas for display, and then parses its complete text.

    The stored reply depends only on the decoder's `ModelResponse`, never on the deltas.
    """

    def __init__(self, request: ModelRequest) -> None:
        self._request = request
        self._tag_parser = ReasoningTagParser(expects_reasoning=request.model.omits_reasoning_tag)
        self._markers = CallMarkers(request.tools if request.model.tools else ())
        self._markup_filter = CallMarkupFilter(self._markers)
        self._is_passing_through = False
        self._plain_chunks: list[str] = []
        """Emitted text without markup. For speed, the parsers read it in one batch."""

    def feed_event(self, event: StreamEvent) -> Sequence[StreamEvent]:
        """Return the events to emit in place of `event`, which is not the `ModelResponse`."""
        if isinstance(event, TextDelta):
            is_plain = not _MARKUP_START.search(event.text)
            if is_plain and self._is_passing_through:
                self._plain_chunks.append(event.text)
                return (event,)
            self._feed_plain_chunks()
            events = self._filter_deltas(self._tag_parser.feed_text(event.text))
            self._is_passing_through = is_plain and events == [event]
            return events
        if isinstance(event, ReasoningDelta):
            self._tag_parser.report_reasoning()
        return (event,)

    async def finish_reply(self, response: ModelResponse) -> list[StreamEvent]:
        """Return the deltas that were withheld, followed by the parsed `response`."""
        self._feed_plain_chunks()
        events = list(self._filter_deltas(self._tag_parser.flush_buffer()))
        response = _separate_reasoning(response)
        # Few replies need these steps, each of which imports its modules on first use.
        calls = [part for part in response.parts if isinstance(part, ToolCall)]
        if response.stop == "end":
            if any(call.broken_arguments is not None for call in calls):
                response = await asyncio.to_thread(_repair_calls, response)
            elif not calls and self._markers.list_offsets(_join_text(response.parts)):
                response = await asyncio.to_thread(self._recover_calls, response)
        if any(isinstance(part, ImagePart) for part in response.parts):
            response = await asyncio.to_thread(_describe_images, response)
        text, emitted_text = _join_text(response.parts), self._markup_filter.emitted_text
        if text != emitted_text and text.startswith(emitted_text):
            events.append(TextDelta(text.removeprefix(emitted_text)))
        return [*events, response]

    def _feed_plain_chunks(self) -> None:
        if text := "".join(self._plain_chunks):
            self._filter_deltas(self._tag_parser.feed_text(text))
        self._plain_chunks.clear()

    def _filter_deltas(self, deltas: Iterable[Delta]) -> Sequence[StreamEvent]:
        events: list[StreamEvent] = []
        for delta in deltas:
            if isinstance(delta, TextDelta):
                events += self._markup_filter.feed_delta(delta)
                continue
            if delta.replaces_text:
                self._markup_filter = CallMarkupFilter(self._markers)
            events.append(delta)
        return events

    def _recover_calls(self, response: ModelResponse) -> ModelResponse:
        from leanchat.providers.replies.text_calls import recover_calls

        recovered = recover_calls(_join_text(response.parts), self._markers, self._request)
        if not recovered.calls:
            return replace(response, has_unconfirmed_call=recovered.has_unconfirmed_call)
        parts = (*_replace_text(response.parts, recovered.text), *recovered.calls)
        return replace(response, parts=assign_unique_call_ids(parts))


def _repair_calls(response: ModelResponse) -> ModelResponse:
    from leanchat.providers.replies.argument_repair import repair_call

    groups = (
        repair_call(part) if isinstance(part, ToolCall) else [part] for part in response.parts
    )
    return replace(response, parts=assign_unique_call_ids(chain.from_iterable(groups)))


def _describe_images(response: ModelResponse) -> ModelResponse:
    from leanchat.providers.replies.generated_images import describe_images

    return replace(response, parts=tuple(describe_images(response.parts)))


def _separate_reasoning(response: ModelResponse) -> ModelResponse:
    parser, tagged_text = ReasoningTagParser(), _join_text(response.parts)
    if any(isinstance(part, ReasoningPart) and part.text for part in response.parts):
        parser.report_reasoning()
    text_chunks: list[str] = []
    reasoning_chunks: list[str] = []
    for delta in (*parser.feed_text(tagged_text), *parser.flush_buffer()):
        if isinstance(delta, ReasoningDelta) and delta.replaces_text:
            text_chunks.clear()
        (text_chunks if isinstance(delta, TextDelta) else reasoning_chunks).append(delta.text)
    if (text := "".join(text_chunks)) == tagged_text:
        return response
    parts = _replace_text(response.parts, text, "".join(reasoning_chunks))
    return replace(response, parts=parts, omits_reasoning_tag=parser.is_opening_tag_omitted)


def _join_text(parts: Iterable[Part]) -> str:
    return "".join(part.text for part in parts if isinstance(part, TextPart))


def _replace_text(parts: Sequence[Part], text: str, reasoning: str = "") -> tuple[Part, ...]:
    """Return `parts` with `reasoning` and `text` in place of all text parts."""
    text_parts = [part for part in parts if isinstance(part, TextPart)]
    index = parts.index(text_parts[0])
    citations = tuple(citation for part in text_parts for citation in part.citations)
    # Ids and signatures stay valid, but Anthropic's "blocks" are a copy of the old text.
    native = {
        key: value
        for part in text_parts
        for key, value in (part.native or {}).items()
        if key != "blocks"
    }
    return (
        *parts[:index],
        *([ReasoningPart(reasoning)] if reasoning.strip() else []),
        *([TextPart(text, citations, native=native or None)] if text else []),
        *(part for part in parts[index:] if not isinstance(part, TextPart)),
    )
