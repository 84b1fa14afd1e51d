"""A low token count never lowers a known window, and never affects another chat."""

import time

import pytest

from leanchat.core.approval import ApprovalDecision
from tests.support.fake_provider import ErrorResponse
from tests.support.sample_notes import generate_text


def truncate_prompts(fake, window_tokens):
    def create_reply(received):
        received.tokens = min(received.tokens, window_tokens)
        received.cached_tokens = 0
        return "Noted."

    fake.default_response = create_reply


async def send_large_messages(driver, count):
    for seed in range(count):
        await driver.send_message(generate_text(3000, seed))


@pytest.mark.parametrize("source", ["settings", "table"])
async def test_known_window_survives_low_counts(source, fake, start_chat):
    fake.models = ["gpt-5"]
    setting = '[connections.openai.models."gpt-5"]\ncontext_window = 100000'
    driver = await start_chat("openai", settings=setting if source == "settings" else "")
    truncate_prompts(fake, 4000)

    await send_large_messages(driver, 6)

    assert (await driver.load_history())[-1].reply.truncation_suspected
    assert all(generate_text(3000, seed) in fake.requests[-1].text for seed in range(6))
    assert (await driver.engine.models.describe_model("openai/gpt-5")).window_source == source


async def test_repeated_truncation_lowers_an_assumed_window_for_one_chat(
    fake, start_chat, open_chat
):
    fake.reports_window = False
    driver = await start_chat("compatible")
    truncate_prompts(fake, 6000)

    await send_large_messages(driver, 6)

    assert (await driver.engine.context.create_report(driver.chat_id)).size.window == 6000
    assert not (await driver.load_history())[-1].reply.truncation_suspected
    other_chat = await open_chat()
    await other_chat.send_message(generate_text(14_000))
    assert generate_text(14_000) in fake.requests[-1].text


async def test_server_that_always_counts_low_gets_every_message(fake, start_chat):
    fake.token_scale = 0.4
    driver = await start_chat("compatible")

    await send_large_messages(driver, 6)

    assert not (await driver.load_history())[-1].reply.truncation_suspected
    assert all(generate_text(3000, seed) in fake.requests[-1].text for seed in range(6))


async def test_unversioned_window_record_is_ignored(fake, start_chat):
    fake.reports_window = False
    driver = await start_chat("compatible")
    record = {"window_tokens": 2048, "native_clearing": None, "tools": False, "at": time.time()}
    key = "learnt/compatible/fake-model"
    await driver.engine._database.run_write(lambda store: store.key_values.set(key, record))
    driver.decision = ApprovalDecision("deny")

    await driver.send_message(generate_text(14_000))

    assert generate_text(14_000) in fake.requests[-1].text
    assert not fake.requests[-1].tools


async def test_inferred_window_does_not_replace_a_known_window(fake, start_chat):
    fake.models = ["gpt-5"]
    driver = await start_chat("openai")
    fake.queue_responses(
        ErrorResponse(400, "Your input exceeds the context window.", "context_length_exceeded")
    )

    await driver.send_message("Hi")

    assert len(fake.requests) == 2
    assert (await driver.engine.models.describe_model("openai/gpt-5")).window_source == "table"
