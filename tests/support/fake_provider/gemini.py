"""The server side of Gemini's generateContent API."""

import base64
import json
from typing import Any

from tests.support.fake_provider import sdk_types
from tests.support.fake_provider.common import (
    ProviderConfig,
    ResponseStream,
    StreamMarker,
    count_output_tokens,
    create_signature,
    encode_event,
    generate_id,
)
from tests.support.fake_provider.received_request import (
    PromptItem,
    ReceivedRequest,
    RequestRejectedError,
)
from tests.support.fake_provider.scripted_responses import FakeReply, split_into_chunks

INVALID_KEY_ERROR = {
    "message": "API key not valid. Please pass a valid API key.",
    "status": 400,
    "code": "API_KEY_INVALID",
}

_TOOL_NAME_PATTERN = r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}"
_PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"
_NON_THINKING_MODELS = ("gemini-2.5-flash-image",)
_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
_STOP_REASONS = {"end": "STOP", "pause": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}


def build_error_body(status: int, message: str, code: str | None) -> Any:
    error = {"code": status, "message": message, "status": _STATUS_NAMES.get(status, "INTERNAL")}
    if code:
        error["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": code}]
    return {"error": error}


STREAM_ERROR = encode_event(build_error_body(503, "The model is overloaded.", None), "\r\n")


def create_overflow_error(tokens: int, window_tokens: int) -> RequestRejectedError:
    return RequestRejectedError(
        f"The input token count ({tokens}) exceeds the maximum number of tokens allowed "
        f"({window_tokens}).",
        is_client_bug=False,
    )


def build_model_list(config: ProviderConfig) -> Any:
    rows = []
    for model in config.models:
        row = {
            "name": f"models/{model}",
            "displayName": model.replace("-", " ").title(),
            "outputTokenLimit": 65_536,
            "supportedGenerationMethods": ["generateContent", "countTokens"],
        }
        if model not in _NON_THINKING_MODELS:
            row["thinking"] = True
        if config.reports_window:
            row["inputTokenLimit"] = config.get_window_tokens(model)
        rows.append(row)
    return {"models": rows}


def parse_request(received: ReceivedRequest, config: ProviderConfig) -> None:
    body = received.body
    sdk_types.validate_body("gemini", body)
    generation_config = body.get("generationConfig", {})
    if received.model in _NON_THINKING_MODELS and "thinkingConfig" in generation_config:
        raise RequestRejectedError("Thinking is not enabled for this model.")
    system = body.get("systemInstruction", {"parts": []})
    received.system = "".join(part["text"] for part in system["parts"])
    for tool in body.get("tools", []):
        for function in tool.get("functionDeclarations", []):
            schema = function.get("parametersJsonSchema")
            if schema is not None and ("parameters" in function or schema.get("type") != "object"):
                raise RequestRejectedError(
                    "parametersJsonSchema must be an object, and excludes parameters."
                )
            received.add_tool(
                function["name"], json.dumps(function, ensure_ascii=False), _TOOL_NAME_PATTERN
            )
    if not body.get("contents"):
        raise RequestRejectedError("contents is not specified.")
    calls: list[PromptItem] = []
    for content in body["contents"]:
        if content.get("role") not in ("user", "model") or not content.get("parts"):
            raise RequestRejectedError("Each content needs a role, user or model, and parts.")
        response_count = sum("functionResponse" in part for part in content["parts"])
        if response_count != len(calls):
            raise RequestRejectedError(
                "Please ensure that the number of function response parts is equal to the "
                "number of function call parts of the function call turn."
            )
        for part in content["parts"]:
            received.items += _parse_items(part, content["role"], calls, len(received.items))
    received.check_call_pairing()
    _check_signatures(body["contents"], received.model)


def _parse_items(
    part: Any, role: str, pending_calls: list[PromptItem], item_index: int
) -> list[PromptItem]:
    if call := part.get("functionCall"):
        arguments = json.dumps(call.get("args", {}), ensure_ascii=False)
        pending_calls.append(
            PromptItem("call", arguments, call.get("id", f"#{item_index}"), call["name"])
        )
        return pending_calls[-1:]
    if response := part.get("functionResponse"):
        # Without ids, results are paired with calls by their order.
        matching_call = next(
            (item for item in pending_calls if item.call_id == response.get("id")), pending_calls[0]
        )
        if matching_call.name != response["name"]:
            raise RequestRejectedError(
                f"The function response {response['name']!r} matches no function call."
            )
        pending_calls.remove(matching_call)
        values = response["response"].values()
        text = "".join(value if isinstance(value, str) else json.dumps(value) for value in values)
        media = [PromptItem("media") for _ in response.get("parts", [])]
        return [PromptItem("result", text, matching_call.call_id), *media]
    if "inlineData" in part:
        return [PromptItem("media")]
    if part.keys() & {"toolCall", "toolResponse"}:
        return [PromptItem("assistant", json.dumps(part))]
    if "text" not in part:
        raise RequestRejectedError("A part must have one initialized field in its oneof 'data'.")
    kind = "user" if role == "user" else "assistant"
    if part.get("thought"):
        kind = "reasoning"
    return [PromptItem(kind, part["text"])] if part["text"] else []


def _check_signatures(contents: list[Any], model: str) -> None:
    """Require that signatures are from `model`, and that the current turn's calls are signed."""
    valid_signatures = (
        create_signature(model),
        _PLACEHOLDER_SIGNATURE,
        base64.b64encode(_PLACEHOLDER_SIGNATURE.encode()).decode(),
    )
    has_unsigned_call = False
    for content in contents:
        parts = content["parts"]
        signatures = [part["thoughtSignature"] for part in parts if "thoughtSignature" in part]
        if any(signature not in valid_signatures for signature in signatures):
            raise RequestRejectedError("Corrupted thought signature.", is_client_bug=False)
        if content["role"] == "user" and not any("functionResponse" in part for part in parts):
            has_unsigned_call = False
        calls = [part for part in parts if "functionCall" in part]
        has_unsigned_call |= bool(calls) and "thoughtSignature" not in calls[0]
    if has_unsigned_call:
        raise RequestRejectedError(
            "Function call is missing a thought_signature in functionCall parts."
        )


def stream_reply(
    received: ReceivedRequest, reply: FakeReply, config: ProviderConfig
) -> ResponseStream:
    output_tokens, reasoning_tokens = count_output_tokens(reply)
    usage = {"promptTokenCount": received.tokens, "cachedContentTokenCount": received.cached_tokens}

    def encode_part(part: Any, **candidate: Any) -> bytes:
        candidate |= {"content": {"role": "model", "parts": [part]}, "index": 0}
        data = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": received.model}
        return encode_event(data, "\r\n")

    signature = {"thoughtSignature": create_signature(received.model)}
    # Gemini sends calls as objects, so a call with invalid arguments is omitted.
    calls = [call for call in reply.calls if isinstance(call.arguments, dict)]
    parts = [{"text": chunk, "thought": True} for chunk in split_into_chunks(reply.reasoning)]
    tool_config = received.body.get("toolConfig", {})
    if reply.search_queries and tool_config.get("includeServerSideToolInvocations"):
        search = {"toolType": "GOOGLE_SEARCH_WEB", "id": generate_id("")}
        parts.append(
            {"toolCall": search | {"args": {"queries": list(reply.search_queries)}}} | signature
        )
        parts.append({"toolResponse": search | {"response": {}}} | signature)
    parts += [{"text": chunk} for chunk in split_into_chunks(reply.text)]
    parts += [
        {"functionCall": {"name": call.name, "args": call.arguments}} | ({} if index else signature)
        for index, call in enumerate(calls)
    ]
    for part in parts:
        yield encode_part(part)
        yield StreamMarker.CHUNK_SENT
    yield StreamMarker.CONTENT_SENT
    usage |= {
        "candidatesTokenCount": output_tokens - reasoning_tokens,
        "thoughtsTokenCount": reasoning_tokens,
        "totalTokenCount": received.tokens + output_tokens,
    }
    is_malformed = reply.stop == "end" and len(calls) < len(reply.calls)
    last_part = {"text": ""} | (signature if reply.reasoning and not calls else {})
    reason = "MALFORMED_FUNCTION_CALL" if is_malformed else _STOP_REASONS[reply.stop]
    # Only a turn's last reply has grounding metadata: all its queries, plus an empty one.
    queries = (
        [] if calls else [*_get_turn_queries(received.body["contents"]), *reply.search_queries]
    )
    grounding = {"groundingMetadata": {"webSearchQueries": ["", *queries]}} if queries else {}
    yield encode_part(last_part, finishReason=reason, **grounding)


def _get_turn_queries(contents: list[Any]) -> list[str]:
    """Return the search queries since the user's last message."""
    queries: list[str] = []
    for content in contents:
        for part in content["parts"]:
            if content["role"] == "user" and "text" in part:
                queries = []
            elif "toolCall" in part:
                queries += part["toolCall"]["args"]["queries"]
    return queries
