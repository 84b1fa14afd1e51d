import asyncio
import hashlib
import subprocess
import sys
from dataclasses import replace

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.i18n import TranslatableString, apply_translation
from leanchat.core.messages import Message
from leanchat.core.parts import ToolCall, ToolResult
from leanchat.providers.formats.decoding import format_search_label
from leanchat.tools import invocation
from leanchat.tools.builtin import catalog, file_read
from leanchat.tools.builtin.groups import BUILT_IN_GROUPS, DATA_GROUP
from leanchat.tools.call_description import (
    CallDescription,
    parse_provider_label,
    unwrap_call,
)
from leanchat.tools.interruption import CallInterruptedError
from tests.support.polling import wait_until

FILE_TOOLS = [
    "read_file",
    "list_files",
    "search_files",
    "write_file",
    "edit_file",
    "move_file",
    "delete_file",
]
DATA_TOOLS = ["run_sql", "run_python"]


async def test_tool_is_listed_only_when_its_settings_enable_it(harness):
    assert await harness.list_tool_names() == FILE_TOOLS + DATA_TOOLS
    harness.options = {}
    assert await harness.list_tool_names() == ["write_file"]
    harness.options = {"create_files": False}
    assert await harness.list_tool_names() == []
    assert "no tool named run_command" in await harness.call_expecting_error(
        "run_command", command="true"
    )
    harness.options = {"fetch_url": True, "web_search": True, "run_command": True}
    assert await harness.list_tool_names() == [
        "run_command",
        "fetch_url",
        "web_search",
        "read_command_output",
        "stop_command",
        "write_file",
    ]


async def test_disabled_tool_stays_in_its_toolset_but_never_runs(harness):
    harness.context_fields = {"disabled_tools": ["write_file"]}
    [toolset] = await harness.registry.list_toolsets(harness.context)
    assert [tool.name for tool in toolset.tools] == FILE_TOOLS + DATA_TOOLS
    assert "write_file" not in await harness.list_tool_names()
    assert "no tool named" in await harness.call_expecting_error("write_file", path="a", content="")


async def test_file_tool_schemas_fit_a_4k_window(harness):
    schemas = await harness.registry.list_schemas(harness.context)
    assert sum(schema.tokens for schema in schemas if schema.name not in DATA_TOOLS) < 600
    assert sum(schema.tokens for schema in schemas if schema.name in DATA_TOOLS) < 330


async def test_invalid_call_returns_an_error_that_names_the_cause(harness):
    assert "Did you mean read_file" in await harness.call_expecting_error("readfile", path="a")
    text = await harness.call_expecting_error("read_file", file="a")
    assert "path: field required" in text
    assert "Its arguments are path, offset, line, limit" in text
    broken_call = ToolCall("1", "list_files", {}, broken_arguments='{"pa')
    assert "no valid JSON" in (await harness.registry.call_tool(broken_call, harness.context)).text


async def test_numeric_strings_and_nulls_are_accepted_as_arguments(harness):
    harness.create_file("a", "one\ntwo\n")
    assert (
        await harness.call_expecting_success("read_file", path="a", line="2", offset=None)
    ).startswith("two\n")


async def test_unexpected_exception_becomes_a_failed_result_and_is_logged(
    harness, monkeypatch, caplog
):
    harness.create_file("a", "text")
    monkeypatch.setattr(file_read, "read_regular_file", lambda *_, **__: 1 / 0)
    result = await harness.call_tool("read_file", path="a")
    assert (result.outcome, "ZeroDivisionError" in result.text) == ("failed", True)
    assert "division by zero" in caplog.text


async def test_output_over_the_limit_is_truncated_with_a_note(harness, monkeypatch):
    monkeypatch.setattr(invocation, "MAX_TOOL_OUTPUT_BYTES", 200)
    harness.create_file("a", "한" * 500)
    text = await harness.call_expecting_success("read_file", path="a")
    assert len(text.encode()) <= 200
    assert text.startswith("한")
    assert "[Cut here" in text


async def test_denied_call_has_no_effect_and_returns_the_reason(harness):
    harness.decision = ApprovalDecision("deny", "Use another name.")
    result = await harness.call_tool("write_file", path="a", content="x")
    assert (result.outcome, result.allowed_by) == ("denied", None)
    assert result.text == "The user denied this call. Use another name."
    assert not (harness.granted_directory / "a").exists()


@pytest.mark.parametrize(
    ("choice", "same_chat_prompt_count", "total_prompt_count"),
    [("once", 2, 3), ("flag", 2, 3), ("chat", 1, 2), ("always", 1, 1)],
)
async def test_approval_is_remembered_within_its_scope(
    harness, choice, same_chat_prompt_count, total_prompt_count
):
    harness.decision = ApprovalDecision(choice)
    await harness.call_tool("write_file", path="a", content="x")
    await harness.restart_registry()
    assert (await harness.call_tool("write_file", path="b", content="x")).allowed_by == choice
    assert len(harness.prompts) == same_chat_prompt_count
    harness.chat_id = "chat-2"
    await harness.call_tool("write_file", path="c", content="x")
    assert len(harness.prompts) == total_prompt_count


async def test_revoked_approval_prompts_again(harness):
    harness.decision = ApprovalDecision("always")
    await harness.call_tool("write_file", path="a", content="x")
    [approval] = await harness.registry.approvals.list_approvals()
    assert (
        approval.permission.label
        == harness.prompts[0].scope_label
        == f"Writing in {harness.granted_directory}"
    )
    await harness.registry.approvals.revoke_approval(approval.id)
    assert await harness.registry.approvals.list_approvals() == []
    await harness.call_tool("write_file", path="b", content="x")
    assert len(harness.prompts) == 2


async def test_remembered_approval_withdraws_only_the_prompts_that_it_covers(harness):
    harness.create_file(".a", "1")
    harness.create_file(".b", "2")
    decisions = []

    async def wait_for_decision(prompt):
        decisions.append((prompt.body, decision := asyncio.Future()))
        return await decision

    harness.decision = wait_for_decision
    calls = [
        asyncio.create_task(harness.call_tool("read_file", path=path))
        for path in (".a", ".a", ".b")
    ]
    await wait_until(lambda: len(decisions) == 3)
    first, second, other = (
        decision for _, decision in sorted(decisions, key=lambda entry: entry[0])
    )
    first.set_result(ApprovalDecision("chat"))
    assert [(await call).allowed_by for call in calls[:2]] == ["chat", "chat"]
    assert second.cancelled()
    assert not other.done()

    calls[2].cancel()
    await asyncio.wait(calls)
    assert calls[2].cancelled()
    assert other.cancelled()


async def test_chat_approval_leaves_the_prompt_of_another_chat_open(harness):
    harness.create_file(".a", "1")
    decisions = []

    async def wait_for_decision(prompt):
        decisions.append(decision := asyncio.Future())
        return await decision

    harness.decision = wait_for_decision
    first_chat_call = asyncio.create_task(harness.call_tool("read_file", path=".a"))
    await wait_until(lambda: decisions)
    harness.chat_id = "chat-2"
    second_chat_call = asyncio.create_task(harness.call_tool("read_file", path=".a"))
    await wait_until(lambda: decisions[1:])
    decisions[0].set_result(ApprovalDecision("chat"))
    await first_chat_call
    decisions[1].set_result(ApprovalDecision("deny"))
    assert (await second_chat_call).outcome == "denied"


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("search_files", {"path": "src", "pattern": "a\n\x1b b"}, CallDescription("Search", "a b")),
        ("run_command", {"command": "x" * 999}, CallDescription("Run", "x" * 199 + "…")),
        ("git__log", {"count": 3, "path": "."}, CallDescription("log", ".", "git")),
        (
            "call_tool",
            {"name": "read_file", "arguments": '{"path": "a"}'},
            CallDescription("Read", "a"),
        ),
        ("read_file", {"path": ["a"]}, CallDescription("Read")),
    ],
)
def test_call_is_described_in_one_line(harness, name, arguments, expected):
    assert harness.registry.describe_call(ToolCall("1", name, arguments)) == expected


@pytest.mark.parametrize("arguments", ['{"a": ', [1], "3", "[" * 5000])
def test_wrapped_call_with_non_object_arguments_is_marked_broken(arguments):
    call = unwrap_call(ToolCall("1", "call_tool", {"name": "x", "arguments": arguments}))
    assert (call.name, call.broken_arguments is not None) == ("x", True)


def test_registry_imports_no_slow_module():
    code = "import sys, leanchat.tools.registry; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mcp", "httpx", "PIL", "pypdfium2", "re2", "psutil", "keyring"} & set(
        loaded_modules
    )
    assert not {"leanchat.tools.builtin.catalog", "leanchat.tools.mcp"} & set(loaded_modules)


@pytest.mark.parametrize(
    "label",
    [
        format_search_label("a {b}"),
        format_search_label(""),
        "Read https://a.test",
        "Used web fetch",
    ],
)
def test_stored_label_of_a_provider_tool_is_translatable(label):
    assert parse_provider_label(label) == label
    assert apply_translation(parse_provider_label(label), "({})".format) == f"({label})"


async def test_call_that_needs_approval_is_denied_without_an_approval_callback(harness):
    harness.create_file("a", "text")
    read = ToolCall("1", "read_file", {"path": "a"})
    write = ToolCall("2", "write_file", {"path": "b", "content": "text"})
    assert (await harness.registry.call_tool(read, harness.context)).outcome == "done"
    assert (await harness.registry.call_tool(write, harness.context)).outcome == "denied"
    assert not (harness.granted_directory / "b").exists()


async def test_approval_added_during_policy_evaluation_prevents_the_prompt(harness, monkeypatch):
    harness.create_file(".a", "1")
    harness.decision = ApprovalDecision("chat")
    find_approval = harness.registry.approvals.find_approval

    async def find_approval_then_approve_another_call(*arguments):
        scope = await find_approval(*arguments)
        monkeypatch.setattr(harness.registry.approvals, "find_approval", find_approval)
        await harness.call_tool("read_file", path=".a")
        return scope

    monkeypatch.setattr(
        harness.registry.approvals, "find_approval", find_approval_then_approve_another_call
    )
    assert (await harness.call_tool("read_file", path=".a")).allowed_by == "chat"
    assert len(harness.prompts) == 1


async def test_cancellation_after_execution_keeps_the_result(harness, monkeypatch):
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    sanitize_output = invocation._sanitize_output

    def cancel_then_sanitize_output(text):
        monkeypatch.setattr(invocation, "_sanitize_output", sanitize_output)
        loop.call_soon_threadsafe(task.cancel)
        return sanitize_output(text)

    monkeypatch.setattr(invocation, "MAX_INLINE_CHARACTERS", 0)
    monkeypatch.setattr(invocation, "_sanitize_output", cancel_then_sanitize_output)
    with pytest.raises(CallInterruptedError) as interruption:
        await harness.call_tool("write_file", path="a", content="x")
    task.uncancel()
    assert interruption.value.result.outcome == "done"
    assert await harness.registry.checkpoints.can_undo(interruption.value.result)


async def test_result_details_keep_their_stored_keys(harness):
    path = str(harness.granted_directory / "a")
    write_result = await harness.call_tool("write_file", path="a", content="text")
    read_result = await harness.call_tool("read_file", path="a")
    digest = hashlib.sha256(b"text").hexdigest()[:32]
    assert read_result.details == {"file": path, "digest": digest, "span": [0, 4], "length": 4}
    assert list(write_result.details) == [*read_result.details, "undo", "diff"]


@pytest.mark.parametrize(
    "details", [{"span": [0]}, {"span": "0-4"}, {"digest": None}, {"undo": 7, "length": "4"}]
)
async def test_malformed_details_of_an_imported_result_are_ignored(harness, details):
    harness.create_file("a", "text")
    result = await harness.call_tool("read_file", path="a")
    result = replace(result, details=result.details | details)
    harness.history[:] = [Message("tool", (result,))]
    assert not await harness.registry.checkpoints.can_undo(result)
    assert "not seen all" in await harness.call_expecting_error("write_file", path="a", content="")


def test_call_is_described_when_its_tool_is_unavailable_or_unknown(harness):
    harness.options = {}
    describe_call = harness.registry.describe_call
    read = ToolCall("1", "read_file", {"path": "a"})
    assert describe_call(read) == CallDescription("Read", "a")
    assert describe_call(ToolCall("2", "python", {"code": "1"})) == CallDescription("python", "1")
    result = ToolResult("3", "s__t", "", details={"server": "Old server", "tool": "files/read"})
    expected = CallDescription("files/read", server="Old server")
    assert describe_call(ToolCall("3", "s__t", {}), result) == expected


@pytest.mark.parametrize("tool_class", catalog.BUILT_IN_TOOLS)
def test_built_in_tool_has_a_registered_group_and_translatable_labels(harness, tool_class):
    definition = tool_class.definition
    description = harness.registry.describe_call(ToolCall("1", definition.name, {}))
    assert definition.group in (*BUILT_IN_GROUPS, DATA_GROUP)
    assert definition.primary_argument in definition.schema.schema["properties"]
    for label in (definition.title, definition.group.label, description.action_label):
        assert isinstance(label, TranslatableString)
