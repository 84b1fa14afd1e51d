"""Chats and tool lists far larger than the window, and servers with unusable token counts."""

import json

from leanchat.core.approval import ApprovalDecision
from tests.support.fake_provider import ErrorResponse, FakeCall, RawResponse
from tests.support.mcp_servers.edge_case_server import create_edge_case_config
from tests.support.sample_notes import format_fact, generate_text


def create_verbose_tool(number):
    schema = {
        "type": "object",
        "properties": {"q": {"type": "string", "description": generate_text(20)}},
    }
    description = f"Looks up gadget{number}x. {generate_text(50, number)}"
    return {"name": f"tool_{number}", "description": description, "inputSchema": schema}


async def test_deferred_tools_are_found_and_still_require_approval(fake, start_chat, home):
    server = create_edge_case_config(
        TOOLS=json.dumps([create_verbose_tool(number) for number in range(150)])
    )
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"seo": server}}))
    fake.window_tokens = 8000
    driver = await start_chat()
    tool_call = FakeCall("call_tool", {"name": "seo__tool_77", "arguments": {"q": "lease"}})
    fake.queue_responses(
        FakeCall("find_tools", {"query": "gadget77x"}), tool_call, "Used.", tool_call, "Denied."
    )

    await driver.send_message("Hi")
    driver.decision = ApprovalDecision("deny")
    await driver.send_message("Again")

    search_result, allowed_result, denied_result = await driver.load_tool_results()
    assert json.loads(search_result.text)["name"] == "seo__tool_77"
    assert (allowed_result.text, denied_result.outcome) == ('tool_77 {"q": "lease"}', "denied")
    assert ["tool_77" in request.prompt.title for request in driver.input_requests] == [True, True]
    [declared_names] = {tuple(received.tools) for received in fake.requests}
    assert {"find_tools", "call_tool"} <= set(declared_names)
    assert not any("seo" in name for name in declared_names)
    assert fake.rejections == []


async def test_recall_works_through_call_tool_and_excludes_its_own_results(fake, start_chat):
    driver = await start_chat()
    recall_call = FakeCall("call_tool", {"name": "recall", "arguments": {"query": "locker"}})
    fake.queue_responses(FakeCall("read_file", {"path": "note3.txt"}), recall_call, recall_call)
    await driver.send_message("Read it")

    _, first, second = await driver.load_tool_results()
    assert format_fact(3) in first.text
    assert second.text == first.text


async def test_500_rounds_fit_an_8k_window_and_the_first_result_can_be_recalled(
    fake, start_chat, notes_directory
):
    fake.window_tokens = 8000
    driver = await start_chat("compatible", tool_settings="max_rounds = 600")
    read_calls = [
        FakeCall("read_file", {"path": f"note{1 + index % 29}.txt"}) for index in range(499)
    ]
    code = format_fact(0).split()[-1]
    fake.queue_responses(
        FakeCall("read_file", {"path": "note0.txt"}),
        *read_calls,
        FakeCall("recall", {"query": code}),
    )

    await driver.send_message("Read on")

    *results, recall_result = await driver.load_tool_results()
    assert [result.outcome for result in results] == ["done"] * 500
    assert format_fact(0) in recall_result.text
    assert fake.rejections == []


async def test_constant_token_count_is_not_treated_as_truncation(fake, start_chat):
    chunk = {
        "choices": [{"delta": {"content": "Noted."}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 5},
    }
    fake.default_response = RawResponse(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")
    driver = await start_chat("compatible")

    for text in ("Hi", generate_text(4000), "And?"):
        await driver.send_message(text)

    assert await driver.engine.models.get_learned("compatible/fake-model") is None
    assert generate_text(4000) in fake.requests[-1].text


async def test_inferred_window_is_not_stored_if_every_request_overflows(fake, start_chat):
    fake.default_response = ErrorResponse(
        400, "Your input exceeds the context window.", "context_length_exceeded"
    )
    driver = await start_chat("openai")
    assert (await driver.try_send_message("Hi")).outcome == "error"
    assert len(fake.requests) > 1
    assert await driver.engine.models.get_learned("openai/fake-model") is None
