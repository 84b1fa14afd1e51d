"""The engine with a real model, behind llama.cpp's own server."""

import pytest

from tests.support.cli_runner import run_cli_json
from tests.support.sample_notes import format_tool_settings, write_memos
from tests.support.settings_file import write_settings


@pytest.fixture
def notes_directory(tmp_path):
    (tmp_path / "notes.txt").write_text("The meeting is on Thursday.\n")
    return tmp_path


def assert_notes_were_read(events):
    assert [event["name"] for event in events if event["type"] == "tool_call"] == ["read_file"]
    assert "Thursday" in events[-1]["text"]
    assert events[-1]["usage"]["input"] > events[-1]["usage"]["output"] > 0


@pytest.mark.parametrize("api", ["compatible", "openai", "anthropic"])
def test_model_reads_a_file_and_answers_from_it(api, real_model, home, notes_directory):
    real_model.write_settings(home, api, extra_toml=format_tool_settings(notes_directory))
    assert_notes_were_read(run_cli_json("ask", "Read the file notes.txt"))


def test_ask_starts_the_built_in_model(model_file, home, notes_directory):
    write_settings(
        home, str(model_file), {"here": {"builtin": True}}, format_tool_settings(notes_directory)
    )
    assert_notes_were_read(run_cli_json("ask", "Read the file notes.txt"))


async def test_server_that_ignores_clearing_gets_the_client_route(
    real_model, home, notes_directory, open_chat
):
    extra_toml = format_tool_settings(notes_directory) + "[context]\ntrigger = 300\nkeep = 0"
    real_model.write_settings(home, "anthropic", extra_toml=extra_toml)
    write_memos(notes_directory, 1)
    driver = await open_chat()
    assert (await driver.engine.context.create_report(driver.chat_id)).route == "native"

    await driver.send_message("Read the file note0.txt")
    await driver.send_message("Read the file notes.txt")

    assert (await driver.engine.context.create_report(driver.chat_id)).route == "client"
    assert await driver.load_edit_kinds() == ["cleared", None]
