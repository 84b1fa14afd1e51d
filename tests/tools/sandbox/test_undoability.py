"""In `auto` mode a command runs unasked only if all that it can change can be undone."""

import os

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.tools.checkpoints import scanner
from leanchat.tools.checkpoints.coverage import CheckpointError
from leanchat.tools.checkpoints.file_state import MAX_FILE_BYTES
from leanchat.tools.checkpoints.store import CheckpointStore
from tests.tools.sandbox.support import run_command


async def test_command_cannot_change_what_the_checkpoint_omits(harness):
    kept_names = ["node_modules/vite/index.js", "tools/env/pyvenv.cfg", "data/large.bin"]
    kept_paths = [harness.create_file(name) for name in kept_names]
    os.truncate(kept_paths[-1], MAX_FILE_BYTES + 1)
    deleted_paths = [harness.create_file(name) for name in ("src/a.py", "src/__pycache__/a.pyc")]
    await run_command(harness, "mv data moved; rm -rf *; touch node_modules/.vite-temp/config")
    assert harness.prompts == []
    assert all(path.exists() for path in kept_paths)
    assert not any(path.exists() for path in deleted_paths)
    assert (harness.granted_directory / "node_modules/.vite-temp/config").exists()


async def test_command_prompts_in_a_directory_too_large_for_a_checkpoint(harness, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_TREE_BYTES", 10)
    harness.create_file("a.txt", "text" * 10)
    await run_command(harness, "true")
    [prompt] = harness.prompts
    assert not prompt.offers_auto
    assert "Ask mode" not in prompt.reason


@pytest.mark.parametrize("background", [False, True])
async def test_command_prompts_if_its_checkpoint_fails(harness, monkeypatch, background):
    def fail_watch(*arguments, **options):
        raise CheckpointError("The disk is full.")

    await run_command(harness, "touch a.txt")
    monkeypatch.setattr(CheckpointStore, "start_watch", fail_watch)
    harness.decision = ApprovalDecision("deny")
    result = await harness.call_tool("run_command", command="rm a.txt", background=background)
    assert result.outcome == "denied"
    assert [prompt.reason for prompt in harness.prompts] == ["The disk is full."]
    assert (harness.granted_directory / "a.txt").exists()
