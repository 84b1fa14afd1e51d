"""A background command outlives its run, but not its access, its chat or Leanchat."""

import subprocess

import pytest

from tests.support.cli_runner import COMMAND
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.polling import wait_until
from tests.support.process_locks import HOLD_LOCK, is_locked

START_CALL = FakeCall("run_command", {"command": f"{HOLD_LOCK}; sleep 300", "background": True})


@pytest.mark.parametrize("cause", ["deletion", "revocation", "read-only", "close"])
async def test_background_command_ends(start_chat, fake, notes_directory, cause):
    driver = await start_chat(tool_settings="run_command = true")
    engine, lock = driver.engine, notes_directory / "lock"
    fake.queue_responses(START_CALL, "Started.")
    await driver.send_message("Start it")
    await wait_until(lambda: is_locked(lock))
    await engine.chats.update_options(driver.chat_id, permission_mode="auto")
    await engine.chats.get_chat(driver.chat_id)
    assert engine.tools.commands.list_active_chat_ids() == {driver.chat_id}
    match cause:
        case "deletion":
            await engine.chats.delete_chat(driver.chat_id)
        case "revocation":
            await engine.settings.update_values({("tools", "folders"): ()})
        case "read-only":
            await engine.chats.update_options(driver.chat_id, permission_mode="read-only")
        case "close":
            await engine.tools.close()
    await wait_until(lambda: not is_locked(lock))


@pytest.mark.parametrize("sandbox", ["true", "false"])
async def test_killing_leanchat_ends_the_command_and_deletes_its_temporary_files(
    fake, home, tmp_path, monkeypatch, sandbox
):
    for name in ("project", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    fake.write_settings(home, extra_toml=f"[tools]\nrun_command = true\nsandbox = {sandbox}\n")
    fake.queue_responses(START_CALL, FakeReply(["a", "b"], failure="hang", fail_after_chunks=1))
    command = [*COMMAND, "ask", "--yes", "--directory", tmp_path / "project", "Start it"]
    null = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as process:
        try:
            await wait_until(fake.stream_blocked.is_set)
            await wait_until(lambda: is_locked(tmp_path / "project/lock"))
        finally:
            process.kill()
    await wait_until(lambda: not is_locked(tmp_path / "project/lock"))
    await wait_until(lambda: not list((tmp_path / "temporary").iterdir()))


async def test_read_only_mode_ends_a_foreground_command(start_chat, fake, notes_directory):
    driver = await start_chat(tool_settings="run_command = true")
    fake.queue_responses(FakeCall("run_command", {"command": f"{HOLD_LOCK}; sleep 300"}))
    driver.start_run("Run it")
    await wait_until(lambda: is_locked(notes_directory / "lock"))
    await driver.engine.chats.update_options(driver.chat_id, permission_mode="read-only")
    await driver.wait_for_run()
    assert "withdrew its access" in fake.requests[-1].results[0]
    assert not is_locked(notes_directory / "lock")
