"""What each permission mode allows, prompts for and denies."""

import pytest

from leanchat.core.approval import ApprovalDecision


@pytest.mark.parametrize("path", ["a.txt", "src/deep/b.py", ".gitignore", "docs/head"])
async def test_auto_allows_an_undoable_write(harness, path):
    harness.options["permission_mode"] = "auto"
    result = await harness.call_tool("write_file", path=path, content="text")
    assert (result.allowed_by, harness.prompts) == ("auto", [])


@pytest.mark.parametrize(
    "path",
    [
        ".git/hooks/pre-commit",
        "AGENTS.md",
        "src/agents.MD",
        ".agents/skills/deploy/run.sh",
        "skills/deploy/SKILL.md",
        ".vscode/tasks.json",
        ".mcp.json",
        "app.code-workspace",
        ".env",
    ],
)
async def test_control_or_secret_file_always_prompts(harness, path):
    harness.decision = ApprovalDecision("always")
    await harness.call_expecting_success("write_file", path="a.txt", content="text")
    harness.options["permission_mode"] = "auto"
    harness.decision = ApprovalDecision("deny")
    result = await harness.call_tool("write_file", path=path, content="text")
    prompt = harness.prompts[-1]
    assert result.outcome == "denied"
    assert prompt.reason
    assert not prompt.offers_auto
    assert not prompt.scope_label


async def test_target_of_a_linked_control_file_prompts(harness):
    harness.options["permission_mode"] = "auto"
    (harness.granted_directory / "AGENTS.md").symlink_to("docs/rules.txt")
    await harness.call_tool("write_file", path="docs/rules.txt", content="text")
    assert len(harness.prompts) == 1


async def test_read_only_reads_and_denies_writes_despite_a_remembered_approval(harness):
    harness.decision = ApprovalDecision("always")
    await harness.call_expecting_success("write_file", path="a.txt", content="text")
    harness.options["permission_mode"] = "read-only"
    assert "text" in await harness.call_expecting_success("read_file", path="a.txt")
    result = await harness.call_tool("write_file", path="b.txt", content="text")
    assert result.outcome == "denied"
    assert "read-only" in result.text
    assert not (harness.granted_directory / "b.txt").exists()
