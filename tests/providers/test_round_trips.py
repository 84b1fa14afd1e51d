"""Requests and replies in the four cloud formats, against the strict fake provider."""

import asyncio
from dataclasses import replace
from itertools import permutations

import pytest

from leanchat.core.errors import (
    AuthenticationError,
    ContextOverflowError,
    InvalidSignatureError,
    ProviderConnectionError,
)
from leanchat.core.parts import FilePart, ImagePart, ToolCall
from leanchat.core.request import (
    ModelRequest,
    RetryScheduled,
    ServerClearingOptions,
    ToolCallDelta,
    ToolSchema,
)
from leanchat.providers import client as client_module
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
from tests.providers.test_json_schema import EDGE_CASE_SCHEMAS
from tests.support.fake_provider import APIS, ErrorResponse, FakeCall, FakeReply

IMAGE = ImagePart("image/png", b"\x89PNG\r\n\x1a\n", "dot.png", 1, 1)
PDF = FilePart("paper.pdf", "application/pdf", "The paper's words.", b"%PDF-1.7", 1)
MODELS = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.2-sol",
    "gemini": "gemini-3.8-flash",
    "compatible": "qwen-flash",
}

for_each_api = pytest.mark.parametrize("api", APIS)


@pytest.fixture
def connect_to_fake(fake, loop, monkeypatch):
    """A function that returns a client of the fake provider in one format, and its model."""
    monkeypatch.setattr(client_module, "FIRST_RETRY_DELAY_S", 0.001)
    http_client = create_http_client()

    def connect_to_fake(api, model_id=None, key=fake.key, **fields):
        options = ConnectionOptions(**fake.get_connection_options(api) | fields)
        model = resolve_model(api, options, model_id or MODELS[api], None, None, 0)
        return ProviderClient(api, options, key, http_client), model

    yield connect_to_fake
    loop.run_until_complete(http_client.aclose())


async def send_request(client, model, *messages, **fields):
    request = ModelRequest(
        model,
        messages or (create_user_message("Hi"),),
        "Be brief.",
        **{"tools": (READ_FILE_TOOL,)} | fields,
    )
    return await collect_stream(client, request)


@for_each_api
async def test_tool_calls_and_results_round_trip(fake, connect_to_fake, api):
    client, model = connect_to_fake(api)
    calls = [FakeCall("read_file", {"path": "a\u2028한"}), FakeCall("read_file", {"path": "b"})]
    fake.queue_responses(FakeReply("I will look.", calls, "Two files."), "Both read.")
    first = await send_request(client, model)
    assert (first.text, first.reasoning) == ("I will look.", "Two files.")
    assert [call.arguments for call in first.calls] == [call.arguments for call in calls]
    assert len(first.get_events(ToolCallDelta)) == 2
    assert first.reply.prompt_tokens == first.reply.usage.input == fake.requests[0].tokens

    call_a, call_b = first.calls
    history = (
        create_user_message("Hi"),
        create_assistant_message(model, *first.reply.parts),
        create_tool_message(call_b, "B"),
        create_tool_message(call_a, "A"),
    )
    second = await send_request(client, model, *history)
    assert (second.text, second.reply.stop) == ("Both read.", "end")
    assert [text for text in "AB" for received in fake.requests[1].results if text in received] == [
        "A",
        "B",
    ]
    assert second.reply.usage.cached == fake.requests[1].cached_tokens > 0
    assert fake.requests[1].body == client.encode_request(
        ModelRequest(model, history, "Be brief.", (READ_FILE_TOOL,))
    )


@pytest.mark.parametrize(("first_api", "second_api"), list(permutations(APIS, 2)))
async def test_history_is_valid_after_switching_formats(
    fake, connect_to_fake, first_api, second_api
):
    history = [create_user_message("Look at these.", IMAGE, PDF)]
    for step, api in enumerate([first_api, second_api, first_api, second_api]):
        client, model = connect_to_fake(api, "a-model-that-no-rule-knows")
        calls = [FakeCall("read_file", {"path": f"{step}{suffix}"}) for suffix in "ab"]
        fake.queue_responses(FakeReply(f"Step {step}.", calls, f"Thought of {api}."))
        result = await send_request(client, model, *history)
        history.append(create_assistant_message(model, *result.reply.parts))
        history += [create_tool_message(call, images=(IMAGE,)) for call in result.calls]
        received = fake.requests[-1]
        assert len(received.results) == len(received.get_texts("call")) == 2 * step
        assert len(received.get_texts("media")) >= 1 + 2 * step
        assert all(f"Step {earlier_step}." in received.text for earlier_step in range(step))
        assert f"Thought of {second_api if api == first_api else first_api}" not in str(
            received.body
        )
    assert not fake.rejections


@for_each_api
async def test_unanswered_calls_and_a_partial_reply_produce_a_valid_request(
    fake, connect_to_fake, api
):
    client, model = connect_to_fake(api)
    calls = [ToolCall("a", "read_file", {}), ToolCall("b", "no such tool!", {}, '{"pa')]
    history = [
        create_user_message("Go"),
        create_assistant_message(model, *calls),
        create_tool_message(calls[0]),
        create_user_message("Stop"),
        create_assistant_message(model),
    ]
    history += [
        create_user_message("Well?"),
        create_assistant_message(model, "Half a", stop="stopped"),
    ]
    assert (await send_request(client, model, *history)).text == "Done."
    assert "interrupted" in fake.requests[0].results[1]


@for_each_api
async def test_edge_case_schemas_are_accepted(fake, connect_to_fake, api):
    tools = tuple(ToolSchema(name, "", schema) for name, schema in EDGE_CASE_SCHEMAS.items())
    assert (await send_request(*connect_to_fake(api), tools=tools)).text == "Done."
    assert list(fake.requests[0].tools) == list(EDGE_CASE_SCHEMAS)


@for_each_api
async def test_every_request_option_matches_the_sdk_types(connect_to_fake, api):
    client, model = connect_to_fake(api)
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    for effort in (None, *model.efforts):
        options = {"effort": effort, "web_search": True, "cache_key": "c"}
        assert (await send_request(client, model, schema=schema, **options)).text == "Done."


@for_each_api
@pytest.mark.parametrize(("stop", "expected"), [("length", "length"), ("refusal", "refused")])
async def test_stop_reason_is_normalized(fake, connect_to_fake, api, stop, expected):
    fake.queue_responses(FakeReply("Well", stop=stop))
    assert (await send_request(*connect_to_fake(api))).reply.stop == expected


async def test_paused_reply_is_sent_as_the_last_message(fake, connect_to_fake):
    client, model = connect_to_fake("anthropic")
    fake.queue_responses(FakeReply("Searching", stop="pause"))
    paused = (await send_request(client, model)).reply
    await send_request(
        client,
        model,
        create_user_message("Hi"),
        create_assistant_message(model, *paused.parts, stop=paused.stop),
    )
    assert fake.requests[1].body["messages"][-1]["role"] == "assistant"


async def test_server_clearing_is_requested_and_reported(fake, connect_to_fake):
    client, model = connect_to_fake("anthropic")
    history = [create_user_message("Read them all.")]
    for index in range(5):
        call = ToolCall(f"c{index}", "read_file", {})
        history += [create_assistant_message(model, call), create_tool_message(call, "word " * 500)]
    clearing = ServerClearingOptions(1000, 2, 100, clear_inputs=True, clear_reasoning=True)
    cleared = (await send_request(client, model, *history, server_clearing=clearing)).reply
    assert cleared.server_clearing.result_count == 3
    assert cleared.server_clearing.tokens == fake.requests[0].cleared_tokens

    high_trigger = replace(clearing, trigger_tokens=100_000)
    assert (
        await send_request(client, model, *history, server_clearing=high_trigger)
    ).reply.server_clearing
    assert (await send_request(client, model, *history)).reply.server_clearing is None
    assert "anthropic-beta" not in fake.requests[-1].headers


async def test_thinking_after_a_changed_prefix_raises_invalid_signature_error(
    fake, connect_to_fake
):
    client, model = connect_to_fake("anthropic")
    fake.queue_responses(FakeReply("Hello", reasoning="Hm."))
    reply = create_assistant_message(model, *(await send_request(client, model)).reply.parts)
    result = await send_request(
        client, model, create_user_message("Hi, edited"), reply, create_user_message("And?")
    )
    assert isinstance(result.error, InvalidSignatureError)


@for_each_api
async def test_overflow_includes_the_window_if_the_provider_states_it(fake, connect_to_fake, api):
    fake.window_tokens = 500
    error = (await send_request(*connect_to_fake(api), create_user_message("word " * 1000))).error
    assert isinstance(error, ContextOverflowError)
    assert error.window_tokens == (None if api == "openai" else 500)
    assert len(fake.requests) == 1


@for_each_api
async def test_invalid_key_fails_both_the_request_and_the_probe(connect_to_fake, api):
    client, model = connect_to_fake(api, key="wrong-key-0000")
    assert isinstance((await send_request(client, model)).error, AuthenticationError)
    with pytest.raises(AuthenticationError, match="refused the key"):
        await client.probe_connection()


@for_each_api
async def test_probe_lists_models_with_their_windows(fake, connect_to_fake, api):
    client, _ = connect_to_fake(
        api, base_url=fake.get_base_url(api) if api == "openai" else fake.url
    )
    probe = await client.probe_connection()
    assert probe.base_url == fake.get_base_url(api)
    assert [model.id for model in probe.models] == fake.models
    listed = await client.describe_model("fake-other")
    assert listed.window_tokens == (None if api == "openai" else fake.window_tokens)
    assert await client.describe_model("unlisted") is None


@for_each_api
async def test_unknown_model_is_reported(connect_to_fake, api):
    error = (await send_request(*connect_to_fake(api, "missing-one"))).error
    assert "has no model “missing-one”" in error.message
    assert error.remedy == "model"


@for_each_api
async def test_transient_errors_are_retried_without_duplicating_text(fake, connect_to_fake, api):
    no_output = {"text": "Never shown", "fail_after_chunks": 0}
    rate_limit = ErrorResponse(429, headers={"retry-after-ms": "7"})
    fake.queue_responses(
        FakeReply(failure="cut", **no_output),
        FakeReply(failure="error", **no_output),
        rate_limit,
        ErrorResponse(503),
        "Hi.",
    )
    result = await send_request(*connect_to_fake(api))
    assert [retry.attempt for retry in result.get_events(RetryScheduled)] == [1, 2, 3, 4]
    assert result.get_events(RetryScheduled)[2].delay_s == 0.007
    assert result.text == "Hi."


@for_each_api
@pytest.mark.parametrize("failure", ["cut", "error"])
async def test_stream_that_fails_after_output_is_not_retried(fake, connect_to_fake, api, failure):
    fake.queue_responses(FakeReply("One two three", failure=failure, fail_after_chunks=2))
    result = await send_request(*connect_to_fake(api))
    assert (result.text, result.error.remedy, len(fake.requests)) == ("One two", "retry", 1)


async def test_retries_use_backoff_and_are_limited(fake, connect_to_fake):
    fake.default_response = ErrorResponse(500)
    result = await send_request(*connect_to_fake("compatible"))
    delays = [retry.delay_s for retry in result.get_events(RetryScheduled)]
    assert delays == sorted(set(delays))
    assert len(fake.requests) == len(delays) + 1 == 5
    assert "try again" in result.error.message


async def test_stalled_stream_times_out(fake, connect_to_fake):
    fake.default_response = FakeReply("Never", failure="hang", fail_after_chunks=0)
    error = (await send_request(*connect_to_fake("compatible", timeout=0.2))).error
    assert isinstance(error, ProviderConnectionError)
    assert "silent for 0.2 seconds" in error.message


async def test_cancellation_closes_the_stream(fake, connect_to_fake):
    fake.queue_responses(FakeReply("One two", failure="hang", fail_after_chunks=1))
    task = asyncio.create_task(send_request(*connect_to_fake("anthropic")))
    await asyncio.to_thread(fake.stream_blocked.wait)
    task.cancel()
    await asyncio.wait([task])
    while not fake.requests[0].client_disconnected:
        await asyncio.sleep(0.01)
    assert task.cancelled()
