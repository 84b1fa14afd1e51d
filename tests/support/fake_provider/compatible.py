"""The server side of the Chat Completions API, as OpenAI-compatible servers implement it."""

import json
from typing import Any

from tests.support.fake_provider import compatible_services, openai, sdk_types
from tests.support.fake_provider.common import (
    TOOL_NAME_PATTERN,
    ProviderConfig,
    ResponseStream,
    StreamMarker,
    count_output_tokens,
    encode_event,
    generate_id,
)
from tests.support.fake_provider.received_request import (
    PromptItem,
    ReceivedRequest,
    RequestRejectedError,
)
from tests.support.fake_provider.scripted_responses import FakeReply, split_into_chunks

INVALID_KEY_ERROR = openai.INVALID_KEY_ERROR
STREAM_ERROR = encode_event({"error": {"code": 503, "message": "The server is overloaded."}})
build_error_body = openai.build_error_body

_EXTENSION_FIELDS = {"reasoning", "reasoning_content", "reasoning_details", "extra_content"}
_STOP_REASONS = {"end": "stop", "pause": "stop", "length": "length", "refusal": "content_filter"}


def create_overflow_error(tokens: int, window_tokens: int) -> RequestRejectedError:
    return RequestRejectedError(
        f"This model's maximum context length is {window_tokens} tokens. "
        f"However, you requested {tokens} tokens.",
        is_client_bug=False,
    )


def build_model_list(config: ProviderConfig) -> Any:
    model_list = openai.build_model_list(config)
    if config.reports_window:
        for model in model_list["data"]:
            model["max_model_len"] = config.get_window_tokens(model["id"])
    return model_list


def parse_request(received: ReceivedRequest, config: ProviderConfig) -> None:
    compatible_services.check_request(received.body, config)
    body = compatible_services.remove_extensions(received.body, config)
    messages = [_remove_extension_fields(message) for message in body.get("messages", [])]
    top_level_fields = _remove_extension_fields(body)
    top_level_fields.pop("cache_control", None)
    sdk_types.validate_body("compatible", top_level_fields | {"messages": messages})
    if not messages or body.get("tools") == []:
        raise RequestRejectedError("Neither 'messages' nor 'tools' may be an empty array.")
    if "tool_choice" in body and "tools" not in body:
        raise RequestRejectedError("'tool_choice' is only allowed when 'tools' are specified.")
    for tool in body.get("tools", []):
        openai.check_schema(tool["function"].get("parameters", {"type": "object"}))
        received.add_tool(
            tool["function"]["name"], json.dumps(tool, ensure_ascii=False), TOOL_NAME_PATTERN
        )
    for message in body["messages"]:
        if message["role"] in ("system", "developer"):
            received.system += _join_text(message["content"])
        else:
            received.items += _parse_items(message)
    received.check_call_pairing()


def _remove_extension_fields(value: Any) -> Any:
    """Return `value` without the fields that some servers add to OpenAI's API."""
    return {
        key: [_remove_extension_fields(call) for call in child] if key == "tool_calls" else child
        for key, child in value.items()
        if key not in _EXTENSION_FIELDS
    }


def _join_text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def _parse_items(message: Any) -> list[PromptItem]:
    content, calls = message.get("content"), message.get("tool_calls")
    if calls == [] or (content is None and not calls):
        raise RequestRejectedError(
            "An assistant message needs content, or tool_calls that are not empty."
        )
    text = _join_text(content or "")
    if message["role"] == "tool":
        return [PromptItem("result", text, message["tool_call_id"])]
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    items = [PromptItem("reasoning", reasoning)] if reasoning else []
    items += [PromptItem(message["role"], text)] if text or not calls else []
    if isinstance(content, list):
        items += [PromptItem("media") for part in content if part["type"] != "text"]
    for call in calls or []:
        if len(call["id"]) > 40:
            raise RequestRejectedError(
                "Invalid 'tool_calls.id': expected a string with maximum length 40."
            )
        function = call["function"]
        items.append(PromptItem("call", function["arguments"], call["id"], function["name"]))
    return items


def stream_reply(
    received: ReceivedRequest, reply: FakeReply, config: ProviderConfig
) -> ResponseStream:
    common_fields = {
        "id": generate_id("chatcmpl-"),
        "object": "chat.completion.chunk",
        "created": 0,
        "model": received.model,
    }

    def encode_delta(finish_reason: str | None = None, **delta: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return encode_event(common_fields | {"choices": [choice]})

    yield encode_delta(role="assistant", content="")
    for key, text in (("reasoning_content", reply.reasoning), ("content", reply.text)):
        for chunk in split_into_chunks(text):
            yield encode_delta(**{key: chunk})
            yield StreamMarker.CHUNK_SENT
    for index, call in enumerate(reply.calls):
        start = {"index": index, "id": generate_id("call_"), "type": "function"}
        yield encode_delta(tool_calls=[start | {"function": {"name": call.name, "arguments": ""}}])
        for chunk in split_into_chunks(call.arguments_json):
            yield encode_delta(tool_calls=[{"index": index, "function": {"arguments": chunk}}])
            yield StreamMarker.CHUNK_SENT
    yield StreamMarker.CONTENT_SENT
    yield encode_delta(
        "tool_calls" if reply.calls and reply.stop == "end" else _STOP_REASONS[reply.stop]
    )
    if (received.body.get("stream_options") or {}).get("include_usage"):
        output_tokens, reasoning_tokens = count_output_tokens(reply)
        usage = {
            "prompt_tokens": received.tokens,
            "prompt_tokens_details": {"cached_tokens": received.cached_tokens},
            "completion_tokens": output_tokens,
            "completion_tokens_details": {"reasoning_tokens": reasoning_tokens},
            "total_tokens": received.tokens + output_tokens,
        }
        yield encode_event(common_fields | {"choices": [], "usage": usage})
    yield b"data: [DONE]\n\n"
