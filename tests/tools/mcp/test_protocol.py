import base64
import json
import os
import tracemalloc
from pathlib import Path

import mcp_types as types
import pytest

from leanchat.tools.mcp.content import convert_tool_result
from tests.support.cli_runner import run_cli_json
from tests.support.fake_provider import FakeCall
from tests.support.mcp_servers.scripted_server import create_server_config
from tests.transfer.sample_exports import create_png


def get_result_text(blocks, structured):
    content = [
        {"type": "text", "text": block} if isinstance(block, str) else block for block in blocks
    ]
    result = {"content": content, "structuredContent": structured}
    return convert_tool_result(types.CallToolResult.model_validate(result)).text


@pytest.mark.parametrize(
    ("text", "structured"),
    [
        ("Sent 10 invoices.", {"sent": 10, "failed": 1}),
        ("Sent 10 invoices.", {"sent": 10, "failed": 10}),
        ("Sent 1 invoice.", {"failed": 1}),
        ("Sent 10 invoices.", {"sent": 10, "next_page": None}),
        ("Sent 10 invoices.", {"sent": 10, "errors": []}),
        ("total: 10.5", {"total": 10}),
        ("total: -10", {"total": 10}),
        ("One column.", {"type": "text", "name": "city"}),
        ("Step 1 is complete.", {"result": 1}),
        ('{"valid": 1}', {"valid": True}),
        (str([*range(20), *range(80, 100)]), {"result": list(range(100))}),
    ],
)
def test_structured_content_that_adds_information_reaches_the_model(text, structured):
    first_line, second_line = get_result_text([text], structured).split("\n")
    assert (first_line, json.loads(second_line)) == (text, structured)


@pytest.mark.parametrize(
    ("texts", "structured"),
    [
        (['{"b": [null],\n "a": "\\u00e9"}'], {"a": "é", "b": [None]}),
        (['Result:\n```json\n{"a": [1]}\n```'], {"a": [1]}),
        (["line 1\nline 2"], {"content": "line 1\nline 2"}),
        (["42"], {"result": 42}),
        (["42"], {"result": "42"}),
        (['{"id": 1}', '{"id": 2}'], {"result": [{"id": 1}, {"id": 2}]}),
        (["a"], {"result": ["a"]}),
        (["a"], {"content": [{"type": "text", "text": "a"}]}),
        (["Sent: 10, failed: 1."], {"sent": 10, "failed": 1}),
    ],
)
def test_structured_content_that_the_text_repeats_is_omitted(texts, structured):
    assert get_result_text(texts, structured) == "\n".join(texts)


def test_image_data_is_not_repeated_as_text():
    block = {
        "type": "image",
        "data": base64.b64encode(create_png()).decode(),
        "mimeType": "image/png",
    }
    assert get_result_text([block], {"content": [block]}) == "[An image.]"
    text = get_result_text([block], {"data": block["data"], "width": 3})
    assert json.loads(text) == {"data": "[image data]", "width": 3}


@pytest.mark.parametrize(
    "pages",
    [
        pytest.param([[None, ["a"], ""], ["", ["b"], None]], id="continues"),
        pytest.param([[None, ["a"], "1"], ["1", ["b"], ""], ["", ["a"], "1"]], id="restarts"),
        pytest.param([[None, ["a", "b"], ""]], id="fails"),
    ],
)
async def test_an_empty_cursor_lists_each_item_once(harness, pages):
    [status] = await harness.start_servers(s=create_server_config(pages=pages))
    assert [tool.title for tool in status.tools] == ["a", "b"]
    assert [prompt.name for prompt in harness.mcp.list_prompts()] == ["a", "b"]


async def test_home_directory_is_expanded_in_arguments_and_variables(harness):
    arguments = ["~", "~/notes.py", "--root=~/a", "~1.2", "a~/b"]
    config = create_server_config(*arguments, tool_names=["get_arguments"])
    await harness.start_servers(s=config | {"env": {"DB": "~/a.db"}})
    home = Path.home()
    expected = [f"{home}", f"{home}/notes.py", f"--root={home}/a", "~1.2", "a~/b", f"{home}/a.db"]
    assert json.loads(await harness.call_expecting_success("s__get_arguments")) == expected


async def test_a_lone_surrogate_in_a_result_is_replaced(harness):
    await harness.start_servers(s=create_server_config(tool_names=["get_excerpt"]))
    text = await harness.call_expecting_success("s__get_excerpt")
    assert text == "Picnic \ufffd...\n\U0001f9fa \\ud83e"


async def test_a_tool_that_a_call_adds_is_available_once_the_call_returns(harness):
    await harness.start_servers(s=create_server_config(tool_names=["add_tool"], list_delay_s=0.05))
    await harness.call_expecting_success("s__add_tool")
    assert await harness.call_expecting_success("s__added") == "finished"


async def test_memory_does_not_grow_with_the_notification_count(harness):
    await harness.start_servers(s=create_server_config())
    tracemalloc.start()
    try:
        assert await harness.call_expecting_success("s__send_logs", log_count=15_000) == "finished"
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 4_000_000
    assert "entry 14990 " in harness.mcp.get_log("s")


async def test_a_response_queued_behind_notifications_survives_the_server_exit(harness):
    await harness.start_servers(s=create_server_config(exit_after_call=True))
    assert await harness.call_expecting_success("s__send_logs", log_count=5000) == "finished"


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX locale")
def test_non_ascii_text_reaches_child_processes_in_an_ascii_locale(
    fake, home, tmp_path, monkeypatch
):
    directory = tmp_path.resolve() / "café"
    directory.mkdir()
    config = create_server_config("서울") | {"env": {"CITY": "Zürich"}, "cwd": str(directory)}
    fake.write_settings(home, extra_toml="[tools]\nrun_command = true")
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"s": config}}))
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    fake.queue_responses(
        FakeCall("s__get_environment"), FakeCall("run_command", {"command": "echo é"})
    )

    events = run_cli_json("ask", "--yes", "Go")

    results = [event["text"] for event in events if event["type"] == "tool_result"]
    assert results == [f"Zürich 서울 {directory}", "é"]
