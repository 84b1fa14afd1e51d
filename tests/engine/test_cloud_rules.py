"""Rules of Anthropic, Gemini, OpenAI and Azure, tested against the fake provider."""

from dataclasses import replace
from itertools import pairwise

import httpx
import pytest

from leanchat.context.options import ContextOptions
from leanchat.context.planner import plan_context
from leanchat.core.parts import FilePart, ImagePart, OpaquePart, ToolCall
from leanchat.core.request import ModelRequest
from leanchat.providers.client import ProviderClient
from leanchat.providers.history_adapter import adapt_history
from leanchat.providers.model_catalog import suggest_model_id
from leanchat.providers.options import ConnectionOptions
from tests.engine.support import (
    create_read_call,
)
from tests.providers import support
from tests.support.fake_provider.provider import KEY_VARIABLE
from tests.support.fake_provider.scripted_responses import ErrorResponse, FakeReply
from tests.support.settings_file import write_settings

WORKSPACE_ID = "wrkspc_01Example"


def create_client(fake, api):
    options = support.create_options(api, base_url=fake.get_base_url(api))
    client = httpx.AsyncClient(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
    return ProviderClient("work", options, fake.key, client)


async def test_missing_workspace_id_fails_once_with_advice(fake, start_chat):
    fake.workspace_id = WORKSPACE_ID
    error = (await (await start_chat()).try_send_message("Hi")).error
    assert error.remedy == "connection"
    assert "enter the connection's Workspace ID (workspace_id)" in error.message
    assert len(fake.requests) == 1


async def test_workspace_id_is_sent_with_listing_and_chat_requests(fake, home, open_chat):
    fake.workspace_id, fake.window_tokens = WORKSPACE_ID, 77_000
    options = fake.get_connection_options() | {"workspace_id": WORKSPACE_ID}
    write_settings(home, "fake-model", {"work": options})
    driver = await open_chat()
    await driver.send_message("Hi")
    assert (await driver.engine.models.describe_model("work/fake-model")).window_tokens == 77_000


async def test_failed_tool_result_keeps_its_image_and_error_status(fake):
    model, call = support.create_model("anthropic"), ToolCall("toolu_1", "screenshot", {})
    result = support.create_tool_message(
        call, "Timed out.", images=(ImagePart("image/png", b"1"),), outcome="failed"
    )
    request = ModelRequest(
        model,
        (support.create_user_message("Go"), support.create_assistant_message(model, call), result),
    )
    outcome = await support.collect_stream(create_client(fake, "anthropic"), request)
    assert outcome.text == "Done."
    assert fake.requests[0].results == ["Error: Timed out."]
    assert fake.requests[0].items[-1].kind == "media"


@pytest.mark.parametrize(("text", "expected_request_count"), [("", 3), ("Reading.", 1)])
async def test_schema_enforcement_failure_runs_no_tool_call(
    fake, start_chat, monkeypatch, text, expected_request_count
):
    monkeypatch.setattr("leanchat.providers.client.FIRST_RETRY_DELAY_S", 0)
    fake.queue_responses(*[FakeReply(text, [create_read_call(0)], stop="schema_failure")] * 3)
    driver = await start_chat()
    finished = await driver.try_send_message("Read it.")
    assert await driver.load_tool_results() == []
    assert "did not match the requested schema" in finished.error.message
    assert len(fake.requests) == expected_request_count


async def test_gemini_search_is_reported_once_in_the_reply_that_ran_it(fake, start_chat):
    fake.models = ["gemini-3.5-flash"]
    driver = await start_chat("gemini")
    await driver.engine.chats.update_options(driver.chat_id, provider_search=True)
    fake.queue_responses(
        FakeReply(calls=[create_read_call(0)], search_queries=["tides"]), "High at noon."
    )
    await driver.send_message("When is high tide?")
    fake.queue_responses(FakeReply("Still noon.", search_queries=["tides"]))
    await driver.send_message("Check again.")
    labels = [
        [part.label for part in message.parts if isinstance(part, OpaquePart) and part.label]
        for message in await driver.load_history()
        if message.reply
    ]
    assert labels == [["Searched the web for “tides”"], [], ["Searched the web for “tides”"]]


async def test_empty_gemini_query_is_not_billed(fake):
    fake.queue_responses(FakeReply("Noon.", search_queries=["tides", " "]))
    request = ModelRequest(
        support.create_model("gemini", "gemini-3.5-flash"), (support.create_user_message("Hi"),)
    )
    assert (
        await support.collect_stream(create_client(fake, "gemini"), request)
    ).reply.search_count == 1


@pytest.mark.parametrize("effort", [None, "none", "high"])
async def test_gemini_image_model_gets_no_thinking_config(fake, effort):
    model = support.create_model("gemini", "gemini-2.5-flash-image")
    request = ModelRequest(model, (support.create_user_message("Draw a cat."),), effort=effort)
    await support.collect_stream(create_client(fake, "gemini"), request)
    assert [received.rejection for received in fake.requests] == [""]


async def test_gemini_listing_without_thinking_field_disables_efforts(fake):
    fake.models = ["gemini-2.5-flash-image", "gemini-2.5-flash"]
    listed_models = await create_client(fake, "gemini").list_models()
    assert [listed.efforts for listed in listed_models] == [(), None]


async def test_rejected_thinking_config_is_dropped_on_retry(fake):
    fake.queue_responses(ErrorResponse(400, "Thinking is not enabled for this model."))
    request = ModelRequest(
        support.create_model("gemini", "gemini-9-image"), (support.create_user_message("Hi"),)
    )
    assert (await support.collect_stream(create_client(fake, "gemini"), request)).text == "Done."
    configs = [received.body["generationConfig"] for received in fake.requests]
    assert ["thinkingConfig" in config for config in configs] == [True, False]


@pytest.mark.parametrize(
    ("hosted_id", "vendor_id"),
    [
        ("anthropic.claude-opus-5-5", "claude-opus-5-5"),
        ("us.anthropic.claude-opus-5-v1:0", "claude-opus-5"),
        ("bedrock/global.anthropic.claude-opus-4-1-20250805-v1:0", "claude-opus-4-1-20250805"),
        ("claude-opus-5@20260801", "claude-opus-5"),
        ("databricks-claude-sonnet-4-6", "claude-sonnet-4-6"),
    ],
)
def test_hosted_claude_id_has_the_capabilities_of_the_vendor_id(hosted_id, vendor_id):
    expected = replace(support.create_model("anthropic", vendor_id), id=hosted_id, name=hosted_id)
    assert support.create_model("anthropic", hosted_id) == expected


def test_model_distilled_from_claude_is_not_treated_as_claude():
    assert not support.create_model("compatible", "qwen3-14b-claude-sonnet-4-distill").efforts


@pytest.mark.parametrize(
    ("model_id", "expected_rejection_count"), [("anthropic.claude-opus-5-5", 0), ("team-alias", 1)]
)
async def test_reasoning_binding_is_known_or_learned_after_one_rejection(
    fake, start_chat, open_chat, model_id, expected_rejection_count
):
    fake.models = [model_id]
    driver = await start_chat(context_settings="native = false\ntrigger = 0\nkeep = 1")
    for _ in range(2):
        fake.queue_responses(
            *(
                FakeReply(calls=[create_read_call(index)], reasoning=f"Step {index}.")
                for index in range(6)
            )
        )
        await driver.send_message("Read the notes.")
        assert (await driver.load_edit_kinds()).count("cleared") >= 3
        driver = await open_chat()
    assert len(fake.rejections) == expected_rejection_count


async def test_corrupt_signature_is_not_learned_as_reasoning_binding(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(ErrorResponse(400, "Invalid `signature` in `thinking` block."))
    await driver.send_message("Hi")
    assert not (await driver.engine.models.describe_model("anthropic/fake-model")).binds_reasoning


async def test_provider_searches_do_not_invalidate_the_cache_between_clearings(fake, start_chat):
    fake.models = ["claude-opus-5-5"]
    driver = await start_chat(context_settings="trigger = 20000")
    await driver.engine.chats.update_options(driver.chat_id, provider_search=True)
    fake.queue_responses(
        *(
            FakeReply(calls=[create_read_call(index)], search_queries=[f"q{index}"])
            for index in range(30)
        )
    )
    await driver.send_message("Read the notes.")
    assert "cleared" in await driver.load_edit_kinds()
    cache_misses = [
        current
        for previous, current in pairwise(fake.requests)
        if current.cached_tokens < previous.tokens
    ]
    assert 1 <= len(cache_misses) <= 3


AZURE_DEPLOYMENTS = {"search": "text-embedding-3-large", "old": "gpt-4o", "prod": "gpt-5.4"}


async def test_azure_lists_suggests_and_describes_deployments(fake, home, open_chat):
    fake.models, fake.deployments = ["gpt-5.5", "gpt-5.4", "gpt-4o"], AZURE_DEPLOYMENTS
    options = {"preset": "azure", "base_url": fake.url, "key_env": KEY_VARIABLE}
    write_settings(home, "prod", {"azure": options})
    driver = await open_chat()
    probe = await driver.engine.models.probe_connection("azure", ConnectionOptions(**options))
    assert [listed.id for listed in probe.models] == ["old", "prod"]
    assert suggest_model_id(ConnectionOptions(**options), probe.models) == "prod"
    await driver.send_message("Hi")
    expected = replace(support.create_model("openai", "gpt-5.4"), connection="azure", id="prod")
    assert await driver.engine.models.describe_model("azure/prod") == replace(expected, name="prod")


async def test_azure_without_a_deployment_list_offers_no_catalog_model():
    def respond(request):
        if request.url.path == "/openai/v1/models":
            return httpx.Response(200, json={"data": [{"id": "gpt-5.5"}]})
        return httpx.Response(400 if request.method == "POST" else 404, json={})

    probe = await support.create_client(
        support.create_options(preset="azure"), respond
    ).probe_connection()
    assert probe.models == ()


def create_pdf(name, size_bytes):
    return FilePart(name, "application/pdf", f"The text of {name}.", b"0" * size_bytes, pages=1)


def plan_request(api, model_id, attachments):
    """Return the parts that are sent for a chat with one user message per attachment."""
    model = support.create_model(api, model_id)
    history = [
        replace(support.create_user_message(part), position=index + 1)
        for index, part in enumerate(attachments)
    ]
    options = ContextOptions(trigger=model.window_tokens)
    request = plan_context(history, (), options, model, "", (), 0).request
    return [part for turn in adapt_history(request.messages, model) for part in turn.parts]


@pytest.mark.parametrize(
    ("api", "model_id", "size_bytes", "count"),
    [
        ("gemini", "gemini-3.5-flash", 3_000_000, 24),
        ("openai", "gpt-5.4", 3_000_000, 120),
        ("openai", "gpt-5.4", 1, 1500),
    ],
)
def test_images_are_sent_up_to_the_provider_limit(api, model_id, size_bytes, count):
    image = ImagePart("image/png", b"0" * size_bytes, width=32, height=32)
    assert plan_request(api, model_id, [image] * count).count(image) == count
    assert plan_request(api, model_id, [image] * count * 2).count(image) < count * 1.1


@pytest.mark.parametrize(
    ("api", "model_id"), [("gemini", "gemini-3.5-flash"), ("openai", "gpt-5.4")]
)
@pytest.mark.parametrize(
    ("sizes_mb", "expected_names"), [([45], ["0"]), ([55], []), ([30, 30], ["1"])]
)
def test_pdf_files_are_sent_up_to_50_mb_in_total(api, model_id, sizes_mb, expected_names):
    files = [create_pdf(str(index), size * 10**6) for index, size in enumerate(sizes_mb)]
    parts = plan_request(api, model_id, files)
    assert [part.name for part in parts if isinstance(part, FilePart)] == expected_names


async def test_gemini_payload_error_drops_the_oldest_images(fake, start_chat):
    fake.max_request_bytes = 1_000_000
    driver = await start_chat("gemini")
    for index in range(4):
        await driver.send_message(
            "Look.", [ImagePart("image/png", bytes([index]) * 300_000, width=9, height=9)]
        )
    assert fake.rejections
    assert "media" in [item.kind for item in fake.requests[-1].items]
