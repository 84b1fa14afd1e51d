"""The spending cap applies to every request of a run."""

import json

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.chats import Chat
from tests.engine.support import (
    create_read_call,
    create_read_calls,
    format_model_settings,
)
from tests.support.fake_provider import FakeReply, RawResponse
from tests.support.polling import wait_until


def format_price_settings(cap_usd, input_price=0, output_price=0):
    prices = format_model_settings("anthropic", input_price=input_price, output_price=output_price)
    return f"spending_cap = {cap_usd}\n{prices}"


@pytest.mark.parametrize(("choice", "expected_outcome"), [("once", "end"), ("deny", "stopped")])
async def test_run_asks_before_the_request_that_would_exceed_the_cap(
    choice, expected_outcome, fake, start_chat
):
    driver = await start_chat(settings=format_price_settings(3, input_price=1000))
    # With the definitions of all tools, the run would reach the cap twice.
    [toolset] = await driver.engine.list_toolsets(Chat(driver.chat_id))
    other_tools = tuple(tool.name for tool in toolset.tools if tool.name != "read_file")
    await driver.engine.chats.update_options(driver.chat_id, disabled_tools=other_tools)
    driver.decision = ApprovalDecision(choice)
    fake.queue_responses(*create_read_calls(3))

    finished = await driver.try_send_message("Read")

    assert finished.outcome == expected_outcome
    assert [request.topic for request in driver.input_requests] == ["cost"]
    totals = await driver.engine.usage.get_chat_totals(driver.chat_id)
    assert totals.usage == finished.usage
    assert totals.cost_usd > 3 if choice == "once" else 0 < totals.cost_usd <= 3


async def test_first_request_asks_if_it_alone_would_exceed_the_cap(fake, start_chat):
    driver = await start_chat(settings=format_price_settings(1, input_price=100))
    driver.decision = ApprovalDecision("deny")

    finished = await driver.try_send_message("word " * 20_000)

    assert (finished.outcome, fake.requests, finished.unstored_messages) == ("stopped", [], ())
    assert [message.role for message in await driver.load_history()] == ["user"]


async def test_cap_of_zero_never_asks(fake, start_chat):
    driver = await start_chat(settings=format_price_settings(0, input_price=100_000))

    await driver.send_message("Hello")

    assert not driver.input_requests


async def test_failed_attempts_count_toward_the_cap(fake, start_chat):
    driver = await start_chat(settings=format_price_settings(3, input_price=100))
    driver.decision = ApprovalDecision("deny")
    fake.default_response = FakeReply(failure="error")

    finished = await driver.try_send_message("word " * 20_000)

    assert (finished.outcome, len(fake.requests)) == ("stopped", 1)


async def test_title_is_not_requested_over_the_cap(fake, start_chat, caplog):
    driver = await start_chat(settings=format_price_settings(2, output_price=1000), titles=True)
    fake.queue_responses("word " * 3000)

    await driver.send_message("Hello")
    await wait_until(lambda: fake.title_requests or "spending cap" in caplog.text)

    assert not fake.title_requests
    assert (await driver.engine.chats.get_chat(driver.chat_id)).title == "Hello"


async def test_unknown_price_counts_at_the_fallback_price(fake, start_chat):
    driver = await start_chat("compatible", settings="spending_cap = 0.5")
    driver.decision = ApprovalDecision("deny")
    fake.default_response = create_read_call(1)

    finished = await driver.try_send_message("word " * 20_000)

    assert finished.outcome == "stopped"
    assert 60_000 < finished.usage.input <= 100_000
    assert "$5 per million input tokens" in driver.input_requests[0].prompt.body
    assert {message.reply.cost_usd for message in await driver.load_history() if message.reply} == {
        None
    }


async def test_only_the_first_100_calls_of_a_reply_run(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses([create_read_call(1)] * 130)

    await driver.send_message("List")

    results = await driver.load_tool_results()
    assert [result.outcome for result in results] == ["done"] * 100 + ["failed"] * 30
    assert "first 100 calls" in fake.requests[-1].results[-1]


async def test_generated_image_is_billed_at_the_image_price(fake, start_chat):
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    chunk = {
        "candidates": [{"content": {"parts": [image]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": 20,
            "candidatesTokenCount": 1320,
            "candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 1120}],
        },
    }
    fake.queue_responses(RawResponse(f"data: {json.dumps(chunk)}\n\n"))
    driver = await start_chat("gemini")
    await driver.engine.chats.update_options(driver.chat_id, model="gemini/gemini-3.1-flash-image")

    await driver.send_message("Draw")

    expected_usd = (20 * 0.5 + 200 * 3 + 1120 * 60) / 1e6
    assert (await driver.load_history())[-1].reply.cost_usd == pytest.approx(expected_usd)
    assert (await driver.engine.usage.get_chat_totals(driver.chat_id)).cost_usd == pytest.approx(
        expected_usd
    )
