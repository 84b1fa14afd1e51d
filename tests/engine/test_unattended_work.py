"""Auto mode, the sandbox, checkpoints and the tools for long work, used together."""

import sys

import pytest

from tests.engine.support import format_model_settings
from tests.support.fake_provider import FakeCall
from tests.support.file_tree import read_tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")

ALL_TOOLS = "fetch_url = true\nweb_search = true\nrun_command = true\n"
AUTO_SETTINGS = f"{ALL_TOOLS}permission_mode = 'auto'"


async def undo_turn(driver):
    """Return the names of the restored files."""
    checkpoints = driver.engine.tools.checkpoints
    [turn] = await checkpoints.load_turns([await driver.load_history()])
    return (await checkpoints.restore_turn(turn, "undo")).restored_names


async def test_commands_of_a_tasks_script_run_unasked_and_are_undone(
    fake, start_chat, notes_directory
):
    driver = await start_chat(tool_settings=AUTO_SETTINGS)
    before = read_tree(notes_directory)
    code = "write_file(path='a', content='x')\nrun_command(command='cp a b')"
    fake.queue_responses(
        FakeCall("delegate_task", {"task": "Copy it"}), FakeCall("run_python", {"code": code})
    )
    await driver.send_message("Go")
    assert driver.input_requests == []
    assert await undo_turn(driver) == ["a", "b"]
    assert read_tree(notes_directory) == before


async def test_command_runs_in_a_4k_window_with_all_built_in_tools(fake, start_chat):
    fake.window_tokens = 4096
    settings = format_model_settings("compatible", context_window=4096)
    driver = await start_chat("compatible", settings=settings, tool_settings=AUTO_SETTINGS)
    fake.queue_responses(
        FakeCall("run_command", {"command": "touch a"}),
        FakeCall("find_tools", {"query": "move file"}),
        FakeCall("call_tool", {"name": "move_file", "arguments": {"path": "a", "new_path": "b"}}),
    )
    await driver.send_message("Go")
    assert fake.requests[0].tools.keys() >= {"read_file", "edit_file", "run_command"}
    assert "new_path" in fake.requests[2].results[-1]
    assert fake.rejections == driver.input_requests == []
    assert await undo_turn(driver) == ["b"]


async def test_command_that_fails_in_read_only_mode_is_told_of_the_mode(fake, start_chat):
    driver = await start_chat(tool_settings=f"{ALL_TOOLS}permission_mode = 'read-only'")
    fake.queue_responses(FakeCall("run_command", {"command": "touch a"}))
    await driver.send_message("Go")
    assert "read-only mode" in fake.requests[1].results[0]
