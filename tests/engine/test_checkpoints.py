"""Which turn the engine gives a change to, and when it erases checkpoints."""

import sys

import pytest

from leanchat.core.messages import split_turns
from tests.support.fake_provider import FakeCall

WRITE_CALL = FakeCall("write_file", {"path": "a.txt", "content": "written-text"})


async def list_changed_names(driver, chat_id=None):
    messages = (await driver.engine.history.load_page(chat_id or driver.chat_id, 1)).messages
    turns = await driver.engine.tools.checkpoints.load_turns(split_turns(messages))
    return [[file.name for file in turn.files] if turn else [] for turn in turns]


@pytest.mark.parametrize(
    "responses",
    [
        [FakeCall("delegate_task", {"task": "Write it"}), WRITE_CALL, "Written."],
        [FakeCall("run_python", {"code": "write_file(path='a.txt', content='x')"})],
    ],
)
async def test_indirect_change_belongs_to_the_turn(fake, start_chat, responses):
    driver = await start_chat()
    await driver.send_message("Hello")
    fake.queue_responses(*responses)
    await driver.send_message("Write")
    assert await list_changed_names(driver) == [[], ["a.txt"]]


async def test_each_branch_has_its_own_changes_and_a_fork_shares_them(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(WRITE_CALL)
    await driver.send_message("Write")
    history = await driver.load_history()
    fork = await driver.engine.chats.fork_chat(driver.chat_id, history[-1].id)
    fake.queue_responses(FakeCall("write_file", {"path": "b.txt", "content": "x"}))
    driver.runs.retry_message(driver.chat_id, history[1].id)
    await driver.wait_for_run()
    assert await list_changed_names(driver) == [["b.txt"]]
    assert await list_changed_names(driver, fork.id) == [["a.txt"]]


async def test_checkpoints_are_erased_with_the_chat_but_not_before(fake, start_chat):
    driver = await start_chat()
    engine = driver.engine
    fake.queue_responses(WRITE_CALL)
    await driver.send_message("Write")
    await engine.chats.delete_chat(driver.chat_id)
    await engine.chats.erase_deleted_chats()
    assert b"written-text" in engine.directories.checkpoints_file.read_bytes()
    await engine.chats.erase_deleted_chats(older_than_s=0)
    assert b"written-text" not in engine.directories.checkpoints_file.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
async def test_users_edit_beside_a_background_command_is_not_undone(
    fake, start_chat, notes_directory
):
    driver = await start_chat(tool_settings="run_command = true")

    def edit_between_rounds(request):
        (notes_directory / "mine").write_text("x")
        return FakeCall("stop_command", {"command_id": "c1"})

    start_call = FakeCall("run_command", {"command": "sleep 600", "background": True})
    fake.queue_responses(start_call, WRITE_CALL, edit_between_rounds)
    await driver.send_message("Start")
    assert [result.outcome for result in await driver.load_tool_results()] == ["done"] * 3
    checkpoints = driver.engine.tools.checkpoints
    [turn] = await checkpoints.load_turns([await driver.load_history()])
    report = await checkpoints.restore_turn(turn, "undo")
    assert report.restored_names == ["a.txt"]
    assert [(file.name, file.is_uncertain) for file in report.skipped_files] == [("mine", True)]
