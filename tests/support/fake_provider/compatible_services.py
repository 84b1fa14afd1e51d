"""What individual services add to the Chat Completions format, and what they reject."""

from typing import Any

from tests.support.fake_provider.common import ProviderConfig
from tests.support.fake_provider.received_request import RequestRejectedError

_EXTRA_FIELDS = {"openrouter": ("session_id",)}
_OPENROUTER_SEARCH_TOOL = {"type": "openrouter:web_search"}
_MAX_TOOL_COUNT = 128
_MAX_GRAMMAR_REPETITIONS = 2000


def check_request(body: dict[str, Any], config: ProviderConfig) -> None:
    """Raise `RequestRejectedError` where `config.service` would reject `body`."""
    tools = body.get("tools", [])
    if config.service == "groq" and len(tools) > _MAX_TOOL_COUNT:
        raise RequestRejectedError(f"'tools' : maximum number of items is {_MAX_TOOL_COUNT}")
    if config.service in ("llamacpp", "lmstudio") and _exceeds_grammar_limits(tools):
        raise RequestRejectedError("Failed to initialize samplers: failed to parse grammar")
    if config.affordable_tokens is not None and body["max_tokens"] > config.affordable_tokens:
        message = (
            "This request requires more credits, or fewer max_tokens. You requested up to "
            f"{body['max_tokens']} tokens, but can only afford {config.affordable_tokens}."
        )
        raise RequestRejectedError(message, status=402, is_client_bug=False)


def remove_extensions(body: dict[str, Any], config: ProviderConfig) -> dict[str, Any]:
    """Return `body` without the fields and tools that only `config.service` accepts."""
    body = {
        key: value
        for key, value in body.items()
        if key not in _EXTRA_FIELDS.get(config.service, ())
    }
    if config.service == "openrouter" and _OPENROUTER_SEARCH_TOOL in body.get("tools", ()):
        tools = [tool for tool in body.pop("tools") if tool != _OPENROUTER_SEARCH_TOOL]
        body |= {"tools": tools} if tools else {}
    return body


def _exceeds_grammar_limits(node: Any) -> bool:
    """Apply the limits of older llama.cpp builds, which include those of current ones."""
    if isinstance(node, list):
        return any(map(_exceeds_grammar_limits, node))
    if not isinstance(node, dict):
        return False
    bounds = [node.get(key) for key in ("minItems", "maxItems", "minLength", "maxLength")]
    if any(isinstance(bound, int) and bound >= _MAX_GRAMMAR_REPETITIONS for bound in bounds):
        return True
    pattern = node.get("pattern")
    if isinstance(pattern, str) and (not pattern.startswith("^") or "\\d" in pattern):
        return True
    return _exceeds_grammar_limits(list(node.values()))
