"""The server side of Anthropic's Messages API."""

import json
import re
from dataclasses import replace
from typing import Any

from tests.support.fake_provider import sdk_types
from tests.support.fake_provider.common import (
    TOOL_NAME_PATTERN,
    ProviderConfig,
    ResponseStream,
    StreamMarker,
    compute_digest,
    count_output_tokens,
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

CLEARING_BETA = "context-management-2025-06-27"
BINDING_BETA = "thinking-binding-controls-2026-08-01"
PLACEHOLDER = "[Tool result cleared]"
INVALID_KEY_ERROR = {"message": "invalid x-api-key", "status": 401}
STREAM_ERROR = encode_named_event(
    "error", error={"type": "overloaded_error", "message": "Overloaded"}
)

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_STOP_REASONS = {
    "end": "end_turn",
    "length": "max_tokens",
    "refusal": "refusal",
    "pause": "pause_turn",
    "schema_failure": "schema_enforcement_failed",
}


def build_error_body(status: int, message: str, code: str | None) -> Any:
    error_type = _ERROR_TYPES.get(status, "api_error")
    details = {"details": {"error_code": code}} if code else {}
    return {"type": "error", "error": {"type": error_type, "message": message, **details}}


def create_overflow_error(tokens: int, window_tokens: int) -> RequestRejectedError:
    return RequestRejectedError(
        f"prompt is too long: {tokens} tokens > {window_tokens} maximum", is_client_bug=False
    )


def check_workspace_id(received: ReceivedRequest, expected_id: str) -> None:
    workspace_id = received.headers.get("anthropic-workspace-id")
    if workspace_id is None:
        message = "This API key is not scoped to a workspace: send anthropic-workspace-id."
        raise RequestRejectedError(message, is_client_bug=False)
    if not workspace_id.startswith("wrkspc_"):
        raise RequestRejectedError(
            "anthropic-workspace-id header must be a valid workspace ID.", is_client_bug=False
        )
    if workspace_id != expected_id:
        raise RequestRejectedError(
            f"Workspace `{workspace_id}` not found.", status=404, is_client_bug=False
        )


def build_model_list(config: ProviderConfig) -> Any:
    supported = {"supported": True}
    clearing = {"supported": config.server_clearing != "absent"}
    capabilities = {
        "context_management": clearing
        | {"clear_tool_uses_20250919": clearing, "clear_thinking_20251015": clearing},
        "effort": supported | dict.fromkeys(("low", "medium", "high", "max"), supported),
        "thinking": supported | {"types": {"adaptive": supported, "enabled": {"supported": False}}},
        **dict.fromkeys(("image_input", "pdf_input", "structured_outputs"), supported),
    }
    models = [
        {
            "type": "model",
            "id": model,
            "display_name": model.replace("-", " ").title(),
            "created_at": "2026-01-01T00:00:00Z",
            "max_input_tokens": config.get_window_tokens(model) if config.reports_window else None,
            "max_tokens": 64_000,
            "capabilities": capabilities,
        }
        for model in config.models
    ]
    return {"data": models, "has_more": False}


def parse_request(received: ReceivedRequest, config: ProviderConfig) -> None:
    body = received.body
    _check_top_level_fields(received)
    sdk_types.validate_body(
        "anthropic", {key: value for key, value in body.items() if key != "temperature"}
    )
    received.system = _join_text(body.get("system", []))
    for tool in body.get("tools", []):
        schema = tool.get("input_schema", {"type": "object"})
        if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf"}:
            raise RequestRejectedError(
                "input_schema needs type object, and no oneOf, allOf or anyOf on top"
            )
        received.add_tool(
            tool["name"],
            json.dumps(_remove_cache_control(tool), ensure_ascii=False),
            TOOL_NAME_PATTERN,
        )
    for index, message in enumerate(body["messages"]):
        if not message["content"]:
            raise RequestRejectedError(
                f"messages.{index}: all messages must have non-empty content"
            )
        for block in _parse_blocks(message["content"]):
            received.items += _parse_items(block, message["role"])
    received.check_call_pairing()
    last_message = body["messages"][-1]
    last_text = _join_text(_parse_blocks(last_message["content"])[-1:])
    if last_message["role"] == "assistant" and last_text not in config.paused_texts:
        raise RequestRejectedError("This model does not support assistant message prefill.")
    _check_thinking(received, config)
    if "context_management" in body:
        _apply_context_management(received, config)


def _check_top_level_fields(received: ReceivedRequest) -> None:
    body = received.body
    version = received.headers.get("anthropic-version")
    if version not in ("2023-06-01", "2026-10-21"):
        raise RequestRejectedError(f"anthropic-version: {version!r} is not a valid version")
    if version == "2026-10-21" and "temperature" in body:
        raise RequestRejectedError("temperature: Extra inputs are not permitted")
    for key, beta in (("context_management", CLEARING_BETA), ("betas", None)):
        if key in body and beta not in _get_betas(received):
            raise RequestRejectedError(f"{key}: Extra inputs are not permitted")
    thinking = body.get("thinking", {})
    if "block_binding" in thinking and BINDING_BETA not in _get_betas(received):
        raise RequestRejectedError("thinking.block_binding: Extra inputs are not permitted")
    if "budget_tokens" in thinking and not 1024 <= thinking["budget_tokens"] < body["max_tokens"]:
        raise RequestRejectedError(
            "`thinking.budget_tokens` must be from 1024 up to below `max_tokens`"
        )
    if not body.get("messages"):
        raise RequestRejectedError("messages: at least one message is required")


def _get_betas(received: ReceivedRequest) -> list[str]:
    return [beta.strip() for beta in received.headers.get("anthropic-beta", "").split(",")]


def _parse_blocks(content: Any) -> list[Any]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _join_text(content: Any) -> str:
    return "".join(block.get("text", "") for block in _parse_blocks(content))


def _remove_cache_control(block: Any) -> Any:
    return {key: value for key, value in block.items() if key != "cache_control"}


def _parse_items(block: Any, role: str) -> list[PromptItem]:
    block_type = block["type"]
    required_roles = {"tool_use": "assistant", "thinking": "assistant", "tool_result": "user"}
    if required_roles.get(block_type, role) != role:
        raise RequestRejectedError(
            f"`{block_type}` blocks can only be in `{required_roles[block_type]}` messages"
        )
    match block_type:
        case "text":
            if not block["text"].strip():
                raise RequestRejectedError("text content blocks must contain non-whitespace text")
            return [PromptItem("assistant" if role == "assistant" else "user", block["text"])]
        case "thinking":
            return [PromptItem("reasoning", block["thinking"])]
        case "tool_use":
            if not re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]):
                raise RequestRejectedError(
                    "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
                )
            arguments = json.dumps(block["input"], ensure_ascii=False)
            return [PromptItem("call", arguments, block["id"], block["name"])]
        case "tool_result":
            content = _parse_blocks(block.get("content", []))
            media = [PromptItem("media") for child in content if child["type"] != "text"]
            if media and block.get("is_error"):
                raise RequestRejectedError("all content must be type `text` if `is_error` is true")
            return [PromptItem("result", _join_text(content), block["tool_use_id"]), *media]
        case "image" | "document":
            return [PromptItem("media")]
    return [PromptItem("assistant", json.dumps(block))]


def _compute_bindings(received: ReceivedRequest) -> tuple[list[tuple[Any, str, str]], str, str]:
    """Return each thinking block with the digests of its prefix and of the previous thinking.

    The same two digests for the next reply follow. A prefix excludes thinking blocks, which may be
    removed from the start or the end of the history, but not from the middle.
    """
    prefix = compute_digest(received.system, sorted(received.tools.values()))
    previous_thinking = "none"
    bindings = []
    for message in received.body["messages"]:
        for block in _parse_blocks(message["content"]):
            if block["type"] == "thinking":
                bindings.append((block, prefix, previous_thinking))
                previous_thinking = compute_digest(block["signature"])
            else:
                prefix = compute_digest(prefix, message["role"], _remove_cache_control(block))
    return bindings, prefix, previous_thinking


def _check_thinking(received: ReceivedRequest, config: ProviderConfig) -> None:
    binding = received.body.get("thinking", {}).get("block_binding") or {}
    checks_binding = (
        config.binds_thinking and binding.get("prefix_mismatch_behavior") != "drop_block"
    )
    error_message = "Invalid `signature` in `thinking` block."
    for block, prefix, previous_thinking in _compute_bindings(received)[0]:
        signature_parts = block["signature"].split("/")
        if len(signature_parts) != 3 or signature_parts[0] != compute_digest(block["thinking"]):
            raise RequestRejectedError(error_message, is_client_bug=False)
        _, signed_prefix, signed_previous = signature_parts
        is_bound = signed_prefix == prefix and previous_thinking in ("none", signed_previous)
        if checks_binding and not is_bound:
            raise RequestRejectedError(
                f"{error_message} The block is bound to a different conversation.",
                is_client_bug=False,
            )


def _apply_context_management(received: ReceivedRequest, config: ProviderConfig) -> None:
    has_schema = "format" in received.body.get("output_config", {})
    if config.server_clearing in ("refuses", "absent") or (
        config.server_clearing == "refuses-with-schema" and has_schema
    ):
        raise RequestRejectedError(
            "This request is not supported on this model.", is_client_bug=False
        )
    for index, edit in enumerate(received.body["context_management"].get("edits", [])):
        if edit["type"] == "clear_thinking_20251015" and index:
            raise RequestRejectedError("clear_thinking_20251015 must be the first of the edits")
        if config.server_clearing == "ignores":
            continue
        if edit["type"] == "clear_thinking_20251015":
            _clear_thinking(received, edit)
        elif edit["type"] == "clear_tool_uses_20250919":
            _clear_results(received, edit, config.token_scale)


def _clear_thinking(received: ReceivedRequest, edit: Any) -> None:
    keep = edit.get("keep", {"value": 1})
    if isinstance(keep, dict) and "value" in keep:
        reasoning_indices = [
            index for index, item in enumerate(received.items) if item.kind == "reasoning"
        ]
        cleared_indices = set(reasoning_indices[: -keep["value"]])
        received.items = [
            item for index, item in enumerate(received.items) if index not in cleared_indices
        ]


def _clear_results(received: ReceivedRequest, edit: Any, scale: float) -> None:
    def count_prompt_tokens(items: list[PromptItem]) -> int:
        return round(scale * sum(item.tokens for item in [received.preamble, *items]))

    calls = [item for item in received.items if item.kind == "call"]
    trigger = edit.get("trigger", {"type": "input_tokens", "value": 100_000})
    keep = edit.get("keep", {"value": 3})["value"]
    if trigger["value"] < 1 or keep < 0:
        raise RequestRejectedError(
            "context_management.edits: trigger must be at least 1, and keep at least 0"
        )
    prompt_tokens = count_prompt_tokens(received.items)
    trigger_count = len(calls) if trigger["type"] == "tool_uses" else prompt_tokens
    if trigger_count <= trigger["value"]:
        return
    excluded = edit.get("exclude_tools") or []
    # The documentation implies that server tool uses count towards `keep`, excluded or not.
    blocks = (
        block
        for message in received.body["messages"]
        for block in _parse_blocks(message["content"])
    )
    uses = [block for block in blocks if block["type"] in ("tool_use", "server_tool_use")]
    cleared_ids = {
        use["id"] for use in uses[: max(0, len(uses) - keep)] if use["name"] not in excluded
    }
    placeholders = {"result": PLACEHOLDER}
    if cleared_inputs := edit.get("clear_tool_inputs"):
        placeholders["call"] = "{}"
    retained_call_ids = {
        use["id"]
        for use in uses
        if isinstance(cleared_inputs, list) and use["name"] not in cleared_inputs
    }
    remaining_items, is_in_cleared_result = [], False
    for item in received.items:
        if item.kind == "media" and is_in_cleared_result:
            continue
        is_in_cleared_result = item.kind == "result" and item.call_id in cleared_ids
        is_cleared = item.call_id in cleared_ids and item.kind in placeholders
        is_cleared &= not (item.kind == "call" and item.call_id in retained_call_ids)
        remaining_items.append(replace(item, text=placeholders[item.kind]) if is_cleared else item)
    freed_tokens = prompt_tokens - count_prompt_tokens(remaining_items)
    if cleared_ids and freed_tokens >= (edit.get("clear_at_least") or {"value": 0})["value"]:
        received.items = remaining_items
        received.cleared_result_count = len(cleared_ids)
        received.cleared_tokens = freed_tokens


def stream_reply(
    received: ReceivedRequest, reply: FakeReply, config: ProviderConfig
) -> ResponseStream:
    is_caching = '"cache_control"' in json.dumps(received.body)
    read_tokens = received.cached_tokens if is_caching else 0
    usage = {
        "input_tokens": 0 if is_caching else received.tokens,
        "cache_read_input_tokens": read_tokens,
        "cache_creation_input_tokens": received.tokens - read_tokens if is_caching else 0,
        "output_tokens": 1,
    }
    message = {
        "id": generate_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": received.model,
    }
    yield encode_named_event("message_start", message=message | {"content": [], "usage": usage})
    yield encode_named_event("ping")
    blocks = _build_reply_blocks(received, reply)
    for index, (start, deltas) in enumerate(blocks):
        yield encode_named_event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield encode_named_event("content_block_delta", index=index, delta=delta)
            if delta["type"] != "signature_delta":
                yield StreamMarker.CHUNK_SENT
        if not (reply.stop == "length" and reply.calls and index == len(blocks) - 1):
            yield encode_named_event("content_block_stop", index=index)
    if reply.stop == "pause":
        config.paused_texts.add(join_chunks(reply.text))
    yield StreamMarker.CONTENT_SENT
    stop = "tool_use" if reply.calls and reply.stop == "end" else _STOP_REASONS[reply.stop]
    report = {}
    if "context_management" in received.body and config.server_clearing != "ignores":
        applied_edit = {
            "type": "clear_tool_uses_20250919",
            "cleared_tool_uses": received.cleared_result_count,
            "cleared_input_tokens": received.cleared_tokens,
        }
        applied_edits = [applied_edit] if received.cleared_result_count else []
        report = {"context_management": {"applied_edits": applied_edits}}
    yield encode_named_event(
        "message_delta",
        delta={"stop_reason": stop, "stop_sequence": None},
        usage=usage | {"output_tokens": count_output_tokens(reply)[0]},
        **report,
    )
    yield encode_named_event("message_stop")


def _build_reply_blocks(received: ReceivedRequest, reply: FakeReply) -> list[tuple[Any, list[Any]]]:
    blocks = []
    if reply.reasoning:
        _, prefix, previous_thinking = _compute_bindings(received)
        signature = f"{compute_digest(join_chunks(reply.reasoning))}/{prefix}/{previous_thinking}"
        deltas = [
            {"type": "thinking_delta", "thinking": chunk}
            for chunk in split_into_chunks(reply.reasoning)
        ]
        deltas.append({"type": "signature_delta", "signature": signature})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    for query in reply.search_queries:
        call_id = generate_id("srvtoolu_")
        start = {"type": "server_tool_use", "id": call_id, "name": "web_search", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"query": query})}
        result = {"type": "web_search_tool_result", "tool_use_id": call_id, "content": []}
        blocks += [(start, [delta]), (result, [])]
    if reply.text:
        deltas = [{"type": "text_delta", "text": chunk} for chunk in split_into_chunks(reply.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call in reply.calls:
        start = {"type": "tool_use", "id": generate_id("toolu_"), "name": call.name, "input": {}}
        deltas = [
            {"type": "input_json_delta", "partial_json": chunk}
            for chunk in split_into_chunks(call.arguments_json)
        ]
        blocks.append((start, deltas))
    return blocks
