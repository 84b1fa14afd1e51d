"""Anthropic's Messages API."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import assert_never

from leanchat.core.messages import StopReason
from leanchat.core.parts import (
    Attachment,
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
    ServerClearingOptions,
    ServerClearingReport,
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
    parse_arguments,
    parse_citations,
    parse_count,
    parse_object,
    parse_string,
)
from leanchat.providers.formats.encoding import (
    compute_reasoning_budget,
    encode_base64,
    encode_tool_definitions,
    format_result_text,
    get_effort,
    get_output_limit,
    is_search_enabled,
    omit_empty,
)
from leanchat.providers.formats.json_schema import adapt_response_schema
from leanchat.providers.formats.wire_format import WireFormat
from leanchat.providers.history_adapter import RequestTurn

_CACHE_CONTROL = {"type": "ephemeral"}
_CACHE_LOOKBACK_BLOCKS = 20
_MIN_BUDGET_TOKENS = 1024
_SEARCH_TOOL = {"type": "web_search_20250305", "name": "web_search", "max_uses": 10}
_DELTA_CLASSES: dict[str, type[TextDelta | ReasoningDelta]] = {
    "text": TextDelta,
    "thinking": ReasoningDelta,
}
_STOP_REASONS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "server_timeout": "length",
    "pause_turn": "paused",
    "compaction": "paused",
    "refusal": "refused",
}


def get_headers(body: JsonObject) -> dict[str, str]:
    # The later API version only adds restrictions, such as rejecting `temperature`.
    headers = {"anthropic-version": "2023-06-01"}
    if "context_management" in body:
        headers["anthropic-beta"] = "context-management-2025-06-27"
    return headers


def encode_request(request: ModelRequest, turns: list[RequestTurn]) -> JsonObject:
    tools = encode_tool_definitions(request, "input_schema")
    if is_search_enabled(request):
        tools = [*(tool for tool in tools if tool["name"] != _SEARCH_TOOL["name"]), _SEARCH_TOOL]
    thinking = _encode_thinking(request, turns)
    is_thinking = thinking.get("type") in ("adaptive", "enabled")
    output_config: JsonObject = {}
    if thinking.get("type") == "adaptive":
        output_config = omit_empty(effort=get_effort(request))
    if request.schema is not None:
        schema = adapt_response_schema(request.schema, "anthropic")
        output_config["format"] = {"type": "json_schema", "schema": schema}
    clearing = request.server_clearing
    # This breakpoint keeps the tools and the system prompt cached when results are cleared.
    system_block = {"type": "text", "text": request.system, "cache_control": _CACHE_CONTROL}
    messages = _encode_messages(turns)
    _add_lookback_breakpoint(messages)
    return omit_empty(
        model=request.model.id,
        max_tokens=get_output_limit(request),
        stream=True,
        temperature=request.model.temperature,
        thinking=thinking,
        output_config=output_config,
        cache_control=_CACHE_CONTROL,
        context_management=clearing and _encode_context_management(clearing, is_thinking),
        tools=tools,
        system=[system_block] if request.system.strip() else None,
        messages=messages,
    )


def _encode_thinking(request: ModelRequest, turns: list[RequestTurn]) -> JsonObject:
    effort, quirks = get_effort(request), request.model.quirks
    if "effort_is_budget" in quirks:
        budget_tokens = compute_reasoning_budget(request, effort or "none")
        # These models cannot enable thinking in the middle of a tool loop.
        if budget_tokens < _MIN_BUDGET_TOKENS or _is_in_tool_loop_without_thinking(turns):
            return {}
        return {"type": "enabled", "budget_tokens": budget_tokens}
    if effort == "none":
        return {"type": "between_tools" if "off_is_between_tools" in quirks else "disabled"}
    if effort or ("thinks_unasked" in quirks and request.model.efforts):
        return {"type": "adaptive", "display": "summarized"}
    return {}


def _is_in_tool_loop_without_thinking(turns: list[RequestTurn]) -> bool:
    """Return whether the first reply to the user's last prompt exists and lacks reasoning."""
    index = len(turns) - 1
    while isinstance(turns[index].parts[0], ToolResult) or turns[index].role == "assistant":
        index -= 1
    return index + 1 < len(turns) and not isinstance(turns[index + 1].parts[0], ReasoningPart)


def _encode_context_management(clearing: ServerClearingOptions, is_thinking: bool) -> JsonObject:
    edits: list[JsonObject] = []
    if clearing.clear_reasoning and is_thinking:
        keep = {"type": "thinking_turns", "value": 1}
        edits.append({"type": "clear_thinking_20251015", "keep": keep})
    cleared_inputs = True if clearing.input_tools is None else list(clearing.input_tools)
    edits.append(
        omit_empty(
            type="clear_tool_uses_20250919",
            trigger={"type": "input_tokens", "value": clearing.trigger_tokens},
            keep={"type": "tool_uses", "value": clearing.keep},
            clear_at_least={"type": "input_tokens", "value": clearing.clear_at_least_tokens},
            clear_tool_inputs=cleared_inputs if clearing.clear_inputs else None,
        )
    )
    return {"edits": edits}


def _encode_messages(turns: list[RequestTurn]) -> list[JsonObject]:
    """Omit a server tool's call that has no result, as after Stop, and a result with no call."""
    blocks = [part.native for turn in turns for part in turn.parts if isinstance(part, OpaquePart)]
    call_ids = {block.get("id") for block in blocks}
    answered_call_ids = {block.get("tool_use_id") for block in blocks}

    def is_orphaned(block: JsonObject, turn_index: int) -> bool:
        if "tool_use_id" in block and block["tool_use_id"] not in call_ids:
            return True
        if block.get("type") != "server_tool_use" or block.get("id") in answered_call_ids:
            return False
        # The server still runs a pending call if nothing but tool results has followed it.
        later_parts = (part for turn in turns[turn_index + 1 :] for part in turn.parts)
        return not all(isinstance(part, ToolResult) for part in later_parts)

    messages = []
    for index, turn in enumerate(turns):
        content = [
            block
            for part in turn.parts
            if not (isinstance(part, OpaquePart) and is_orphaned(part.native, index))
            for block in _encode_part(part)
        ]
        if not content or content[-1].get("type") in ("thinking", "redacted_thinking"):
            content.append({"type": "text", "text": "(Interrupted.)"})
        messages.append({"role": turn.role, "content": content})
    return messages


def _encode_part(part: Part) -> list[JsonObject]:
    match part:
        case TextPart():
            original_blocks: list[JsonObject] = (part.native or {}).get("blocks", [])
            is_unchanged = "".join(block["text"] for block in original_blocks) == part.text
            return original_blocks if is_unchanged else [{"type": "text", "text": part.text}]
        case ImagePart():
            return [{"type": "image", "source": _encode_source(part)}]
        case FilePart():
            return [omit_empty(type="document", title=part.name[:200], source=_encode_source(part))]
        case ReasoningPart():
            block = part.native or {}
            return [block | {"thinking": part.text} if block.get("type") == "thinking" else block]
        case OpaquePart():
            return [part.native]
        case ToolCall():
            block = {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
            return [block | (part.native or {})]
        case ToolResult():
            block = {"type": "tool_result", "tool_use_id": part.call_id}
            if not part.images:
                return [block | omit_empty(content=part.text, is_error=part.is_error or None)]
            # `is_error` allows only text content, so with images the text marks the error.
            content: list[Part] = [TextPart(format_result_text(part)), *part.images]
            return [block | {"content": [_encode_part(child)[0] for child in content]}]
    assert_never(part)


def _encode_source(attachment: Attachment) -> JsonObject:
    data = encode_base64(attachment)
    return {"type": "base64", "media_type": attachment.media_type, "data": data}


def _add_lookback_breakpoint(messages: list[JsonObject]) -> None:
    """Mark the end of the previous request if it is too far back for the automatic cache lookup."""
    new_block_count = sum(len(message["content"]) for message in messages[-2:])
    has_previous_request = len(messages) > 2 and messages[-3]["role"] == "user"
    if has_previous_request and new_block_count >= _CACHE_LOOKBACK_BLOCKS:
        messages[-3]["content"][-1]["cache_control"] = _CACHE_CONTROL


@dataclass
class _PendingBlock:
    fields: JsonObject
    chunks: list[str] = field(default_factory=list)
    """The streamed text, thinking or input JSON."""


class AnthropicDecoder(StreamDecoder):
    """Assembles a reply from content blocks and their deltas."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, _PendingBlock] = {}
        self._raw_usage: JsonObject = {}
        self._stop_reason: StopReason = "end"
        self._clearing: ServerClearingReport | None = None

    def _decode_event(self, event: JsonObject) -> Iterable[StreamEvent]:
        match event.get("type"):
            case "content_block_delta":
                return self._extend_block(event["index"], event["delta"])
            case "content_block_start":
                return self._start_block(event["index"], event["content_block"])
            case "message_start":
                return self._decode_message(event["message"])
            case "message":
                return self._decode_message(event)
            case "message_delta":
                return self._decode_message(event | event["delta"])
            case "message_stop":
                self.is_reply_complete = self.is_stream_ended = True
        return ()

    def _decode_message(self, message: JsonObject) -> Iterator[StreamEvent]:
        for index, block in enumerate(message.get("content") or ()):
            yield from self._start_block(index, block)
        if reason := parse_string(message.get("stop_reason")):
            self._stop_reason = _STOP_REASONS.get(reason, "end")
            self.is_reply_complete = True
        if (context_management := message.get("context_management")) is not None:
            edits = context_management.get("applied_edits") or ()
            self._clearing = ServerClearingReport(
                sum(parse_count(edit.get("cleared_tool_uses")) for edit in edits),
                sum(parse_count(edit.get("cleared_input_tokens")) for edit in edits),
            )
        yield from self._decode_usage(parse_object(message.get("usage")))
        if reason == "schema_enforcement_failed":
            # The response must be discarded with its tool calls. Its usage is still billed.
            raise ApiStatusError({"error": {"code": 400, "message": reason}})

    def _decode_usage(self, changes: JsonObject) -> Iterator[StreamEvent]:
        self._raw_usage |= {key: value for key, value in changes.items() if value is not None}
        usage = self._raw_usage
        read_tokens = parse_count(usage.get("cache_read_input_tokens"))
        write_tokens = parse_count(usage.get("cache_creation_input_tokens"))
        input_tokens = parse_count(usage.get("input_tokens")) + read_tokens + write_tokens
        output_tokens = parse_count(usage.get("output_tokens"))
        return self._update_usage(Usage(input_tokens, read_tokens, write_tokens, output_tokens))

    def _start_block(self, index: int, fields: JsonObject) -> Iterable[StreamEvent]:
        if index in self._blocks:
            raise ValueError(f"content block {index} started twice")
        self._blocks[index] = _PendingBlock(dict(fields))
        block_type = parse_string(fields["type"])
        if block_type in _DELTA_CLASSES:
            delta = {"type": f"{block_type}_delta", block_type: fields.get(block_type)}
            return self._extend_block(index, delta)
        if block_type in ("tool_use", "server_tool_use"):
            return [ToolCallDelta(parse_string(fields["name"]))]
        return ()

    def _extend_block(self, index: int, delta: JsonObject) -> Iterable[StreamEvent]:
        block = self._blocks[index]
        fields = block.fields
        block_type = fields["type"]
        match delta.get("type"):
            case "text_delta" | "thinking_delta" if block_type in _DELTA_CLASSES:
                if text := parse_string(delta.get(block_type)):
                    block.chunks.append(text)
                    return [_DELTA_CLASSES[block_type](text)]
            case "input_json_delta" if block_type not in _DELTA_CLASSES:
                block.chunks.append(parse_string(delta["partial_json"]))
            case "signature_delta":
                fields["signature"] = parse_string(delta["signature"])
            case "citations_delta":
                fields["citations"] = fields.get("citations") or []
                fields["citations"].append(delta["citation"])
            case "compaction_delta" if block_type == "compaction":
                fields |= omit_empty(**delta) | {"type": block_type}
        return ()

    def finish_reply(self) -> list[StreamEvent]:
        parts: list[Part] = []
        groups = groupby(self._blocks.values(), lambda block: block.fields["type"] == "text")
        for is_text, blocks in groups:
            parts += _merge_text_blocks(blocks) if is_text else map(_decode_block, blocks)
        # With server tools, the input tokens are a sum over several passes over the prompt.
        has_server_tools = any(isinstance(part, OpaquePart) for part in parts)
        server_tool_usage = parse_object(self._raw_usage.get("server_tool_use"))
        response = ModelResponse(
            assign_unique_call_ids(parts),
            self._stop_reason,
            self._usage,
            prompt_tokens=None if has_server_tools else self._usage.input or None,
            server_clearing=self._clearing,
            search_count=parse_count(server_tool_usage.get("web_search_requests")),
        )
        return [response]


def _decode_block(block: _PendingBlock) -> Part:
    fields, streamed_text = block.fields, "".join(block.chunks)
    match fields["type"]:
        case "thinking":
            native = {key: value for key, value in fields.items() if key != "thinking"}
            return ReasoningPart(streamed_text, native if fields.get("signature") else None)
        case "redacted_thinking":
            return ReasoningPart("", fields)
        case "tool_use":
            known_keys = ("type", "id", "name", "input")
            native = omit_empty(**{key: fields[key] for key in fields if key not in known_keys})
            arguments = streamed_text or fields.get("input")
            return create_tool_call(fields.get("id"), fields["name"], arguments, native)
    fields |= {key: parse_string(fields[key]) for key in ("id", "tool_use_id") if key in fields}
    if streamed_text:
        fields["input"] = parse_arguments(streamed_text) or {}
    if fields["type"] != "server_tool_use":
        return OpaquePart(fields)
    if fields["name"] == "web_search":
        return OpaquePart(
            fields, format_search_label(parse_object(fields.get("input")).get("query"))
        )
    return OpaquePart(fields, f"Used {parse_string(fields['name']).replace('_', ' ')}")


def _merge_text_blocks(pending_blocks: Iterable[_PendingBlock]) -> list[Part]:
    """Join blocks that were split at citations. `native` keeps them for the next request."""
    blocks: list[JsonObject] = []
    for pending_block in pending_blocks:
        text = "".join(pending_block.chunks)
        fields = omit_empty(text=text, citations=pending_block.fields.get("citations"))
        # The API rejects a block that contains only whitespace.
        if blocks and not (text.strip() and blocks[-1]["text"].strip()):
            blocks[-1] |= fields | {"text": blocks[-1]["text"] + text}
        elif text:
            blocks.append({"type": "text"} | fields)
    sources = [source for block in blocks for source in block.get("citations", ())]
    text = "".join(block["text"] for block in blocks)
    native = {"blocks": blocks} if text.strip() and (sources or len(blocks) > 1) else None
    return [TextPart(text, parse_citations(sources), native=native)] if text else []


WIRE_FORMAT = WireFormat(
    get_path=lambda model_id: "messages",
    encode_request=encode_request,
    create_decoder=AnthropicDecoder,
    get_headers=get_headers,
    key_header="x-api-key",
)
