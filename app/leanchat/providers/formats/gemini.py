"""Google's generateContent API."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import assert_never
from urllib.parse import quote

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
    PLACEHOLDER_SIGNATURE,
    compute_reasoning_budget,
    encode_base64,
    encode_tool_definitions,
    get_effort,
    get_output_limit,
    is_search_enabled,
    omit_empty,
)
from leanchat.providers.formats.json_schema import adapt_response_schema
from leanchat.providers.formats.wire_format import WireFormat
from leanchat.providers.history_adapter import RequestTurn

_SIGNATURE_KEY = "thoughtSignature"
_STOP_REASONS: dict[str, StopReason] = {
    "STOP": "end",
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
}
"""Any other finish reason maps to "refused", because Google keeps adding reasons for refusal."""
_STATUS_BY_ERROR_REASON = {
    "MALFORMED_FUNCTION_CALL": 400,
    "UNEXPECTED_TOOL_CALL": 400,
    "TOO_MANY_TOOL_CALLS": 400,
    "MISSING_THOUGHT_SIGNATURE": 400,
    "MALFORMED_RESPONSE": 500,
}


def get_path(model_id: str) -> str:
    name = quote(model_id.removeprefix("models/"), safe="")
    return f"models/{name}:streamGenerateContent?alt=sse"


def encode_request(request: ModelRequest, turns: list[RequestTurn]) -> JsonObject:
    tools: list[JsonObject] = []
    if functions := encode_tool_definitions(request, "parametersJsonSchema"):
        tools.append({"functionDeclarations": functions})
    if has_search := is_search_enabled(request):
        tools.append({"googleSearch": {}})
    generation_config = omit_empty(
        maxOutputTokens=get_output_limit(request),
        temperature=request.model.temperature,
        thinkingConfig=_encode_thinking_config(request),
    )
    if request.schema is not None:
        schema = adapt_response_schema(request.schema, "gemini")
        generation_config |= {"responseMimeType": "application/json", "responseJsonSchema": schema}
    return omit_empty(
        generationConfig=generation_config,
        toolConfig={"includeServerSideToolInvocations": True} if functions and has_search else None,
        tools=tools,
        systemInstruction=request.system and {"parts": [{"text": request.system}]},
        contents=list(_encode_contents(turns)),
    )


def _encode_thinking_config(request: ModelRequest) -> JsonObject:
    effort, model = get_effort(request), request.model
    if not effort:
        thinks_by_default = "thinks_unasked" in model.quirks and model.efforts
        return {"includeThoughts": True} if thinks_by_default else {}
    if "effort_is_budget" in model.quirks:
        budget_tokens = compute_reasoning_budget(request, effort)
        return {"thinkingBudget": budget_tokens, "includeThoughts": budget_tokens > 0}
    return {"thinkingLevel": effort.upper(), "includeThoughts": True}


def _encode_contents(turns: list[RequestTurn]) -> Iterator[JsonObject]:
    native_call_ids: set[str] = set()
    for turn in turns:
        # Function responses cannot share a content object with other parts.
        responses: list[JsonObject] = []
        other_parts: list[JsonObject] = []
        has_call = False
        for part in turn.parts:
            encoded_part = _encode_part(part, native_call_ids)
            (responses if isinstance(part, ToolResult) else other_parts).append(encoded_part)
            # The first call of a turn must have a signature.
            if isinstance(part, ToolCall) and not has_call:
                has_call = True
                encoded_part.setdefault(_SIGNATURE_KEY, PLACEHOLDER_SIGNATURE)
        if responses:
            yield {"role": "user", "parts": responses}
        if other_parts:
            yield {"role": "user" if turn.role == "user" else "model", "parts": other_parts}


def _encode_part(part: Part, native_call_ids: set[str]) -> JsonObject:
    """Only call ids that Gemini assigned are sent. They are collected in `native_call_ids`."""
    match part:
        case ToolCall():
            call: JsonObject = {"name": part.name, "args": part.arguments}
            if part.native and "id" in part.native:
                native_call_ids.add(part.id)
                call["id"] = part.id
            if signature := part.native and part.native.get(_SIGNATURE_KEY):
                return {"functionCall": call, _SIGNATURE_KEY: signature}
            return {"functionCall": call}
        case ToolResult():
            key = "error" if part.is_error else "output"
            response: JsonObject = {"name": part.name, "response": {key: part.text}}
            if part.call_id in native_call_ids:
                response["id"] = part.call_id
            if part.images:
                response["parts"] = [_encode_part(image, native_call_ids) for image in part.images]
            return {"functionResponse": response}
        case TextPart():
            return {"text": part.text} | (part.native or {})
        case ReasoningPart():
            return {"text": part.text, "thought": True} | (part.native or {})
        case ImagePart() | FilePart():
            return {"inlineData": {"mimeType": part.media_type, "data": encode_base64(part)}}
        case OpaquePart():
            return dict(part.native)
    assert_never(part)


def _get_search_queries(part: JsonObject) -> list[str]:
    """Return the queries of a Google Search `toolCall` part, and none for any other part."""
    call = parse_object(part.get("toolCall"))
    if call.get("toolType") != "GOOGLE_SEARCH_WEB":
        return []
    return list(map(parse_string, parse_object(call.get("args")).get("queries") or ()))


@dataclass
class _PendingText:
    """Consecutive chunks of text or of reasoning. A signature starts a new instance."""

    is_thought: bool
    native: JsonObject | None
    chunks: list[str] = field(default_factory=list)

    def build_part(self) -> Part:
        text = "".join(self.chunks)
        if self.is_thought:
            return ReasoningPart(text, self.native)
        return TextPart(text, native=self.native)


class GeminiDecoder(StreamDecoder):
    """Assembles a reply from the first candidate of one response and of its continuations."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[Part | _PendingText] = []
        self._stop_reason: StopReason | None = None
        self._sources: list[JsonObject] = []
        self._queries: dict[str, None] = {}
        """An ordered set of this reply's search queries."""
        self._replayed_queries: set[str] = set()
        self._continuation_token = ""
        self._previous_usage = Usage()
        """The total of the responses that the current one continues."""
        self._image_tokens = self._previous_image_tokens = 0

    def read_request(self, body: JsonObject) -> None:
        """Record the searches of earlier replies, so that none is counted twice.

        A search beside a function call has a `toolCall` part in its own reply, but appears in
        `groundingMetadata` only in a later reply.
        """
        parts = (part for content in body["contents"] for part in content["parts"])
        self._replayed_queries = {query for part in parts for query in _get_search_queries(part)}

    def _decode_event(self, event: JsonObject) -> Iterator[StreamEvent]:
        if metadata := event.get("usageMetadata"):
            yield from self._decode_usage(metadata)
        if parse_object(event.get("promptFeedback")).get("blockReason"):
            self._stop_reason = "refused"
            self.is_reply_complete = True
        if candidates := event.get("candidates"):
            candidate = candidates[0]
            for part in parse_object(candidate.get("content")).get("parts") or ():
                yield from self._decode_part(part)
            if grounding := candidate.get("groundingMetadata"):
                self._decode_grounding(grounding)
            self._decode_finish_reason(candidate)

    def _decode_usage(self, metadata: JsonObject) -> Iterator[StreamEvent]:
        usage = Usage(
            input=parse_count(metadata.get("promptTokenCount")),
            cached=parse_count(metadata.get("cachedContentTokenCount")),
            output=parse_count(metadata.get("candidatesTokenCount"))
            + parse_count(metadata.get("thoughtsTokenCount")),
        )
        if usage != Usage():
            yield from self._update_usage(self._previous_usage + usage)
        if details := metadata.get("candidatesTokensDetails"):
            self._image_tokens = self._previous_image_tokens + sum(
                parse_count(detail.get("tokenCount"))
                for detail in details
                if detail.get("modality") == "IMAGE"
            )

    def _decode_part(self, part: JsonObject) -> Iterator[StreamEvent]:
        native = omit_empty(**{_SIGNATURE_KEY: parse_string(part.get(_SIGNATURE_KEY))})
        blob = part.get("inlineData")
        if (call := part.get("functionCall")) is not None:
            native |= omit_empty(id=call.get("id"))
            name = parse_string(call["name"])
            self._parts.append(create_tool_call(call.get("id"), name, call.get("args"), native))
            yield ToolCallDelta(name)
        elif blob and parse_string(blob["mimeType"]).startswith("image/"):
            self._parts.append(parse_image(blob["data"], blob["mimeType"]))
        elif "text" not in part and part.keys() - {_SIGNATURE_KEY, "thought"}:
            self._parts.append(OpaquePart(part))
            self._queries |= dict.fromkeys(_get_search_queries(part))
        elif (text := parse_string(part.get("text"))) or native:
            is_thought = bool(part.get("thought"))
            pending = self._parts[-1] if self._parts else None
            # A signature must be sent back on the same part on which it was received.
            if native or not isinstance(pending, _PendingText) or pending.is_thought != is_thought:
                pending = _PendingText(is_thought, native or None)
                self._parts.append(pending)
            pending.chunks.append(text)
            if text:
                yield ReasoningDelta(text) if is_thought else TextDelta(text)

    def _decode_grounding(self, grounding: JsonObject) -> None:
        self._sources += [chunk.get("web") for chunk in grounding.get("groundingChunks") or ()]
        for query in map(parse_string, grounding.get("webSearchQueries") or ()):
            if query not in self._replayed_queries:
                self._queries[query] = None

    def _decode_finish_reason(self, candidate: JsonObject) -> None:
        reason = parse_string(candidate.get("finishReason"))
        if status := _STATUS_BY_ERROR_REASON.get(reason):
            message = candidate.get("finishMessage") or reason
            raise ApiStatusError({"error": {"code": status, "status": reason, "message": message}})
        if reason and reason != "FINISH_REASON_UNSPECIFIED":
            self._stop_reason = _STOP_REASONS.get(reason, "refused")
        # A token without a finish reason is a checkpoint, valid only until the next candidate.
        is_resumable = reason in ("", "CONTINUATION")
        token = candidate.get("continuationToken") if is_resumable else None
        self._continuation_token = parse_string(token)
        self.is_reply_complete = bool(self._stop_reason or self._continuation_token)

    def start_continuation(self) -> JsonObject | None:
        token, self._continuation_token = self._continuation_token, ""
        if not token:
            return None
        self._previous_usage = self._usage
        self._previous_image_tokens = self._image_tokens
        self._stop_reason = None
        self.is_reply_complete = False
        return {"continuationToken": token}

    def finish_reply(self) -> list[StreamEvent]:
        parts = [
            part.build_part() if isinstance(part, _PendingText) else part for part in self._parts
        ]
        # The sources apply to the whole reply, so they are attached to its last text.
        for index, part in reversed(list(enumerate(parts))):
            if isinstance(part, TextPart) and part.text:
                parts[index] = replace(part, citations=parse_citations(self._sources))
                break
        queries = [query for query in self._queries if query.strip()]
        search_parts = [OpaquePart({}, format_search_label(query)) for query in queries]
        # After a search or a continuation, the input tokens exceed the size of the prompt.
        is_input_summed = queries or self._previous_usage.input
        response = ModelResponse(
            assign_unique_call_ids([*search_parts, *parts]),
            self._stop_reason or "length",
            self._usage,
            prompt_tokens=None if is_input_summed else self._usage.input or None,
            search_count=len(queries),
            image_tokens=self._image_tokens,
        )
        return [response]


WIRE_FORMAT = WireFormat(
    get_path=get_path,
    encode_request=encode_request,
    create_decoder=GeminiDecoder,
    key_header="x-goog-api-key",
)
