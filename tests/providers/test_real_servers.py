"""Requests to a real model, served by llama.cpp in three formats and by Ollama."""

import json
from dataclasses import replace

import pytest

from leanchat.core.errors import AuthenticationError, ContextOverflowError
from leanchat.core.parts import ImagePart
from leanchat.core.request import ModelRequest, RetryScheduled, ServerClearingOptions
from leanchat.providers.client import ProviderClient
from leanchat.providers.model_catalog import resolve_model
from leanchat.providers.options import ConnectionOptions
from leanchat.system.http import create_http_client
from tests.providers.support import (
    READ_FILE_TOOL,
    collect_stream,
    create_assistant_message,
    create_tool_message,
    create_user_message,
)

PROMPT = create_user_message("Read the file notes.txt")
LONG_PROMPT = create_user_message("lantern harbour " * 3000)


@pytest.fixture
def http_client(loop):
    http_client = create_http_client()
    yield http_client
    loop.run_until_complete(http_client.aclose())


async def connect_to_model(http_client, fields, model_id, key=None):
    options = ConnectionOptions(**fields)
    client = ProviderClient(fields["api"], options, key, http_client)
    model = resolve_model(
        fields["api"], options, model_id, await client.describe_model(model_id), None, 0
    )
    return client, replace(model, chosen_output_tokens=40)


async def check_tool_round(client, model):
    first = await collect_stream(client, ModelRequest(model, (PROMPT,), tools=(READ_FILE_TOOL,)))
    [call] = first.calls
    assert (call.name, call.arguments) == ("read_file", {"path": "notes.txt"})
    history = (
        PROMPT,
        create_assistant_message(model, *first.reply.parts),
        create_tool_message(call, "The door code is 4711."),
    )
    second = await collect_stream(client, ModelRequest(model, history, tools=(READ_FILE_TOOL,)))
    assert "4711" in second.text
    assert second.reply.prompt_tokens > first.reply.prompt_tokens > 50


@pytest.mark.parametrize("api", ["compatible", "openai", "anthropic"])
async def test_llamacpp_calls_a_tool_and_reports_its_window(http_client, real_model, api):
    fields = real_model.get_connection_options(api)
    client, model = await connect_to_model(http_client, fields, real_model.model, real_model.key)
    assert (model.window_tokens, model.local, model.images) == (4096, True, False)
    await check_tool_round(client, model)
    error = (await collect_stream(client, ModelRequest(model, (LONG_PROMPT,)))).error
    assert isinstance(error, ContextOverflowError)
    assert error.sent_tokens > error.window_tokens == 4096


async def test_llamacpp_ignores_server_clearing_without_reporting_it(http_client, real_model):
    fields = real_model.get_connection_options("anthropic")
    client, model = await connect_to_model(http_client, fields, real_model.model, real_model.key)
    request = ModelRequest(
        model, (create_user_message("Hi"),), server_clearing=ServerClearingOptions(1, 0, 1)
    )
    result = await collect_stream(client, replace(request, max_output_tokens=2))
    assert (result.reply.server_clearing, result.reply.stop) == (None, "length")


async def test_invalid_key_fails_the_probe_although_the_model_list_is_public(
    http_client, real_model
):
    options = ConnectionOptions(**real_model.get_connection_options())
    with pytest.raises(AuthenticationError):
        await ProviderClient("local", options, "wrong", http_client).probe_connection()


async def test_image_that_llamacpp_rejects_is_omitted_on_retry(http_client, real_model):
    fields = real_model.get_connection_options()
    client, model = await connect_to_model(http_client, fields, real_model.model, real_model.key)
    prompt = create_user_message("What is this?", ImagePart("image/png", b"\x89PNG", "cat.png"))
    result = await collect_stream(
        client, ModelRequest(replace(model, images=True), (prompt,), max_output_tokens=2)
    )
    assert "cannot see images" in result.get_events(RetryScheduled)[0].reason
    assert result.text


async def test_ollama_loads_the_requested_window_and_never_truncates(http_client, ollama):
    client, model = await connect_to_model(
        http_client, ollama.get_connection_options(), ollama.model
    )
    assert (model.window_tokens, model.window_source, model.tools) == (8192, "server", True)
    model = replace(model, window_tokens=2048)
    await check_tool_round(client, model)
    [loaded] = (await http_client.get(f"{ollama.url}/api/ps")).json()["models"]
    assert loaded["context_length"] == 2048

    history = LONG_PROMPT, create_assistant_message(model, "Noted."), create_user_message("And?")
    assert isinstance(
        (await collect_stream(client, ModelRequest(model, history))).error, ContextOverflowError
    )

    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    result = await collect_stream(
        client, ModelRequest(model, (create_user_message("Is it ok?"),), schema=schema)
    )
    assert isinstance(json.loads(result.text)["ok"], bool)


async def test_ollama_lists_models_and_reports_a_missing_one(http_client, ollama):
    fields = ollama.get_connection_options() | {"base_url": f"127.0.0.1:{ollama.port}/v1/"}
    client, model = await connect_to_model(http_client, fields, ollama.model)
    probe = await client.probe_connection()
    assert probe.base_url == ollama.url
    assert [listed.id.removesuffix(":latest") for listed in probe.models] == [
        ollama.model.removesuffix(":latest")
    ]
    assert await client.describe_model("absent") is None
    error = (
        await collect_stream(client, ModelRequest(replace(model, id="absent"), (PROMPT,)))
    ).error
    assert "has no model “absent”" in error.message


@pytest.mark.parametrize("api", ["compatible", "openai", "anthropic"])
async def test_llamacpp_accepts_a_tool_with_a_large_repetition_bound(http_client, real_model, api):
    fields = real_model.get_connection_options(api)
    client, model = await connect_to_model(http_client, fields, real_model.model, real_model.key)
    lines = {"type": "array", "items": {"type": "integer"}, "maxItems": 2000}
    tool = replace(READ_FILE_TOOL, schema={"type": "object", "properties": {"lines": lines}})
    result = await collect_stream(
        client, ModelRequest(model, (PROMPT,), tools=(tool,), max_output_tokens=1)
    )
    assert (result.error, result.get_events(RetryScheduled)) == (None, [])
