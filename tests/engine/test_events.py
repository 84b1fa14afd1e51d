"""The order and the payloads of a run's events."""

from leanchat.core.approval import ApprovalDecision, ApprovalRequest
from leanchat.core.events import (
    AttemptFailed,
    InputRequested,
    InputResolved,
    RunFinished,
    RunStarted,
    ToolCallFinished,
    ToolCallStarted,
)
from tests.engine.support import create_read_call
from tests.support.fake_provider import ErrorResponse, FakeCall, FakeReply
from tests.support.polling import wait_until

TRANSITION_EVENTS = (
    RunStarted,
    AttemptFailed,
    ToolCallStarted,
    InputRequested,
    InputResolved,
    ToolCallFinished,
    RunFinished,
)
WRITE_CALL = FakeCall("write_file", {"path": "new.txt", "content": "text"})


def filter_events(driver, event_types=TRANSITION_EVENTS):
    return [event for event in driver.events if isinstance(event, event_types)]


async def test_each_transition_is_emitted_once_with_its_payload(fake, start_chat):
    driver = await start_chat()
    rate_limit = ErrorResponse(429, "Slow down", headers={"retry-after-ms": "10"})
    fake.queue_responses(rate_limit, WRITE_CALL)

    finished = await driver.send_message("Write")

    events = filter_events(driver)
    assert tuple(map(type, events)) == TRANSITION_EVENTS
    _, attempt_failed, call_started, requested, resolved, call_finished, last_event = events
    _, reply, tool_message, _ = await driver.load_history()
    assert attempt_failed.retry.attempt == 1
    assert (call_started.call,) == reply.calls
    assert isinstance(requested.request, ApprovalRequest)
    assert requested.request.call_id == call_started.call.id
    assert (resolved.request, resolved.decision) == (requested.request, ApprovalDecision("once"))
    assert call_finished.result == tool_message.result
    assert last_event is finished


async def test_stop_resolves_concurrent_requests_without_a_decision(fake, start_chat):
    driver = await start_chat(tool_settings="run_command = true")
    driver.decision = None
    fake.queue_responses([FakeCall("run_command", {"command": f"echo {word}"}) for word in "ab"])
    driver.start_run("Run both")
    await wait_until(lambda: len(driver.input_requests) == 2)

    await driver.stop_run()

    assert [event.unresolved_count for event in filter_events(driver, InputRequested)] == [1, 2]
    assert [event.decision for event in filter_events(driver, InputResolved)] == [None, None]


async def test_skipped_call_finishes_without_starting(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("Reading", [create_read_call(1)], stop="length"))

    await driver.try_send_message("Read")

    assert list(map(type, filter_events(driver))) == [RunStarted, ToolCallFinished, RunFinished]
