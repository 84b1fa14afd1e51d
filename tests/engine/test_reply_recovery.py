"""The agent loop on replies that make no progress, and on content recovered from their text."""

import base64
import io
import json

import PIL.Image
import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.events import DeltaReceived
from leanchat.core.messages import Message
from leanchat.core.parts import ToolCall, ToolResult
from leanchat.core.request import TextDelta
from leanchat.engine.runs.reply_monitor import (
    EMPTY_REPLY_NOTE,
    REPEATED_CALLS_NOTE,
    UNCONFIRMED_CALL_NOTE,
    ReplyMonitor,
)
from tests.engine.support import create_read_call, every_api
from tests.providers.support import encode_sse
from tests.support.fake_provider import FakeCall, FakeReply, RawResponse

WRITE_MARKUP = (
    '<tool_call>{"name": "write_file", "arguments": {"path": "new.txt", "content": "x"}}'
    "</tool_call>"
)
MISSING_FILE_CALL = FakeCall("read_file", {"path": "missing.txt"})


def list_noted_requests(fake, note):
    """Return the indexes of the requests that contain `note`."""
    bodies = (json.dumps(received.body) for received in fake.requests)
    return [index for index, body in enumerate(bodies) if note in body]


@every_api
@pytest.mark.parametrize("choice", ["once", "deny"])
async def test_recovered_call_needs_approval(fake, start_chat, notes_directory, api, choice):
    driver = await start_chat(api)
    driver.decision = ApprovalDecision(choice)
    fake.queue_responses(f"I will write it.\n{WRITE_MARKUP}", "Done.")
    await driver.send_message("Write a file")

    assert len(driver.input_requests) == 1
    assert (notes_directory / "new.txt").exists() == (choice == "once")
    assert "<tool_call>" not in json.dumps(fake.requests[-1].body)


@every_api
async def test_ambiguous_call_runs_only_once_the_model_confirms_it(fake, start_chat, api):
    driver = await start_chat(api)
    fake.queue_responses(f"Voy a escribirlo.\n{WRITE_MARKUP}", WRITE_MARKUP, "Done.")
    await driver.send_message("Write a file")

    assert list_noted_requests(fake, UNCONFIRMED_CALL_NOTE) == [1, 2]
    assert [result.outcome for result in await driver.load_tool_results()] == ["done"]


async def test_repeated_example_is_the_final_reply(fake, start_chat):
    driver, example = await start_chat("compatible"), f"For example:\n{WRITE_MARKUP}"
    fake.queue_responses(example, example)
    assert (await driver.send_message("How is a call written?")).text == example
    assert await driver.load_tool_results() == []


@every_api
@pytest.mark.parametrize("empty_reply", [FakeReply(), FakeReply(" \n", reasoning="Hm.")])
async def test_empty_reply_is_requested_again_once(fake, start_chat, api, empty_reply):
    driver = await start_chat(api)
    fake.queue_responses(create_read_call(1), empty_reply, "Found it.")
    assert (await driver.send_message("Read it")).text == "Found it."
    assert list_noted_requests(fake, EMPTY_REPLY_NOTE) == [2]

    fake.queue_responses(empty_reply, empty_reply)
    assert (await driver.try_send_message("And now?")).outcome == "empty"


@every_api
async def test_equal_failing_calls_get_a_note_and_then_pause(fake, start_chat, api):
    driver = await start_chat(api)
    fake.queue_responses(*[MISSING_FILE_CALL] * 5)
    assert (await driver.try_send_message("Read it")).outcome == "loop"
    assert list_noted_requests(fake, REPEATED_CALLS_NOTE) == [3, 4]

    fake.queue_responses(MISSING_FILE_CALL, "It is missing.")
    driver.runs.resume_chat(driver.chat_id)
    assert (await driver.wait_for_run()).outcome == "end"


async def test_cycle_of_successful_calls_gets_a_note_and_goes_on(fake, start_chat):
    driver = await start_chat("compatible")
    fake.queue_responses(*[create_read_call(1), create_read_call(2)] * 6, "Done.")
    await driver.send_message("Read them")
    assert list_noted_requests(fake, REPEATED_CALLS_NOTE)[0] == 6


async def test_equal_calls_between_edits_are_not_a_loop(fake, start_chat):
    driver = await start_chat("compatible")
    for index in range(6):
        edit = FakeCall("write_file", {"path": f"new{index}.txt", "content": "x"})
        fake.queue_responses(edit, MISSING_FILE_CALL)
    fake.queue_responses("Done.")
    await driver.send_message("Fix it")
    assert list_noted_requests(fake, REPEATED_CALLS_NOTE) == []


async def test_polling_a_background_command_is_not_a_loop(fake, start_chat):
    driver = await start_chat("compatible")
    fake.queue_responses(*[FakeCall("read_command_output", {"command_id": "1"})] * 6, "Done.")
    await driver.send_message("Wait for it")
    assert list_noted_requests(fake, REPEATED_CALLS_NOTE) == []


@pytest.mark.parametrize(
    ("name", "text_template", "duration_s", "is_loop"),
    [
        ("poll", "running", 0, False),
        ("check", "{index}%", 0, False),
        ("check", "running", 5, False),
        ("check", "running", 0, True),
    ],
)
def test_polling_is_not_a_loop(name, text_template, duration_s, is_loop):
    monitor = ReplyMonitor(lambda call: call.name == "poll")
    for index in range(20):
        text = text_template.format(index=index)
        result = ToolResult("1", name, text, outcome="failed", duration_s=duration_s)
        monitor.record_round([ToolCall("1", name, {})], [Message("tool", (result,))])
    assert monitor.is_looping == is_loop


async def test_omitted_opening_tag_is_learned_and_unlearned(fake, start_chat):
    driver = await start_chat("compatible")
    streamed_texts = []
    for reply in ("Hm. Sum.\n</think>\n\n42.", "Hm. Sum.\n</think>\n\n42.", "42.", "42."):
        driver.events.clear()
        fake.queue_responses(reply)
        assert (await driver.send_message("17 + 25?")).text == "42."
        deltas = [event.delta for event in driver.events if isinstance(event, DeltaReceived)]
        streamed_texts.append("".join(d.text for d in deltas if isinstance(d, TextDelta)))
    assert streamed_texts[1:] == ["42."] * 3
    assert all(isinstance(delta, TextDelta) for delta in deltas)


async def test_partial_reply_stores_reclassified_reasoning_once(fake, start_chat):
    driver = await start_chat("compatible")
    fake.queue_responses(FakeReply(["Hm.", "\n</think>", "It is"], failure="cut"))
    await driver.try_send_message("17 + 25?")
    parts = (await driver.load_history())[-1].parts
    assert [(part.kind, part.text) for part in parts] == [("reasoning", "Hm.\n"), ("text", "It is")]


@every_api
async def test_generated_image_is_sent_back_to_any_model(fake, start_chat, api):
    buffer = io.BytesIO()
    PIL.Image.new("RGB", (30, 20)).save(buffer, "PNG")
    data = base64.b64encode(buffer.getvalue()).decode()
    delta = {"images": [{"image_url": {"url": f"data:image/png;base64,{data}"}}]}
    driver = await start_chat(*dict.fromkeys(("compatible", api)))
    fake.queue_responses(
        RawResponse(encode_sse({"choices": [{"delta": delta, "finish_reason": "stop"}]})), "Black."
    )
    await driver.send_message("Draw a logo")
    await driver.engine.chats.switch_model(driver.chat_id, f"{api}/fake-model")
    await driver.send_message("What colour is it?")

    assert (await driver.load_history())[1].attachments[0].data == buffer.getvalue()
    assert json.dumps(fake.requests[-1].body).count(data) == 1
