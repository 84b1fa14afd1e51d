"""Revoking a directory takes effect in a reply that is already running."""

from functools import partial

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.chats import ChatOptions
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.polling import wait_until


@pytest.fixture
def private_directory(tmp_path):
    directory = tmp_path / "private"
    directory.mkdir()
    (directory / "diary.txt").write_text("Dear diary")
    return directory


async def grant_directory(driver, owner_kind, directory):
    """Return the coroutine function that revokes the grant."""
    engine, options = driver.engine, ChatOptions(directories=(str(directory),))
    if owner_kind == "settings":
        original = engine.settings.value.tools.folders
        await engine.settings.update_values({("tools", "folders"): (*original, str(directory))})
        return partial(engine.settings.update_values, {("tools", "folders"): original})
    if owner_kind == "project":
        project = await engine.chats.create_project("Project")
        await engine.chats.update_project(project.id, name=project.name, options=options)
        await engine.chats.update_chat(driver.chat_id, project_id=project.id)
    else:
        await engine.chats.update_options(driver.chat_id, directories=options.directories)
    [grant] = await engine.chats.list_directory_grants()
    return partial(engine.chats.revoke_directory_grant, grant)


def create_write_call(path):
    return FakeCall("write_file", {"path": str(path), "content": "text"})


@pytest.mark.parametrize("owner_kind", ["settings", "project", "chat"])
async def test_directory_revoked_during_streaming_is_not_read(
    start_chat, fake, private_directory, owner_kind
):
    driver = await start_chat()
    revoke_grant = await grant_directory(driver, owner_kind, private_directory)
    call = FakeCall("read_file", {"path": str(private_directory / "diary.txt")})
    fake.queue_responses(
        FakeReply(["Let me", " look"], [call], failure="hang", fail_after_chunks=1), "Done."
    )
    driver.start_run("Read it")
    await wait_until(fake.stream_blocked.is_set)
    await revoke_grant()
    fake.unblock_streams()
    await driver.wait_for_run()
    [result] = await driver.load_tool_results()
    assert "outside the granted folders" in result.text


@pytest.mark.parametrize("owner_kind", ["settings", "project", "chat"])
async def test_revocation_withdraws_only_the_approvals_in_that_directory(
    start_chat, fake, notes_directory, private_directory, owner_kind
):
    driver = await start_chat()
    revoke_grant = await grant_directory(driver, owner_kind, private_directory)
    paths = [private_directory / "a.txt", private_directory / "b.txt", notes_directory / "c.txt"]
    fake.queue_responses([create_write_call(path) for path in paths], "Done.")
    driver.decision = None
    driver.start_run("Write them")
    await wait_until(lambda: driver.input_requests)
    driver.decision = ApprovalDecision("once")
    await revoke_grant()
    await driver.wait_for_run()
    assert [path.exists() for path in paths] == [False, False, True]


async def test_approval_right_after_a_revocation_writes_nothing(
    start_chat, fake, private_directory
):
    driver = await start_chat()
    revoke_grant = await grant_directory(driver, "chat", private_directory)
    fake.queue_responses(create_write_call(private_directory / "a.txt"), "Done.")
    driver.decision = None
    driver.start_run("Write it")
    [request] = await wait_until(lambda: driver.input_requests)
    await revoke_grant()
    driver.runs.resolve_input(driver.chat_id, request.id, ApprovalDecision("once"))
    await driver.wait_for_run()
    assert not (private_directory / "a.txt").exists()


async def test_revocation_stops_a_running_command(start_chat, fake, private_directory):
    driver = await start_chat(tool_settings="run_command = true")
    revoke_grant = await grant_directory(driver, "chat", private_directory)
    arguments = {"command": "touch started; sleep 600", "folder": str(private_directory)}
    fake.queue_responses(FakeCall("run_command", arguments), "Done.")
    driver.start_run("Run it")
    await wait_until((private_directory / "started").exists)
    await revoke_grant()
    await wait_until(lambda: not driver.run_state)
    assert [result.outcome for result in await driver.load_tool_results()] == ["interrupted"]


async def test_restarted_edit_sees_the_earlier_write_of_its_reply(
    start_chat, fake, notes_directory, private_directory
):
    driver = await start_chat()
    revoke_grant = await grant_directory(driver, "chat", private_directory)
    (path := notes_directory / "a.txt").write_text("0")
    edit_calls = [
        FakeCall("edit_file", {"path": str(path), "old_text": old_text, "new_text": new_text})
        for old_text, new_text in ("01", "12")
    ]
    fake.queue_responses(FakeCall("read_file", {"path": str(path)}), edit_calls)
    driver.decision = None
    driver.start_run("Edit it twice")
    [request] = await wait_until(lambda: driver.input_requests)
    driver.runs.resolve_input(driver.chat_id, request.id, ApprovalDecision("once"))
    await wait_until(lambda: len(driver.input_requests) == 2)

    driver.decision = ApprovalDecision("once")
    await revoke_grant()
    await driver.wait_for_run()

    assert [result.outcome for result in await driver.load_tool_results()] == ["done"] * 3
    assert path.read_text() == "2"
