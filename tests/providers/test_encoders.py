"""Request bodies for the models and quirks within each wire format."""

import pytest

from leanchat.core.parts import OpaquePart, ReasoningPart, TextPart, ToolCall
from leanchat.core.request import ServerClearingOptions
from leanchat.providers.client import serialize_body
from leanchat.providers.model_catalog import ListedModel, resolve_model
from leanchat.providers.options import ConnectionOptions
from tests.providers.support import (
    APIS,
    READ_FILE_TOOL,
    create_assistant_message,
    create_model,
    create_tool_message,
    create_user_message,
    encode_request,
)

ADAPTIVE_THINKING = {"type": "adaptive", "display": "summarized"}
CALL = ToolCall("a", "read_file", {})


def create_preset_model(preset, model_id, **listed_fields):
    options = ConnectionOptions(preset=preset)
    return resolve_model("work", options, model_id, ListedModel(model_id, **listed_fields), None, 0)


@pytest.mark.parametrize(
    ("model_id", "effort", "expected_thinking", "expected_effort"),
    [
        ("claude-haiku-4-5", None, None, None),
        ("claude-haiku-4-5", "medium", {"type": "enabled", "budget_tokens": 8192}, None),
        ("claude-haiku-4-5", "high", {"type": "enabled", "budget_tokens": 24_000}, None),
        ("claude-sonnet-4-6", "max", ADAPTIVE_THINKING, "max"),
        ("claude-sonnet-4-6", "xhigh", None, None),
        ("claude-opus-4-8", None, None, None),
        ("claude-sonnet-5", None, ADAPTIVE_THINKING, None),
        ("claude-sonnet-5", "none", {"type": "disabled"}, None),
        ("claude-sonnet-5-5", "none", {"type": "between_tools"}, None),
        ("claude-opus-5-5", "none", ADAPTIVE_THINKING, None),
        ("claude-fable-5-2", "xhigh", ADAPTIVE_THINKING, "xhigh"),
    ],
)
def test_anthropic_thinking_matches_the_model(model_id, effort, expected_thinking, expected_effort):
    body = encode_request(create_preset_model("anthropic", model_id), effort=effort)
    assert (body.get("thinking"), body.get("output_config", {}).get("effort")) == (
        expected_thinking,
        expected_effort,
    )


@pytest.mark.parametrize(
    ("model_id", "effort", "expected_reasoning"),
    [
        ("gpt-4.1", "high", None),
        ("gpt-5", "none", {"summary": "auto"}),
        ("gpt-5.4", None, None),
        ("gpt-5.4", "low", {"effort": "low", "summary": "auto"}),
        ("gpt-5.6-sol", "none", {"effort": "none"}),
        ("gpt-6.1-sol", "none", {"summary": "auto"}),
    ],
)
def test_openai_reasoning_matches_the_model_and_store_is_false(
    model_id, effort, expected_reasoning
):
    body = encode_request(create_preset_model("openai", model_id), effort=effort)
    assert (body.get("reasoning"), body["store"]) == (expected_reasoning, False)


@pytest.mark.parametrize(
    ("model_id", "effort", "expected_config"),
    [
        ("gemini-2.0-flash", "low", None),
        ("gemini-2.5-flash", "none", {"thinkingBudget": 0, "includeThoughts": False}),
        ("gemini-2.5-pro", "none", {"includeThoughts": True}),
        ("gemini-4-argon", "low", {"thinkingLevel": "LOW", "includeThoughts": True}),
    ],
)
def test_gemini_thinking_is_a_budget_or_a_level(model_id, effort, expected_config):
    body = encode_request(create_preset_model("gemini", model_id), effort=effort)
    assert body["generationConfig"].get("thinkingConfig") == expected_config


def test_effort_and_search_are_encoded_for_other_services():
    groq_body = encode_request(create_preset_model("groq", "openai/gpt-oss-120b"), effort="low")
    assert groq_body["reasoning_effort"] == "low"
    openrouter_body = encode_request(
        create_preset_model("openrouter", "anthropic/claude-sonnet-5"),
        effort="low",
        web_search=True,
    )
    assert (openrouter_body["reasoning"], "plugins" in openrouter_body) == (
        {"effort": "low"},
        False,
    )
    assert openrouter_body["tools"] == [{"type": "openrouter:web_search"}]
    assert openrouter_body["cache_control"] == {"type": "ephemeral"}
    qwen = create_preset_model("ollama", "qwen3", efforts=("none", "high"))
    qwen_bodies = [encode_request(qwen, effort=effort) for effort in (None, "none", "high")]
    assert [body.get("think") for body in qwen_bodies] == [None, False, True]
    assert (
        encode_request(create_preset_model("ollama", "gpt-oss:20b"), effort="high")["think"]
        == "high"
    )


@pytest.mark.parametrize("api", APIS)
def test_unset_options_are_omitted(api):
    body = serialize_body(
        encode_request(create_model(api), tools=(READ_FILE_TOOL,), web_search=True)
    ).decode()
    for field in ("temperature", "tool_choice", "toolConfig", "earch", "context_management"):
        assert field not in body
    assert b'"temperature":0' in serialize_body(encode_request(create_model(api, temperature=0)))


def test_thinking_budget_is_not_enabled_in_the_middle_of_a_tool_loop():
    model = create_preset_model("anthropic", "claude-haiku-4-5")
    reasoning_part = ReasoningPart("Hm.", {"type": "thinking", "signature": "s"})
    clearing = ServerClearingOptions(1000, 3, 100, clear_reasoning=True)
    for parts in ([CALL], [reasoning_part, CALL]):
        history = (
            create_user_message("Go"),
            create_assistant_message(model, *parts),
            create_tool_message(CALL),
        )
        body = encode_request(model, *history, effort="low", server_clearing=clearing)
        assert ("thinking" in body) == (reasoning_part in parts)
        assert len(body["context_management"]["edits"]) == len(parts)


def test_anthropic_cache_breakpoint_is_added_beyond_the_lookback_limit():
    model = create_preset_model("anthropic", "claude-sonnet-5")
    for call_count in (2, 25):
        calls = [ToolCall(f"c{index}", "read_file", {}) for index in range(call_count)]
        body = encode_request(
            model,
            create_user_message("Go"),
            create_assistant_message(model, *calls),
            *map(create_tool_message, calls),
            system="Be brief.",
        )
        assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral"}
        assert ("cache_control" in body["messages"][0]["content"][0]) == (call_count == 25)


def test_unanswered_server_tool_call_is_replayed_only_within_its_turn():
    model = create_model("anthropic")
    search = {"type": "server_tool_use", "id": "s", "name": "web_search"}
    paused = (
        create_user_message("Hi"),
        create_assistant_message(model, "Looking.", OpaquePart(search), stop="paused"),
    )
    resumed = create_assistant_message(
        model, OpaquePart({"type": "web_search_tool_result", "tool_use_id": "s"}), "Found."
    )
    assert search in encode_request(model, *paused)["messages"][1]["content"]
    answered_body = encode_request(model, *paused, resumed, create_user_message("Thanks"))
    assert search in answered_body["messages"][1]["content"]
    assert "server_tool_use" not in str(
        encode_request(model, *paused, create_user_message("Never mind"))
    )
    assert "tool_result" not in str(
        encode_request(model, create_user_message("A summary"), resumed)
    )


def test_openai_item_ids_are_sent_only_with_their_reasoning():
    model, reasoning = create_model("openai"), {"type": "reasoning", "id": "rs", "summary": []}
    text = TextPart("Looking.", native={"id": "msg", "phase": "commentary"})
    call = ToolCall("a", "read_file", {}, native={"id": "fc"})
    items = encode_request(
        model,
        create_user_message("Go"),
        create_assistant_message(model, ReasoningPart("", reasoning), text, call),
    )["input"]
    assert [item.get("id") for item in items] == [None, "rs", "msg", "fc", None]
    items = encode_request(
        model, create_user_message("Go"), create_assistant_message(model, text, call)
    )["input"]
    assert not any("id" in item for item in items)
    assert items[1]["phase"] == "commentary"


def test_gemini_receives_only_the_call_ids_that_it_assigned():
    model = create_model("gemini", "gemini-3.8-flash")
    call_with_id = ToolCall("g", "f", {}, native={"id": "g"})
    history = (
        create_user_message("Go"),
        create_assistant_message(model, CALL, call_with_id),
        create_tool_message(call_with_id, "No", outcome="denied"),
        create_user_message("So"),
    )
    _, calls, responses, _ = (
        content["parts"] for content in encode_request(model, *history)["contents"]
    )
    assert [part["functionCall"].get("id") for part in calls] == [None, "g"]
    assert ["thoughtSignature" in part for part in calls] == [True, False]
    assert responses[1]["functionResponse"] == {"id": "g", "name": "f", "response": {"error": "No"}}


def test_deepseek_calls_always_have_reasoning_content():
    model = create_preset_model("deepseek", "deepseek-flash")
    for parts, text in (([ReasoningPart("Hm.", {"field": "reasoning_content"})], "Hm."), ([], "")):
        body = encode_request(
            model,
            create_user_message("Go"),
            create_assistant_message(model, *parts, CALL),
            schema={"type": "object"},
        )
        assert body["messages"][2]["reasoning_content"] == text
    assert body["response_format"] == {"type": "json_object"}
    assert '{"type": "object"}' in body["messages"][0]["content"]


def test_mistral_request_has_no_stream_options_and_no_user_message_after_a_result():
    model = create_preset_model("mistral", "mistral-large-latest")
    body = encode_request(
        model,
        create_user_message("Go"),
        create_assistant_message(model, CALL),
        create_tool_message(CALL),
        create_user_message("Also"),
    )
    assert [message["role"] for message in body["messages"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert "stream_options" not in body


@pytest.mark.parametrize("api", APIS)
def test_failed_result_is_marked_and_a_lone_surrogate_is_serializable(api):
    model = create_model(api)
    body = serialize_body(
        encode_request(
            model,
            create_user_message("\ud83d"),
            create_assistant_message(model, CALL),
            create_tool_message(CALL, outcome="failed"),
        )
    )
    assert b"error" in body.lower()
