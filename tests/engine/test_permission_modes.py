"""A chat's permission mode: where it comes from, and when a change takes effect."""

import json

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.chats import ChatOptions
from tests.support.cli_runner import run_cli
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.polling import wait_until


def create_write_call(path):
    return FakeCall("write_file", {"path": path, "content": "text"})


async def load_mode(driver):
    chats = driver.engine.chats
    return (await chats.resolve_options(await chats.get_chat(driver.chat_id))).permission_mode


async def test_chat_overrides_project_which_overrides_settings(start_chat):
    driver = await start_chat(tool_settings='permission_mode = "auto"')
    chats = driver.engine.chats
    assert await load_mode(driver) == "auto"
    project = await chats.create_project("Project")
    options = ChatOptions(permission_mode="read-only")
    await chats.update_project(project.id, name=project.name, options=options)
    await chats.update_chat(driver.chat_id, project_id=project.id)
    assert await load_mode(driver) == "read-only"
    await chats.update_options(driver.chat_id, permission_mode="ask")
    assert await load_mode(driver) == "ask"


async def test_auto_decision_allows_the_call_and_the_queued_ones(start_chat, fake):
    driver = await start_chat()
    driver.decision = ApprovalDecision("auto")
    fake.queue_responses([create_write_call("a.txt"), create_write_call("b.txt")], "Done.")
    await driver.send_message("Write them")
    [request] = driver.input_requests
    assert request.prompt.offers_auto
    assert [result.allowed_by for result in await driver.load_tool_results()] == ["auto", "auto"]
    assert await load_mode(driver) == "auto"


@pytest.mark.parametrize(("mode", "outcome"), [("auto", "done"), ("read-only", "denied")])
async def test_mode_change_resolves_an_open_prompt(start_chat, fake, mode, outcome):
    driver = await start_chat()
    driver.decision = None
    fake.queue_responses(create_write_call("a.txt"), "Done.")
    driver.start_run("Write it")
    await wait_until(lambda: driver.input_requests)
    await driver.engine.chats.update_options(driver.chat_id, permission_mode=mode)
    await driver.wait_for_run()
    assert [result.outcome for result in await driver.load_tool_results()] == [outcome]


async def test_leaving_auto_applies_to_the_reply_that_is_streaming(start_chat, fake):
    driver = await start_chat(tool_settings='permission_mode = "auto"')
    calls = [create_write_call("a.txt")]
    fake.queue_responses(FakeReply(["a", "b"], calls, failure="hang", fail_after_chunks=1), "Done.")
    driver.start_run("Write it")
    await wait_until(fake.stream_blocked.is_set)
    await driver.engine.chats.update_options(driver.chat_id, permission_mode="ask")
    fake.unblock_streams()
    await driver.wait_for_run()
    assert len(driver.input_requests) == 1


def test_command_line_grants_permissions_and_import_does_not(fake, home, tmp_path, monkeypatch):
    fake.write_settings(home)
    fake.queue_responses(create_write_call("a.txt"), "Done.")
    run_cli("ask", "--directory", tmp_path, "--permission-mode", "auto", "Write it")
    assert (tmp_path / "a.txt").read_text() == "text"
    chat_id = run_cli("chats").stdout.split()[0]
    export = run_cli("export", chat_id, "--format", "json").stdout
    assert json.loads(export)["options"]["permission_mode"] == "auto"

    (tmp_path / "chat.json").write_text(export)
    monkeypatch.setenv("LEANCHAT_HOME", str(tmp_path / "other-profile"))
    run_cli("import", tmp_path / "chat.json")
    options = json.loads(run_cli("export", chat_id, "--format", "json").stdout)["options"]
    assert not options.get("permission_mode")
    assert not options.get("folders")
