"""The rules of individual OpenAI-compatible services, through the engine."""

import json

import pytest

from leanchat.core.parts import ImagePart
from tests.support.fake_provider import ErrorResponse, FakeCall, FakeReply
from tests.support.mcp_servers.edge_case_server import create_edge_case_config
from tests.support.settings_file import write_settings

BOUNDED_SCHEMA = {
    "type": "object",
    "properties": {
        "ids": {"type": "array", "items": {"type": "string", "pattern": r"\d+"}, "maxItems": 2000}
    },
}


@pytest.fixture
def start_service_chat(fake, home, open_chat):
    """Open a chat on the fake provider, which applies the rules of `preset`."""

    async def open_service_chat(preset, model_id="fake-model", *, tools=(), settings=""):
        fake.service = preset
        if tools:
            server = create_edge_case_config(TOOLS=json.dumps(tools))
            (home / "mcp.json").write_text(json.dumps({"mcpServers": {"s": server}}))
        connection = fake.get_connection_options("compatible") | {"preset": preset}
        write_settings(home, model_id, {preset: connection}, settings)
        return await open_chat()

    return open_service_chat


async def test_low_balance_lowers_max_tokens_until_credit_is_added(fake, start_service_chat):
    driver = await start_service_chat("openrouter")
    fake.affordable_tokens = 4000
    await driver.send_message("hi")
    fake.affordable_tokens = None
    await driver.send_message("hi again")
    assert [received.body["max_tokens"] for received in fake.requests] == [32_000, 3600, 32_000]


async def test_reply_truncated_by_low_balance_is_kept_and_names_the_cause(fake, start_service_chat):
    driver = await start_service_chat("openrouter")
    fake.affordable_tokens = 4000
    fake.queue_responses(FakeReply("The first half", stop="length"))
    finished = await driver.try_send_message("hi")
    assert "out of credit" in finished.error.message
    assert (await driver.load_history())[-1].text == "The first half"


@pytest.mark.parametrize("affordable_tokens", [0, 12])
async def test_exhausted_balance_is_reported_without_a_retry(
    fake, start_service_chat, affordable_tokens
):
    driver = await start_service_chat("openrouter")
    fake.affordable_tokens = affordable_tokens
    assert "out of credit" in (await driver.try_send_message("hi")).error.message
    assert len(fake.requests) == 1


async def test_repeated_balance_error_ends_the_retries(fake, start_service_chat):
    driver = await start_service_chat("openrouter")
    fake.default_response = ErrorResponse(
        402, "You requested up to 32000 tokens, but can only afford 4000."
    )
    assert "out of credit" in (await driver.try_send_message("hi")).error.message
    assert len(fake.requests) == 2


async def test_openrouter_search_is_declared_after_the_functions(fake, start_service_chat):
    driver = await start_service_chat(
        "openrouter", tools=[{"name": "t", "inputSchema": BOUNDED_SCHEMA}]
    )
    await driver.engine.chats.update_options(driver.chat_id, provider_search=True)
    await driver.send_message("hi")
    tool_types = [tool["type"] for tool in fake.requests[0].body["tools"]]
    assert set(tool_types[:-1]) == {"function"}
    assert tool_types[-1] == "openrouter:web_search"


@pytest.mark.parametrize(
    ("preset", "expected_names"),
    [
        ("openrouter", ["session_id"]),
        ("mistral", ["prompt_cache_key"]),
        ("xai", ["x-grok-conv-id"]),
        ("groq", []),
    ],
)
async def test_cache_routing_key_is_the_chat_id(fake, start_service_chat, preset, expected_names):
    driver = await start_service_chat(preset)
    await driver.send_message("hi")
    fields = fake.requests[0].body | fake.requests[0].headers
    assert [name for name, value in fields.items() if value == driver.chat_id] == expected_names


@pytest.mark.parametrize(
    ("model_id", "image_count"), [("deepseek-flash", 1), ("deepseek-v4-pro", 0)]
)
async def test_deepseek_gets_its_efforts_and_images(
    fake, start_service_chat, model_id, image_count
):
    driver = await start_service_chat("deepseek", model_id)
    model = await driver.engine.models.describe_model(f"deepseek/{model_id}")
    assert model.efforts == ("none", "low", "high", "max")
    await driver.engine.chats.update_options(driver.chat_id, effort="max")
    await driver.send_message("What is this?", [ImagePart("image/png", b"\x89PNG", "cat.png")])
    [received] = fake.requests
    assert (received.body["reasoning_effort"], len(received.get_texts("media"))) == (
        "max",
        image_count,
    )


@pytest.mark.parametrize("context_enabled", ["true", "false"])
async def test_tools_over_the_count_limit_remain_callable(
    fake, start_service_chat, context_enabled
):
    tools = [{"name": f"t{index}", "inputSchema": {"type": "object"}} for index in range(140)]
    settings = f"[context]\nenabled = {context_enabled}"
    driver = await start_service_chat("groq", tools=tools, settings=settings)
    fake.queue_responses(
        FakeCall("find_tools", {"query": "t139"}),
        FakeCall("call_tool", {"name": "s__t139", "arguments": {}}),
    )
    await driver.send_message("hi")
    search_result, call_result = await driver.load_tool_results()
    assert json.loads(search_result.text)["name"] == "s__t139"
    assert call_result.text == "t139 {}"
    assert {"find_tools", "call_tool"} <= fake.requests[0].tools.keys()


async def test_repetition_bounds_move_into_the_description(fake, start_service_chat):
    driver = await start_service_chat(
        "lmstudio", tools=[{"name": "t", "inputSchema": BOUNDED_SCHEMA}]
    )
    await driver.send_message("hi")
    [received] = fake.requests
    schema = json.loads(received.tools["s__t"])["function"]["parameters"]["properties"]["ids"]
    assert json.loads(schema["description"]) == {"maxItems": 2000}
    assert json.loads(schema["items"]["description"]) == {"pattern": r"\d+"}


@pytest.mark.parametrize(
    "error",
    [
        ErrorResponse(400, "Failed to initialize samplers: failed to parse grammar"),
        ErrorResponse(500, "JSON schema conversion failed: Unrecognized schema"),
    ],
)
async def test_grammar_error_falls_back_to_shallow_schemas(fake, start_service_chat, error):
    driver = await start_service_chat(
        "llamacpp", tools=[{"name": "t", "inputSchema": BOUNDED_SCHEMA}]
    )
    fake.queue_responses(error)
    await driver.send_message("hi")
    function = json.loads(fake.requests[-1].tools["s__t"])["function"]
    assert function["parameters"]["properties"] == {"ids": {"type": "array", "items": {}}}
    assert "maxItems" in function["description"]
