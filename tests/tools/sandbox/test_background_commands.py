"""Commands that run after their call has returned."""

import pytest

from leanchat.tools.commands import output, service
from tests.tools.sandbox.support import run_command, start_command


async def read_output(harness, command_id, wait_s=60):
    return await harness.call_expecting_success(
        "read_command_output", command_id=command_id, wait_s=wait_s
    )


@pytest.mark.parametrize("has_sandbox", [True, False])
async def test_each_read_returns_the_new_output_and_the_status(harness, has_sandbox):
    harness.options |= {"sandbox": has_sandbox, "command_timeout_s": 0.01}
    command = "echo first; until [ -e go ]; do sleep 0.02; done; echo second; exit 3"
    command_id = await start_command(harness, command)
    assert await read_output(harness, command_id) == "first\n[Still running.]"
    assert await read_output(harness, command_id, 0) == "[Still running, with no new output.]"
    harness.create_file("go")
    await harness.registry.commands.get_command(harness.chat_id, command_id).task
    assert await read_output(harness, command_id) == "second\n[Exit code 3.]"


async def test_stop_kills_a_detached_daemon_too(harness):
    command_id = await start_command(harness, "setsid flock lock sh -c 'echo; sleep 300' & wait")
    await read_output(harness, command_id)
    assert await run_command(harness, "flock -n lock true") == "[Exit code 1.]"
    assert (
        await harness.call_expecting_success("stop_command", command_id=command_id) == "[Stopped.]"
    )
    assert await run_command(harness, "flock -n lock echo free") == "free"


async def test_unread_output_is_bounded(harness, monkeypatch):
    monkeypatch.setattr(output, "MAX_UNREAD_BYTES", 10)
    command_id = await start_command(harness, "yes | head -c 1000; printf end")
    await harness.registry.commands.get_command(harness.chat_id, command_id).task
    text = await read_output(harness, command_id)
    assert text == "[993 bytes of output were dropped.]\n\ny\ny\ny\nend\n[Exit code 0.]"


async def test_commands_are_limited_and_private_to_their_chat(harness, monkeypatch):
    monkeypatch.setattr(service, "MAX_RUNNING_COMMANDS", 1)
    command_id = await start_command(harness, "sleep 300")
    assert "stop one first" in await run_command(harness, "sleep 300", background=True)
    harness.chat_id = "chat-2"
    assert "has no command" in await harness.call_expecting_error(
        "stop_command", command_id=command_id
    )
