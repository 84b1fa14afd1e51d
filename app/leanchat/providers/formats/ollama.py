"""Ollama's native chat API, which is its only API that can set the context window."""

from collections.abc import Iterator

from leanchat.core.messages import StopReason
from leanchat.core.parts import (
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
from leanchat.providers.formats.decoding import (
    StreamDecoder,
    TextAccumulator,
    assign_unique_call_ids,
    create_tool_call,
    parse_count,
    parse_image,
    parse_object,
    parse_string,
)
from leanchat.providers.formats.encoding import (
    encode_base64,
    encode_tool_definitions,
    format_result_text,
    get_effort,
    get_output_limit,
    join_text_parts,
    omit_empty,
)
from leanchat.providers.formats.wire_format import WireFormat
from leanchat.providers.history_adapter import RequestTurn


def encode_request(request: ModelRequest, turns: list[RequestTurn]) -> JsonObject:
    model = request.model
    tools = encode_tool_definitions(request, "parameters")
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages += [message for turn in turns for message in _encode_turn(turn)]
    return omit_empty(
        model=model.id,
        stream=True,
        # By default, Ollama silently drops the oldest messages when the window is full.
        truncate=False,
        shift=False,
        options=omit_empty(
            num_ctx=model.window_tokens,
            num_predict=get_output_limit(request),
            temperature=model.temperature,
        ),
        think=_encode_think(request),
        format=request.schema,
        tools=[{"type": "function", "function": tool} for tool in tools],
        messages=messages,
    )


def _encode_think(request: ModelRequest) -> str | bool | None:
    """Return a level if the model has levels, else a boolean; None for the server's default."""
    effort = get_effort(request)
    if effort == "none":
        return False
    has_levels = "medium" in request.model.efforts
    return effort if has_levels or not effort else True


def _encode_turn(turn: RequestTurn) -> Iterator[JsonObject]:
    parts = turn.parts
    results = [part for part in parts if isinstance(part, ToolResult)]
    for result in results:
        yield {
            "role": "tool",
            "content": format_result_text(result),
            "tool_name": result.name,
            "tool_call_id": result.call_id,
        }
    if len(parts) > len(results):
        yield {"role": turn.role, "content": join_text_parts(parts)} | omit_empty(
            thinking="".join(part.text for part in parts if isinstance(part, ReasoningPart)),
            images=[encode_base64(part) for part in parts if isinstance(part, ImagePart)],
            tool_calls=[
                {"id": part.id, "function": {"name": part.name, "arguments": part.arguments}}
                for part in parts
                if isinstance(part, ToolCall)
            ],
        )


class OllamaDecoder(StreamDecoder):
    """Assembles a reply from NDJSON messages, in which each tool call arrives complete."""

    def __init__(self) -> None:
        super().__init__()
        self._text = TextAccumulator(TextDelta)
        self._reasoning = TextAccumulator(ReasoningDelta)
        self._images: list[ImagePart] = []
        self._calls: list[Part] = []
        self._stop_reason: StopReason = "end"

    def _decode_event(self, event: JsonObject) -> Iterator[StreamEvent]:
        message = parse_object(event.get("message"))
        yield from self._reasoning.append_chunk(parse_string(message.get("thinking")))
        yield from self._text.append_chunk(parse_string(message.get("content")))
        self._images += map(parse_image, message.get("images") or ())
        for call in message.get("tool_calls") or ():
            function = call["function"]
            name = parse_string(function["name"])
            self._calls.append(create_tool_call(call.get("id"), name, function.get("arguments")))
            yield ToolCallDelta(name)
        if event.get("done"):
            self._stop_reason = "length" if event.get("done_reason") == "length" else "end"
            self.is_reply_complete = self.is_stream_ended = True
            input_tokens = parse_count(event.get("prompt_eval_count"))
            output_tokens = parse_count(event.get("eval_count"))
            yield from self._update_usage(Usage(input_tokens, output=output_tokens))

    def finish_reply(self) -> list[StreamEvent]:
        parts: list[Part] = []
        if reasoning := self._reasoning.text:
            parts.append(ReasoningPart(reasoning, {"field": "thinking"}))
        if text := self._text.text:
            parts.append(TextPart(text))
        response = ModelResponse(
            assign_unique_call_ids([*parts, *self._images, *self._calls]),
            self._stop_reason,
            self._usage,
            prompt_tokens=self._usage.input or None,
        )
        return [response]


WIRE_FORMAT = WireFormat(
    get_path=lambda model_id: "api/chat",
    encode_request=encode_request,
    create_decoder=OllamaDecoder,
)
