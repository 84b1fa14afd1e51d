"""Helpers that the request encoders share."""

import base64
import json
from collections.abc import Iterable
from typing import Any

from leanchat.core.parts import Attachment, JsonObject, Part, TextPart, ToolResult
from leanchat.core.request import ModelRequest
from leanchat.providers.formats.json_schema import adapt_tool_schema, create_shallow_schema

PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"
"""The signature that Gemini accepts on a call that another model made."""

_BUDGET_TOKENS_BY_EFFORT = {"none": 0, "low": 2048, "medium": 8192, "high": 24_576}

encode_compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def omit_empty(**fields: Any) -> JsonObject:
    """Return `fields` without None, empty strings and empty containers. 0 and False are kept."""
    return {name: value for name, value in fields.items() if value or value == 0}


def get_output_limit(request: ModelRequest) -> int:
    """Return the requested number of output tokens, capped at the model's maximum."""
    model = request.model
    requested_tokens = request.max_output_tokens or model.output_cap_tokens
    return min(requested_tokens, model.max_output_tokens or requested_tokens)


def get_effort(request: ModelRequest) -> str | None:
    """Return `request.effort` if the model supports it. It may date from an earlier model."""
    return request.effort if request.effort in request.model.efforts else None


def compute_reasoning_budget(request: ModelRequest, effort: str) -> int:
    """Return the budget in tokens, leaving at least a quarter of the output limit for text."""
    budget_tokens = _BUDGET_TOKENS_BY_EFFORT.get(effort, _BUDGET_TOKENS_BY_EFFORT["high"])
    return min(budget_tokens, get_output_limit(request) * 3 // 4)


def is_search_enabled(request: ModelRequest) -> bool:
    return request.web_search and request.model.web_search


def encode_tool_definitions(request: ModelRequest, schema_key: str) -> list[JsonObject]:
    """Return each tool's name and description, with its adapted schema under `schema_key`."""
    model = request.model
    definitions = []
    for tool in request.tools if model.tools else ():
        description = tool.description
        schema = adapt_tool_schema(tool.schema, model.api, is_local=model.local)
        if "shallow_tool_schemas" in model.quirks:
            description += f"\nJSON Schema of the arguments: {encode_compact_json(schema)}"
            schema = create_shallow_schema(schema)
        definition = omit_empty(name=tool.name, description=description)
        definitions.append(definition | {schema_key: schema})
    return definitions


def encode_base64(attachment: Attachment) -> str:
    return base64.b64encode(attachment.data).decode()


def encode_data_url(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{encode_base64(attachment)}"


def format_result_text(result: ToolResult) -> str:
    """Return the result's text, prefixed if it is an error, for formats without an error flag."""
    return f"Error: {result.text}" if result.is_error else result.text


def join_text_parts(parts: Iterable[Part]) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, TextPart) and part.text)
