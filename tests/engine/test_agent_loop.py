"""The agent loop on the fake provider: rounds, Stop, queued messages and errors."""

import asyncio
import json
import sys
import time

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.errors import ContextOverflowError, LeanchatError
from leanchat.core.events import DeltaReceived, MessageStored
from leanchat.core.usage import Usage
from tests.engine.support import (
    create_read_call,
    create_read_calls,
    every_api,
    load_texts,
)
from tests.support.fake_provider import ErrorResponse, FakeCall, FakeReply, RawResponse
from tests.support.polling import wait_until
from tests.support.sample_notes import format_fact

SLEEP_CALL = FakeCall(
    "run_command", {"command": f'"{sys.executable}" -c "import time; time.sleep(60)"'}
)


@every_api
async def test_run_executes_calls_until_a_reply_has_none(api, fake, start_chat):
    driver = await start_chat(api)
    fake.queue_responses(
        FakeReply("Looking.", [create_read_call(1), create_read_call(2)], "Two files."),
        "Both are read.",
    )

    finished = await driver.send_message("Read two notes")

    history = await driver.load_history()
    assert [message.role for message in history] == [
        "user",
        "assistant",
        "tool",
        "tool",
        "assistant",
    ]
    assert [format_fact(index) in fake.requests[1].results[index - 1] for index in (1, 2)] == [
        True,
        True,
    ]
    assert finished.text == "Both are read."
    assert finished.usage.input == sum(received.tokens for received in fake.requests)
    assert finished.usage == history[1].reply.usage + history[4].reply.usage
    assert [event.message for event in driver.events if isinstance(event, MessageStored)] == history
    streamed_text = "".join(
        event.delta.text for event in driver.events if isinstance(event, DeltaReceived)
    )
    assert streamed_text == "Two files.Looking.Both are read."
    assert driver.input_requests == []


@every_api
async def test_each_request_extends_the_cached_prefix(api, fake, start_chat):
    driver = await start_chat(api)
    fake.queue_responses(create_read_call(1), "One.", create_read_call(2), "Two.")
    await driver.send_message("First")
    await driver.send_message("Second")

    for earlier, later in zip(fake.requests, fake.requests[1:], strict=False):
        assert later.cached_tokens == earlier.tokens
    assert fake.requests[-1].text.count("Today is") == 1
    assert "Today" not in fake.requests[-1].system
    assert (await driver.load_history())[0].text == "First"


async def test_invalid_calls_become_error_results(fake, start_chat):
    driver = await start_chat("compatible")
    driver.decision = ApprovalDecision("deny", "Not that file.")
    fake.queue_responses(
        [
            FakeCall("no_such_tool"),
            FakeCall("read_file", '{"path": "note1'),
            FakeCall("read_file", {"paht": 3}),
            FakeCall("read_file", {"path": "missing.txt"}),
            FakeCall("write_file", {"path": "new.txt", "content": "x"}),
        ]
    )

    await driver.send_message("Go")

    assert sorted(result.outcome for result in await driver.load_tool_results()) == [
        "denied",
        *["failed"] * 4,
    ]
    assert "no_such_tool" in fake.requests[1].results[0]
    assert "Not that file." in fake.requests[1].results[4]


@every_api
async def test_call_in_a_truncated_reply_is_not_executed(api, fake, start_chat, notes_directory):
    driver = await start_chat(api)
    write_call = FakeCall("write_file", {"path": "new.txt", "content": "half"})
    fake.queue_responses(FakeReply("Writing", [write_call], stop="length"))

    assert (await driver.try_send_message("Write it")).outcome == "length"
    driver.runs.resume_chat(driver.chat_id)

    assert (await driver.wait_for_run()).outcome == "end"
    assert not (notes_directory / "new.txt").exists()
    assert "length limit" in fake.requests[1].results[0]


async def test_resume_requests_the_rest_of_a_truncated_reply(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("One, two,", stop="length"), "three.")
    await driver.try_send_message("Count")

    driver.runs.resume_chat(driver.chat_id)
    await driver.wait_for_run()

    assert await load_texts(driver) == [
        "Count",
        "One, two,",
        "Continue.",
        "three.",
    ]


async def test_paused_reply_continues_automatically(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("Searching.", stop="pause"), "Found.")
    assert (await driver.send_message("Search")).text == "Found."


async def test_max_rounds_ends_the_run_and_resume_continues_it(fake, start_chat):
    driver = await start_chat(tool_settings="max_rounds = 3")
    fake.queue_responses(*create_read_calls(4))

    assert (await driver.try_send_message("Read")).outcome == "max_rounds"
    assert len(fake.requests) == len(await driver.load_tool_results()) == 3

    driver.runs.resume_chat(driver.chat_id)
    assert (await driver.wait_for_run()).outcome == "end"
    assert len(await driver.load_tool_results()) == 4


@every_api
async def test_stop_stores_the_partial_reply(api, fake, start_chat):
    driver = await start_chat(api)
    fake.queue_responses(
        FakeReply(["So ", "far", " never"], reasoning="Hm.", failure="hang", fail_after_chunks=3)
    )
    driver.start_run("Talk")
    await wait_until(lambda: "far" in "".join(delta.text for delta in driver.run_state.deltas))

    assert (await driver.stop_run()).outcome == "stopped"

    partial_reply = (await driver.load_history())[-1]
    assert (partial_reply.text, partial_reply.reply.stop) == ("So far", "stopped")
    await driver.send_message("Go on")
    assert "So far" in fake.requests[-1].text


async def test_partial_reply_is_stored_and_then_replaced(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply(["Saved", " early"], failure="hang", fail_after_chunks=1))
    driver.start_run("Talk")
    while len(history := await driver.load_history()) < 2:
        await asyncio.sleep(0.05)
    assert (history[1].text, history[1].reply.stop) == ("Saved", "interrupted")

    fake.unblock_streams()
    await driver.wait_for_run()

    [_, reply] = await driver.load_history()
    assert (reply.id, reply.text, reply.reply.stop) == (history[1].id, "Saved early", "end")


@every_api
async def test_stop_keeps_finished_results_and_interrupts_running_calls(api, fake, start_chat):
    driver = await start_chat(api, tool_settings="run_command = true")
    fake.queue_responses([SLEEP_CALL, create_read_call(1), SLEEP_CALL])
    driver.start_run("Go")
    await wait_until(lambda: len(driver.input_requests) == 2 and len(driver.run_state.calls) == 2)

    await driver.stop_run()
    await driver.send_message("Again")

    assert [result.outcome for result in await driver.load_tool_results()] == [
        "done",
        "interrupted",
        "interrupted",
    ]
    assert format_fact(1) in fake.requests[-1].results[1]


async def test_stopped_command_keeps_its_output_and_approval(fake, start_chat):
    driver = await start_chat(tool_settings="run_command = true")
    fake.queue_responses(
        FakeCall("run_command", {"command": f"echo begun && {SLEEP_CALL.arguments['command']}"})
    )
    driver.start_run("Go")
    await wait_until(
        lambda: any("begun" in call.output for call in driver.run_state.calls.values())
    )

    await driver.stop_run()

    [result] = await driver.load_tool_results()
    assert (result.outcome, result.allowed_by) == ("interrupted", "once")
    assert "begun" in result.text


async def test_call_timer_restarts_after_approval(fake, start_chat):
    driver = await start_chat(tool_settings="run_command = true")
    driver.decision = None
    fake.queue_responses(SLEEP_CALL)
    driver.start_run("Wait")
    [request] = await wait_until(lambda: driver.run_state.input_requests)
    [running_call], approved_at = driver.run_state.calls.values(), time.time()

    driver.runs.resolve_input(driver.chat_id, request.id, ApprovalDecision("once"))

    await wait_until(lambda: not driver.run_state.input_requests)
    assert running_call.started_at >= approved_at


async def test_stop_withdraws_an_approval_request(fake, start_chat, notes_directory):
    driver = await start_chat()
    driver.decision = None
    fake.queue_responses(FakeCall("write_file", {"path": "new.txt", "content": "x"}))
    driver.start_run("Write")
    [request] = await wait_until(lambda: driver.run_state.input_requests)

    await driver.stop_run()
    driver.runs.resolve_input(driver.chat_id, request.id, ApprovalDecision("once"))

    assert [result.outcome for result in await driver.load_tool_results()] == ["interrupted"]
    assert not (notes_directory / "new.txt").exists()


async def test_stop_after_any_event_leaves_a_valid_history(fake, start_chat):
    driver = await start_chat("compatible")
    lengths = set()
    for event_count in range(24):
        driver.chat_id = (await driver.engine.chats.create_chat()).id
        fake.default_response = FakeReply(
            "Reading on.", [create_read_call(1), create_read_call(2)], "Next."
        )
        initial_event_count = len(driver.events)
        driver.start_run("First")
        while len(driver.events) - initial_event_count <= event_count:
            await asyncio.sleep(0)

        finished = await driver.stop_run()

        history = await driver.load_history()
        lengths.add(len(history))
        assert finished.outcome == "stopped"
        assert [
            message.text
            for message in (*history, *finished.unstored_messages)
            if message.role == "user"
        ] == ["First"]
        assert sum(len(message.calls) for message in history) == sum(
            message.role == "tool" for message in history
        )
        fake.default_response = "Done."
        await driver.send_message("Second")
    assert {0, 1, 4} <= lengths


async def test_queued_message_is_sent_in_the_next_round(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("Reading", [create_read_call(1)], failure="hang"))
    driver.start_run("First")
    await wait_until(fake.stream_blocked.is_set)
    driver.start_run("Also this")
    driver.start_run("Not this")
    assert driver.runs.remove_queued_message(driver.chat_id, driver.run_state.queued_messages[1])

    fake.unblock_streams()
    await driver.wait_for_run()

    assert [item.kind for item in fake.requests[1].items][-2:] == ["result", "user"]
    assert fake.requests[1].prompt == "Also this"
    assert "Not this" not in fake.requests[1].text


async def test_queued_message_resets_the_round_count(fake, start_chat):
    driver = await start_chat(tool_settings="max_rounds = 2")
    fake.queue_responses(
        create_read_call(0),
        FakeReply("Reading", [create_read_call(1)], failure="hang"),
        create_read_call(2),
    )
    driver.start_run("First")
    await wait_until(fake.stream_blocked.is_set)
    driver.start_run("And the third")

    fake.unblock_streams()

    assert (await driver.wait_for_run()).outcome == "end"
    assert len(await driver.load_tool_results()) == 3


async def test_command_does_not_inherit_a_key_variable(fake, start_chat, monkeypatch):
    # The name does not look like that of a secret.
    monkeypatch.setenv("OFFICE", "opensesame")
    monkeypatch.setenv("COLOUR", "turquoise")
    connection_settings = '[connections.office]\napi = "openai"\nkey_env = "OFFICE"'
    driver = await start_chat(settings=connection_settings, tool_settings="run_command = true")
    command = f'"{sys.executable}" -c "import os; print(*os.environ.values())"'
    fake.queue_responses(FakeCall("run_command", {"command": command}))

    await driver.send_message("Show the environment")

    [result] = await driver.load_tool_results()
    assert "turquoise" in result.text
    assert "opensesame" not in result.text


async def test_queued_message_is_answered_or_returned_after_stop(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("One", failure="hang"))
    driver.start_run("First")
    await wait_until(fake.stream_blocked.is_set)
    driver.start_run("Taken back")
    assert [message.text for message in (await driver.stop_run()).unstored_messages] == [
        "Taken back"
    ]

    fake.queue_responses(FakeReply("Two", failure="hang"), "Three")
    driver.start_run("Second")
    await wait_until(lambda: driver.run_state.deltas)
    driver.start_run("Third")
    fake.unblock_streams()
    assert (await driver.wait_for_run()).text == "Three"


@every_api
async def test_incomplete_stream_keeps_its_text_and_usage_but_executes_no_call(
    api, fake, start_chat
):
    driver = await start_chat(api)
    fake.queue_responses(
        create_read_call(1), FakeReply("Half a thought", [create_read_call(2)], failure="cut")
    )

    finished = await driver.try_send_message("Go")

    last_message = (await driver.load_history())[-1]
    assert (finished.outcome, last_message.text, last_message.reply.stop) == (
        "error",
        "Half a thought",
        "failed",
    )
    assert finished.usage.input >= fake.requests[0].tokens
    assert len(fake.requests) == 2
    await driver.send_message("Again")
    assert len(await driver.load_tool_results()) == 1


async def test_overflow_after_the_first_delta_is_not_retried(fake, start_chat):
    driver = await start_chat("compatible")
    events = (
        {"choices": [{"delta": {"content": "Half a"}}]},
        {"error": {"message": "Context size has been exceeded."}},
    )
    fake.queue_responses(RawResponse("".join(f"data: {json.dumps(event)}\n\n" for event in events)))

    finished = await driver.try_send_message("Go")

    assert isinstance(finished.error, ContextOverflowError)
    assert await load_texts(driver) == ["Go", "Half a"]


async def test_retry_is_published_and_duplicates_no_message(fake, start_chat):
    driver = await start_chat()
    retries = []
    driver.engine.add_listener(
        lambda _: driver.run_state and retries.append(driver.run_state.retry)
    )
    fake.queue_responses(
        create_read_call(1),
        ErrorResponse(429, "Slow down", headers={"retry-after-ms": "10"}),
        "Done.",
    )

    await driver.send_message("Go")

    assert any(retries)
    assert retries[-1] is None
    assert [message.role for message in await driver.load_history()] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


async def test_invalid_key_is_reported_and_the_message_is_kept(fake, start_chat):
    driver = await start_chat()
    key, fake.key = fake.key, "another"

    finished = await driver.try_send_message("Hello")

    assert (finished.error.remedy, finished.usage) == ("connection", Usage())
    assert "key" in finished.error.message
    assert key not in finished.error.message + finished.error.details
    fake.key = key
    driver.runs.resume_chat(driver.chat_id)
    await driver.wait_for_run()
    assert await load_texts(driver) == ["Hello", "Done."]


async def test_invalid_settings_prevent_the_request_and_keep_the_message(fake, start_chat, home):
    driver = await start_chat()
    (home / "settings.toml").write_text("[context]\ntrigger = 'many'")

    finished = await driver.try_send_message("Hello")

    assert "trigger" in finished.error.message
    assert await load_texts(driver) == ["Hello"]
    assert fake.requests == []


@pytest.mark.parametrize("text", ["", " \n"])
async def test_empty_message_is_rejected(text, start_chat):
    driver = await start_chat()
    with pytest.raises(LeanchatError, match="empty"):
        driver.start_run(text)


async def test_chats_run_concurrently_but_each_has_one_run(fake, start_chat, open_chat):
    first = await start_chat()
    fake.queue_responses(FakeReply("Slow", failure="hang"), "Quick")
    first.start_run("One")
    await wait_until(fake.stream_blocked.is_set)

    assert (await (await open_chat()).send_message("Two")).text == "Quick"
    rejected_run = await (await open_chat(first.chat_id)).try_send_message("Three")

    assert "running" in rejected_run.error.message
    assert [message.text for message in rejected_run.unstored_messages] == ["Three"]
    fake.unblock_streams()
    assert (await first.wait_for_run()).text == "Slow"


async def test_deleting_a_running_chat_stops_it(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("Slow", failure="hang"))
    driver.start_run("One")
    await wait_until(lambda: driver.run_state.deltas)

    await driver.engine.chats.delete_chat(driver.chat_id)
    await driver.wait_for_run()
    await driver.engine.chats.restore_chat(driver.chat_id)

    assert await load_texts(driver) == ["One", "Slow"]


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@every_api
async def test_reply_is_validated_against_the_schema(api, fake, start_chat):
    driver = await start_chat(api)
    fake.queue_responses('```json\n{"n": 1}\n```', '{"n": "one"}', "one")

    assert json.loads((await driver.send_message("Count", schema=SCHEMA)).text) == {"n": 1}
    assert "$.n" in (await driver.try_send_message("Again", schema=SCHEMA)).error.message
    assert "not JSON" in (await driver.try_send_message("Again", schema=SCHEMA)).error.message
