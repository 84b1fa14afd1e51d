"""The server side of OpenAI's Responses API."""

import itertools
import json
from typing import Any

from tests.support.fake_provider import sdk_types
from tests.support.fake_provider.common import (
    TOOL_NAME_PATTERN,
    ProviderConfig,
    ResponseStream,
    StreamMarker,
    count_output_tokens,
    create_signature,
    encode_named_event,
    generate_id,
    join_chunks,
)
from tests.support.fake_provider.received_request import (
    PromptItem,
    ReceivedRequest,
    RequestRejectedError,
)
from tests.support.fake_provider.scripted_responses import FakeReply, split_into_chunks

INVALID_KEY_ERROR = {
    "message": "Incorrect API key provided.",
    "status": 401,
    "code": "invalid_api_key",
}
STREAM_ERROR = encode_named_event(
    "error",
    error={"type": "server_error", "code": "server_error", "message": "The server is overloaded."},
)


def build_error_body(status: int, message: str, code: str | None) -> Any:
    error_type = "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": error_type, "param": None, "code": code}}


def create_overflow_error(tokens: int, window_tokens: int) -> RequestRejectedError:
    message = "Your input exceeds the context window of this model."
    return RequestRejectedError(message, code="context_length_exceeded", is_client_bug=False)


def build_model_list(config: ProviderConfig) -> Any:
    common_fields = {"object": "model", "created": 1767225600, "owned_by": "system"}
    return {"object": "list", "data": [{"id": model, **common_fields} for model in config.models]}


def check_schema(schema: Any) -> None:
    if schema.get("type") != "object":
        raise RequestRejectedError("Invalid schema for function: it must be of 'type: \"object\"'.")
    if _has_array_without_items(schema):
        raise RequestRejectedError("Invalid schema for function: array schema missing items.")


def _has_array_without_items(node: Any) -> bool:
    if isinstance(node, dict):
        lacks_items = node.get("type") == "array" and "items" not in node
        return lacks_items or _has_array_without_items(list(node.values()))
    return isinstance(node, list) and any(map(_has_array_without_items, node))


def parse_request(received: ReceivedRequest, config: ProviderConfig) -> None:
    body = received.body
    sdk_types.validate_body("openai", body)
    if body.get("store") is not False:
        raise RequestRejectedError("OpenAI would keep this request for 30 days: send store: false.")
    if body.get("max_output_tokens", 16) < 16:
        raise RequestRejectedError("Invalid 'max_output_tokens': expected a value >= 16.")
    received.system = body.get("instructions") or ""
    for tool in body.get("tools", []):
        if tool["type"] == "function":
            check_schema(tool["parameters"])
            received.add_tool(tool["name"], json.dumps(tool, ensure_ascii=False), TOOL_NAME_PATTERN)
    if not (inputs := body.get("input")):
        raise RequestRejectedError("Missing required parameter: 'input'.")
    inputs = [{"role": "user", "content": inputs}] if isinstance(inputs, str) else inputs
    for item, next_item in itertools.zip_longest(inputs, inputs[1:]):
        if item.get("type") == "reasoning":
            _check_reasoning(item, next_item, received.model)
        if item.get("role") in ("system", "developer"):
            received.system += _parse_content(item["content"])[0]
        else:
            received.items += _parse_items(item)
    received.check_call_pairing()


def _check_reasoning(item: Any, next_item: Any, model: str) -> None:
    if item.get("encrypted_content") != create_signature(model, item["id"]):
        raise RequestRejectedError(
            f"The encrypted content for item {item['id']} could not be verified.",
            code="invalid_encrypted_content",
            is_client_bug=False,
        )
    if not next_item or next_item.get("role") == "user":
        raise RequestRejectedError(
            f"Item '{item['id']}' of type 'reasoning' was provided without its required "
            "following item."
        )


def _parse_content(content: Any) -> tuple[str, list[PromptItem]]:
    if isinstance(content, str):
        return content, []
    media = [
        PromptItem("media") for part in content if part["type"] in ("input_image", "input_file")
    ]
    return "".join(part.get("text", "") for part in content), media


def _parse_items(item: Any) -> list[PromptItem]:
    if len(item.get("call_id") or "") > 64:
        raise RequestRejectedError(
            "Invalid 'call_id': string too long. Expected a maximum length of 64."
        )
    match item.get("type", "message"):
        case "message":
            text, media = _parse_content(item.get("content", []))
            if "role" not in item:
                raise RequestRejectedError("Missing required parameter: 'role'.")
            return [PromptItem(item["role"], text), *media]
        case "reasoning":
            return [PromptItem("reasoning", _parse_content(item["summary"])[0])]
        case "function_call":
            return [PromptItem("call", item["arguments"], item["call_id"], item["name"])]
        case "function_call_output":
            text, media = _parse_content(item["output"])
            return [PromptItem("result", text, item.get("call_id", "")), *media]
    return [PromptItem("assistant", json.dumps(item))]


def stream_reply(
    received: ReceivedRequest, reply: FakeReply, config: ProviderConfig
) -> ResponseStream:
    sequence_numbers = itertools.count()

    def encode_response_event(event_type: str, **fields: Any) -> bytes:
        return encode_named_event(
            f"response.{event_type}", sequence_number=next(sequence_numbers), **fields
        )

    response = {
        "id": generate_id("resp_"),
        "object": "response",
        "created_at": 0,
        "model": received.model,
    }
    yield encode_response_event(
        "created", response=response | {"status": "in_progress", "output": []}
    )
    outputs = _build_outputs(received, reply)
    for index, (item, initial_fields, event_type, text) in enumerate(outputs):
        yield encode_response_event(
            "output_item.added", output_index=index, item=item | initial_fields
        )
        location = {"item_id": item["id"], "output_index": index}
        if item["type"] == "message":
            location["content_index"] = 0
            part = {
                key: "" if key == "text" else value for key, value in item["content"][0].items()
            }
            yield encode_response_event("content_part.added", part=part, **location)
        elif item["type"] == "reasoning":
            location["summary_index"] = 0
            part = {"type": "summary_text", "text": ""}
            yield encode_response_event("reasoning_summary_part.added", part=part, **location)
        for chunk in split_into_chunks(text):
            yield encode_response_event(f"{event_type}.delta", delta=chunk, **location)
            yield StreamMarker.CHUNK_SENT
        yield encode_response_event("output_item.done", output_index=index, item=item)
    yield StreamMarker.CONTENT_SENT
    output_tokens, reasoning_tokens = count_output_tokens(reply)
    status = "incomplete" if reply.stop == "length" else "completed"
    response |= {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if reply.stop == "length" else None,
        "output": [item for item, *_ in outputs],
        "usage": {
            "input_tokens": received.tokens,
            "input_tokens_details": {"cached_tokens": received.cached_tokens},
            "output_tokens": output_tokens,
            "output_tokens_details": {"reasoning_tokens": reasoning_tokens},
            "total_tokens": received.tokens + output_tokens,
        },
    }
    yield encode_response_event(status, response=response)


def _build_outputs(
    received: ReceivedRequest, reply: FakeReply
) -> list[tuple[Any, Any, str, str | list[str]]]:
    """Return each output item with its initial field values, its delta type and its text."""
    outputs = []
    status = "incomplete" if reply.stop == "length" else "completed"
    if reply.reasoning:
        item_id = generate_id("rs_")
        summary = [{"type": "summary_text", "text": join_chunks(reply.reasoning)}]
        item = {"type": "reasoning", "id": item_id, "summary": summary}
        item["encrypted_content"] = create_signature(received.model, item_id)
        initial_fields = {"summary": [], "encrypted_content": "unfinished"}
        outputs.append((item, initial_fields, "reasoning_summary_text", reply.reasoning))
    if reply.text:
        part = {"type": "output_text", "text": join_chunks(reply.text), "annotations": []}
        if reply.stop == "refusal":
            part = {"type": "refusal", "refusal": join_chunks(reply.text)}
        item = {"type": "message", "id": generate_id("msg_"), "role": "assistant", "status": status}
        item |= {"content": [part], "phase": "commentary" if reply.calls else "final_answer"}
        outputs.append((item, {"content": [], "status": "in_progress"}, part["type"], reply.text))
    for call in reply.calls:
        item = {"type": "function_call", "id": generate_id("fc_"), "call_id": generate_id("call_")}
        item |= {"name": call.name, "arguments": call.arguments_json, "status": status}
        initial_fields = {"arguments": "", "status": "in_progress"}
        outputs.append((item, initial_fields, "function_call_arguments", call.arguments_json))
    return outputs
