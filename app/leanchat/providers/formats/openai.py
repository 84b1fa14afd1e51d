"""OpenAI's Responses API, used with `store: false` so that the provider retains no state."""

from collections.abc import Iterator
from typing import assert_never

from leanchat.core.messages import StopReason
from leanchat.core.parts import (
    FilePart,
    ImagePart,
    JsonObject,
    OpaquePart,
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
    assign_unique_call_ids,
    create_tool_call,
    format_search_label,
    parse_citations,
    parse_count,
    parse_image,
    parse_object,
    parse_string,
)
from leanchat.providers.formats.encoding import (
    encode_compact_json,
    encode_data_url,
    encode_tool_definitions,
    format_result_text,
    get_effort,
    get_output_limit,
    is_search_enabled,
    omit_empty,
)
from leanchat.providers.formats.wire_format import WireFormat
from leanchat.providers.history_adapter import RequestTurn

_MIN_OUTPUT_TOKENS = 16


def encode_request(request: ModelRequest, turns: list[RequestTurn]) -> JsonObject:
    model, effort, schema = request.model, get_effort(request), request.schema
    # Strict mode rejects any schema with an optional property.
    text_format = {"type": "json_schema", "name": "reply", "schema": schema, "strict": False}
    tools = [
        {"type": "function", **definition, "strict": False}
        for definition in encode_tool_definitions(request, "parameters")
    ]
    if is_search_enabled(request):
        tools.append({"type": "web_search"})
    is_reasoning = effort != "none" if effort else "thinks_unasked" in model.quirks
    summary = "auto" if is_reasoning and "no_reasoning_summary" not in model.quirks else None
    return omit_empty(
        model=model.id,
        stream=True,
        store=False,
        max_output_tokens=max(get_output_limit(request), _MIN_OUTPUT_TOKENS),
        temperature=model.temperature,
        reasoning=omit_empty(effort=effort, summary=summary),
        include=["reasoning.encrypted_content"] if is_reasoning else None,
        prompt_cache_key=request.cache_key[:64],
        text=None if schema is None else {"format": text_format},
        tools=tools,
        instructions=request.system,
        input=[item for turn in turns for item in _encode_turn(turn)],
    )


def _encode_turn(turn: RequestTurn) -> Iterator[JsonObject]:
    # An item's id refers to the reasoning item before it, so ids are sent only after one.
    has_reasoning = False
    user_content = []
    for part in turn.parts:
        match part:
            case TextPart() if turn.role == "assistant":
                yield _encode_assistant_text(part, has_reasoning)
            case TextPart() | ImagePart() | FilePart():
                user_content.append(_encode_content(part))
            case ReasoningPart():
                has_reasoning = True
                yield part.native or {}
            case OpaquePart():
                if has_reasoning or part.native.get("type") == "compaction":
                    yield part.native
            case ToolCall():
                yield omit_empty(
                    type="function_call",
                    id=(part.native or {}).get("id") if has_reasoning else None,
                    call_id=part.id,
                    name=part.name,
                    arguments=encode_compact_json(part.arguments),
                )
            case ToolResult():
                yield _encode_result(part)
            case _:
                assert_never(part)
    if user_content:
        yield {"role": "user", "content": user_content}


def _encode_assistant_text(part: TextPart, has_reasoning: bool) -> JsonObject:
    native = part.native or {}
    message = omit_empty(type="message", role="assistant", phase=native.get("phase"))
    if not (has_reasoning and native.get("id")):
        return message | {"content": part.text}
    content = [{"type": "output_text", "text": part.text, "annotations": []}]
    return message | {"id": native["id"], "status": "completed", "content": content}


def _encode_result(result: ToolResult) -> JsonObject:
    text = format_result_text(result)
    images = [_encode_content(image) for image in result.images]
    output = [_encode_content(TextPart(text)), *images] if images else text
    return {"type": "function_call_output", "call_id": result.call_id, "output": output}


def _encode_content(part: TextPart | ImagePart | FilePart) -> JsonObject:
    if isinstance(part, TextPart):
        return {"type": "input_text", "text": part.text}
    if isinstance(part, ImagePart):
        return {"type": "input_image", "image_url": encode_data_url(part), "detail": "auto"}
    return {"type": "input_file", "filename": part.name, "file_data": encode_data_url(part)}


class ResponsesDecoder(StreamDecoder):
    """Assembles a reply from the completed output items. Deltas are for display."""

    def __init__(self) -> None:
        super().__init__()
        self._indexed_items: list[tuple[int, JsonObject]] = []
        self._text_chunks: list[str] = []
        self._reasoning_chunks: list[str] = []
        self._stop_reason: StopReason = "end"

    def _decode_event(self, event: JsonObject) -> Iterator[StreamEvent]:
        match event.get("type") or event.get("object"):
            case "response.output_text.delta" | "response.refusal.delta":
                if text := parse_string(event["delta"]):
                    self._text_chunks.append(text)
                    yield TextDelta(text)
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                if text := parse_string(event["delta"]):
                    self._reasoning_chunks.append(text)
                    yield ReasoningDelta(text)
            case "response.output_item.added" if event["item"].get("type") == "function_call":
                yield ToolCallDelta(parse_string(event["item"].get("name")))
            case "response.output_item.done":
                self._indexed_items.append((parse_count(event.get("output_index")), event["item"]))
            case "response.completed" | "response.incomplete" | "response.failed" as event_type:
                status = event_type.removeprefix("response.")
                yield from self._decode_final_response({"status": status} | event["response"])
            case "response" if event.get("status") not in ("queued", "in_progress"):
                yield from self._decode_final_response(event)

    def _decode_final_response(self, response: JsonObject) -> Iterator[StreamEvent]:
        usage = parse_object(response.get("usage"))
        input_details = parse_object(usage.get("input_tokens_details"))
        yield from self._update_usage(
            Usage(
                input=parse_count(usage.get("input_tokens")),
                cached=parse_count(input_details.get("cached_tokens")),
                cache_write=parse_count(input_details.get("cache_write_tokens")),
                output=parse_count(usage.get("output_tokens")),
            )
        )
        if response.get("error") or response.get("status") in ("failed", "cancelled"):
            raise ApiStatusError({"error": response.get("error") or {"code": "server_error"}})
        if response.get("status") == "incomplete":
            reason = parse_object(response.get("incomplete_details")).get("reason")
            self._stop_reason = "refused" if reason == "content_filter" else "length"
        if len(output := response.get("output") or ()) > len(self._indexed_items):
            self._indexed_items = list(enumerate(output))
        self.is_reply_complete = self.is_stream_ended = True

    def finish_reply(self) -> list[StreamEvent]:
        items = [item for _, item in sorted(self._indexed_items, key=lambda pair: pair[0])]
        parts = [part for item in items for part in _decode_item(item)]
        # Content may arrive only as deltas, or only in the completed items.
        missing_deltas: list[StreamEvent] = []
        for part_class, delta_class, chunks in (
            (TextPart, TextDelta, self._text_chunks),
            (ReasoningPart, ReasoningDelta, self._reasoning_chunks),
        ):
            streamed_text = "".join(chunks)
            final_text = "".join(part.text for part in parts if isinstance(part, part_class))
            if streamed_text and not final_text:
                parts.insert(0, part_class(streamed_text))
            elif final_text != streamed_text and final_text.startswith(streamed_text):
                missing_deltas.insert(0, delta_class(final_text.removeprefix(streamed_text)))
        has_refusal = any(
            block.get("type") == "refusal"
            for item in items
            if item["type"] == "message"
            for block in item.get("content") or ()
        )
        search_count = sum(item["type"] == "web_search_call" for item in items)
        response = ModelResponse(
            assign_unique_call_ids(parts),
            "refused" if has_refusal else self._stop_reason,
            self._usage,
            prompt_tokens=None if search_count else self._usage.input or None,
            search_count=search_count,
        )
        return [*missing_deltas, response]


def _decode_item(item: JsonObject) -> list[Part]:
    match item["type"]:
        case "message":
            blocks = item.get("content") or ()
            text = "".join(
                parse_string(block.get("text") or block.get("refusal")) for block in blocks
            )
            sources = [source for block in blocks for source in block.get("annotations") or ()]
            native = omit_empty(id=item.get("id"), phase=item.get("phase"))
            return [TextPart(text, parse_citations(sources), native=native or None)] if text else []
        case "reasoning":
            blocks = item.get("content") or item.get("summary") or [{}]
            first_text, *other_texts = (parse_string(block.get("text")) for block in blocks)
            # With `store: false`, an item can be sent back only if it contains its reasoning.
            is_replayable = item.get("encrypted_content") or item.get("content")
            native = omit_empty(**item) | {"summary": item.get("summary") or []}
            native.pop("status", None)
            first_part = ReasoningPart(first_text, native if is_replayable else None)
            return [first_part, *map(ReasoningPart, other_texts)]
        case "function_call":
            call_id, native = item.get("call_id"), omit_empty(id=item.get("id"))
            return [create_tool_call(call_id, item["name"], item.get("arguments"), native)]
        case "image_generation_call" if item.get("result"):
            return [parse_image(item["result"])]
        case "web_search_call":
            action = parse_object(item.get("action"))
            url = parse_string(action.get("url"))
            query = action.get("query") or ", ".join(action.get("queries") or ())
            return [OpaquePart(item, f"Read {url}" if url else format_search_label(query))]
    return [OpaquePart(item)]


WIRE_FORMAT = WireFormat(
    get_path=lambda model_id: "responses",
    encode_request=encode_request,
    create_decoder=ResponsesDecoder,
)
