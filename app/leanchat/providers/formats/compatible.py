"""The Chat Completions API, including the variations among OpenAI-compatible servers."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from leanchat.core.messages import StopReason
from leanchat.core.model import Model
from leanchat.core.parts import (
    FilePart,
    ImagePart,
    JsonObject,
    Part,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)
from leanchat.core.request import (
    ModelRequest,
    ModelResponse,
    ReasoningDelta,
    StreamEvent,
    TextDelta,
    ToolCallDelta,
)
from leanchat.core.usage import Usage
from leanchat.providers.errors import ApiStatusError
from leanchat.providers.formats.decoding import (
    StreamDecoder,
    TextAccumulator,
    assign_unique_call_ids,
    create_tool_call,
    parse_arguments,
    parse_citations,
    parse_count,
    parse_image,
    parse_object,
    parse_string,
)
from leanchat.providers.formats.encoding import (
    PLACEHOLDER_SIGNATURE,
    encode_compact_json,
    encode_data_url,
    encode_tool_definitions,
    format_result_text,
    get_effort,
    get_output_limit,
    is_search_enabled,
    join_text_parts,
    omit_empty,
)
from leanchat.providers.formats.framing import DONE_EVENT
from leanchat.providers.formats.wire_format import WireFormat
from leanchat.providers.history_adapter import RequestTurn

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_STOP_REASONS: dict[str, StopReason] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refused",
}
_ERROR_FINISH_REASONS = ("error", "abort", "insufficient_system_resource", "network_error")


def encode_request(request: ModelRequest, turns: list[RequestTurn]) -> JsonObject:
    model, effort, system = request.model, get_effort(request), request.system
    tools = [
        {"type": "function", "function": definition}
        for definition in encode_tool_definitions(request, "parameters")
    ]
    limit_key = "max_completion_tokens" if "max_completion_tokens" in model.quirks else "max_tokens"
    body: JsonObject = {"model": model.id, "stream": True, limit_key: get_output_limit(request)}
    if "no_usage_option" not in model.quirks:
        body["stream_options"] = {"include_usage": True}
    if request.schema is not None and "no_json_schema" in model.quirks:
        body["response_format"] = {"type": "json_object"}
        system += f"\n\nAnswer in JSON that matches this schema: {json.dumps(request.schema)}"
    elif request.schema is not None:
        json_schema = {"name": "reply", "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
    if "openrouter" in model.quirks:
        body |= omit_empty(
            reasoning=omit_empty(effort=effort),
            cache_control={"type": "ephemeral"} if "claude" in model.id else None,
        )
        if is_search_enabled(request):
            tools.append({"type": "openrouter:web_search"})
    elif effort:
        body["reasoning_effort"] = effort
    messages = [{"role": "system", "content": system.strip()}] if system.strip() else []
    for turn in turns:
        if turn.role == "user":
            messages += _encode_user_turn(turn, model)
        else:
            messages.append(_encode_assistant_turn(turn, model))
    return body | omit_empty(temperature=model.temperature, tools=tools, messages=messages)


def _encode_user_turn(turn: RequestTurn, model: Model) -> list[JsonObject]:
    messages: list[JsonObject] = [
        {"role": "tool", "tool_call_id": part.call_id, "content": format_result_text(part)}
        for part in turn.parts
        if isinstance(part, ToolResult)
    ]
    if parts := [part for part in turn.parts if isinstance(part, TextPart | ImagePart | FilePart)]:
        if messages and "no_user_after_result" in model.quirks:
            messages.append({"role": "assistant", "content": "OK."})
        is_text_only = all(isinstance(part, TextPart) for part in parts)
        content = join_text_parts(parts) if is_text_only else list(map(_encode_content, parts))
        messages.append({"role": "user", "content": content})
    return messages


def _encode_content(part: TextPart | ImagePart | FilePart) -> JsonObject:
    if isinstance(part, TextPart):
        return {"type": "text", "text": part.text}
    if isinstance(part, ImagePart):
        return {"type": "image_url", "image_url": {"url": encode_data_url(part)}}
    return {"type": "file", "file": {"filename": part.name, "file_data": encode_data_url(part)}}


def _encode_assistant_turn(turn: RequestTurn, model: Model) -> JsonObject:
    """Reasoning is sent in the same field in which it was received."""
    text = join_text_parts(turn.parts)
    message: JsonObject = {"role": "assistant", "content": text}
    for part in turn.parts:
        if isinstance(part, ReasoningPart) and (native := part.native):
            if "reasoning_details" in native:
                message["reasoning_details"] = native["reasoning_details"]
            elif native.get("field") in _REASONING_FIELDS:
                message[native["field"]] = part.text
            elif native.get("field") == "content":
                thinking = {"type": "thinking", "thinking": [_encode_content(TextPart(part.text))]}
                text_blocks = [_encode_content(TextPart(text))] if text else []
                message["content"] = [thinking, *text_blocks]
    calls = [
        {
            "id": part.id,
            "type": "function",
            "function": {"name": part.name, "arguments": encode_compact_json(part.arguments)},
            **(part.native or {}),
        }
        for part in turn.parts
        if isinstance(part, ToolCall)
    ]
    if calls:
        message["tool_calls"] = calls
        if "reasoning_field_required" in model.quirks:
            message.setdefault("reasoning_content", "")
        if "signed_calls" in model.quirks and "openrouter" not in model.quirks:
            extra_content = {"google": {"thought_signature": PLACEHOLDER_SIGNATURE}}
            calls[0].setdefault("extra_content", extra_content)
    return message


@dataclass
class _PendingCall:
    id: str = ""
    name: str = ""
    argument_chunks: list[str] = field(default_factory=list)
    native: JsonObject = field(default_factory=dict)


class ChatCompletionsDecoder(StreamDecoder):
    """Assembles a reply from the deltas of the first choice."""

    def __init__(self) -> None:
        super().__init__()
        self._text = TextAccumulator(TextDelta)
        self._reasoning = TextAccumulator(ReasoningDelta)
        self._images: dict[str, ImagePart] = {}
        """By data URL, because a final message may repeat the images of its deltas."""
        self._reasoning_field = ""
        self._reasoning_details: list[JsonObject] = []
        self._calls: list[_PendingCall] = []
        self._calls_by_index_or_id: dict[int | str, _PendingCall] = {}
        self._sources: list[Any] = []
        self._stop_reason: StopReason = "end"
        self._has_choice = False
        self._has_refusal = False
        self._billed_usd: float | None = None
        self._search_count = 0

    def _decode_event(self, event: JsonObject) -> Iterator[StreamEvent]:
        if event is DONE_EVENT:
            self.is_reply_complete = self._has_choice
            self.is_stream_ended = True
            return
        if choices := event.get("choices"):
            yield from self._decode_choice(choices[0], event)
        if usage := event.get("usage") or ("x_groq" in event and event["x_groq"].get("usage")):
            yield from self._decode_usage(usage)
        if urls := event.get("citations"):
            self._sources = [{"url": url} for url in urls if isinstance(url, str)]

    def _decode_choice(self, choice: JsonObject, event: JsonObject) -> Iterator[StreamEvent]:
        self._has_choice = True
        if delta := choice.get("delta") or choice.get("message"):
            yield from self._decode_delta(delta)
        reason = parse_string(choice.get("finish_reason"))
        if error := choice.get("error"):
            raise ApiStatusError({"error": error})
        if reason in _ERROR_FINISH_REASONS and not event.get("error"):
            raise ApiStatusError({"error": {"code": 503, "message": reason}})
        if reason or "message" in choice:
            self._stop_reason = _STOP_REASONS.get(reason, self._stop_reason)
            self.is_reply_complete = True
        if usage := choice.get("usage"):
            yield from self._decode_usage(usage)

    def _decode_delta(self, delta: JsonObject) -> Iterator[StreamEvent]:
        field_name = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        if reasoning := parse_string(delta.get(field_name)):
            self._reasoning_field = field_name
            yield from self._reasoning.append_chunk(reasoning)
        for detail in delta.get("reasoning_details") or ():
            self._reasoning_details.append(detail)
            if not reasoning:
                yield from self._reasoning.append_chunk(_get_detail_text(detail))
        if content := delta.get("content"):
            if isinstance(content, str):
                yield from self._text.append_chunk(content)
            else:
                yield from self._decode_content_blocks(content)
        if refusal := delta.get("refusal"):
            self._has_refusal = True
            yield from self._text.append_chunk(parse_string(refusal))
        for image in delta.get("images") or ():
            yield from self._decode_image(image)
        for call_delta in delta.get("tool_calls") or ():
            yield from self._decode_call_delta(call_delta)
        for annotation in delta.get("annotations") or ():
            self._sources.append(annotation.get("url_citation"))

    def _decode_content_blocks(self, blocks: list[JsonObject]) -> Iterator[StreamEvent]:
        for block in blocks:
            if block.get("type") == "thinking":
                self._reasoning_field = "content"
                for chunk in block["thinking"]:
                    yield from self._reasoning.append_chunk(parse_string(chunk.get("text")))
            elif block.get("type") == "text":
                yield from self._text.append_chunk(parse_string(block["text"]))
            elif block.get("type") == "image_url":
                yield from self._decode_image(block)

    def _decode_image(self, block: JsonObject) -> Iterator[StreamEvent]:
        """Nothing is fetched for a reply, so an image at an address becomes a Markdown link."""
        source = block["image_url"]
        url = source if isinstance(source, str) else source["url"]
        if url.startswith(("http://", "https://")):
            yield from self._text.append_chunk(f"\n\n![Image](<{url}>)\n\n")
        else:
            self._images[url] = parse_image(url)

    def _decode_call_delta(self, delta: JsonObject) -> Iterator[StreamEvent]:
        """Add `delta` to the call with its index, else with its id, else to the latest call."""
        function = parse_object(delta.get("function"))
        index, call_id = delta.get("index"), parse_string(delta.get("id"))
        name, arguments = parse_string(function.get("name")), function.get("arguments")
        is_parsed = isinstance(arguments, dict | list)
        chunk = json.dumps(arguments) if is_parsed else parse_string(arguments)
        if index is not None:
            call = self._calls_by_index_or_id.get(parse_count(index))
        else:
            latest_call = self._calls[-1] if self._calls else None
            call = self._calls_by_index_or_id.get(call_id, latest_call)
        if call is None or _is_new_call(call, call_id, name, chunk):
            call = _PendingCall()
            self._calls.append(call)
        for key in (index, call_id):
            if key not in (None, ""):
                self._calls_by_index_or_id[key] = call
        call.id = call.id or call_id
        call.argument_chunks.append(chunk)
        if extra_content := delta.get("extra_content"):
            call.native["extra_content"] = extra_content
        if name and not call.name:
            call.name = name
            yield ToolCallDelta(name)

    def _decode_usage(self, usage: JsonObject) -> Iterator[StreamEvent]:
        details = parse_object(usage.get("prompt_tokens_details"))
        input_tokens = parse_count(usage.get("prompt_tokens"))
        read_tokens = parse_count(
            details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
        )
        write_tokens = parse_count(details.get("cache_write_tokens"))
        # xAI and Gemini count reasoning only in `total_tokens`.
        output_tokens = max(
            parse_count(usage.get("completion_tokens")),
            parse_count(usage.get("total_tokens")) - input_tokens,
        )
        cost_usd = usage.get("cost")
        if isinstance(cost_usd, int | float) and 0 <= cost_usd < 1e6 and not usage.get("is_byok"):
            self._billed_usd = float(cost_usd)
        # OpenRouter's guide and its SDK name this object differently.
        server_tool_usage = usage.get("server_tool_use_details") or usage.get("server_tool_use")
        self._search_count = parse_count(parse_object(server_tool_usage).get("web_search_requests"))
        return self._update_usage(Usage(input_tokens, read_tokens, write_tokens, output_tokens))

    def finish_reply(self) -> list[StreamEvent]:
        native = omit_empty(
            field=self._reasoning_field,
            reasoning_details=_merge_reasoning_details(self._reasoning_details),
        )
        parts: list[Part] = []
        if (reasoning := self._reasoning.text) or native:
            parts.append(ReasoningPart(reasoning, native or None))
        if text := self._text.text:
            parts.append(TextPart(text, parse_citations(self._sources)))
        parts += self._images.values()
        parts += [
            create_tool_call(call.id, call.name, "".join(call.argument_chunks), call.native)
            for call in self._calls
            if call.name or any(call.argument_chunks)
        ]
        # Search results count as input tokens, but are not part of the next prompt.
        has_search_results = self._sources or self._search_count
        response = ModelResponse(
            assign_unique_call_ids(parts),
            "refused" if self._has_refusal else self._stop_reason,
            self._usage,
            prompt_tokens=None if has_search_results else self._usage.input or None,
            search_count=self._search_count,
            billed_usd=self._billed_usd,
        )
        return [response]


def _get_detail_text(detail: JsonObject) -> str:
    return parse_string(detail.get("text") or detail.get("summary"))


def _merge_reasoning_details(details: list[JsonObject]) -> list[JsonObject]:
    """OpenRouter streams a reasoning block as deltas with one index, and the signature last."""
    blocks: list[tuple[JsonObject, list[str]]] = []
    for detail in details:
        if not blocks or _is_new_reasoning_block(blocks[-1][0], detail):
            blocks.append((dict(detail), []))
        fields, chunks = blocks[-1]
        fields.update(omit_empty(**detail))
        chunks.append(_get_detail_text(detail))
    return [
        fields | {key: "".join(chunks) for key in ("text", "summary") if key in fields}
        for fields, chunks in blocks
    ]


def _is_new_reasoning_block(previous_block: JsonObject, detail: JsonObject) -> bool:
    if "data" in detail or previous_block.get("signature"):
        return True
    return any(previous_block.get(key) != detail.get(key) for key in ("type", "index"))


def _is_new_call(previous_call: _PendingCall, call_id: str, name: str, chunk: str) -> bool:
    """Some servers give all calls one index, or none; others repeat `name` in every delta."""
    if not (name and previous_call.name):
        return False
    if call_id and previous_call.id:
        return call_id != previous_call.id
    if name != previous_call.name:
        return True
    if not chunk.startswith("{"):
        return False
    previous_arguments = "".join(previous_call.argument_chunks)
    return previous_arguments != "" and parse_arguments(previous_arguments) is not None


WIRE_FORMAT = WireFormat(
    get_path=lambda model_id: "chat/completions",
    encode_request=encode_request,
    create_decoder=ChatCompletionsDecoder,
)
