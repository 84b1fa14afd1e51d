"""A sandboxed command can use Git, but cannot change what programs outside the sandbox obey."""

import pytest

from leanchat.tools.sandbox.hints import ACCESS_HINT
from tests.support.polling import wait_until
from tests.tools.sandbox.support import create_file, run_command, start_command


async def test_git_reads_the_repository_and_cannot_change_it(harness, run_git, user_home):
    create_file(user_home / ".gitconfig", "[core]\n\tabbrev = 9\n[github]\n\tlogin = private\n")
    run_git("remote", "add", "origin", "https://user:Zq81mXv93Lp@example.com/project")
    harness.create_file("a.txt", "old\n")
    harness.create_file("certs/test.key", "private\n")
    run_git("add", "--all")
    run_git("commit", "--message", "First")
    harness.options["permission_mode"] = "ask"
    assert await run_command(harness, "echo new > a.txt; git status --short") == " M a.txt"
    assert (await run_command(harness, "git diff")).endswith("-old\n+new")
    assert len(await run_command(harness, "git log --format=%h")) == 9
    config = await run_command(harness, "git config --list")
    assert "private" not in config
    assert "user:[hidden]@example.com" in config
    assert ACCESS_HINT in await run_command(harness, "git commit --all --message Second")
    git_files = sorted((harness.granted_directory / ".git").rglob("*"))
    await run_command(harness, "mv .git moved; rm -rf .git; touch .git/hooks/pre-commit")
    assert sorted((harness.granted_directory / ".git").rglob("*")) == git_files


async def test_git_works_in_a_worktree(harness, run_git, tmp_path):
    run_git("commit", "--allow-empty", "--message", "First")
    run_git("worktree", "add", str(tmp_path / "worktree"))
    harness.options["folders"] = (str(tmp_path / "worktree"),)
    assert await run_command(harness, "git status --short; git log --format=%s") == "First"


async def test_existing_control_files_are_read_only(harness, run_git):
    names = ["AGENTS.md", "a/b/.vscode/tasks.json", "a/.git/config", "rules.txt", "hooks/pre-push"]
    paths = [harness.create_file(name, "original") for name in names]
    (harness.granted_directory / "CLAUDE.md").symlink_to("rules.txt")
    run_git("config", "core.hooksPath", "hooks")
    command = f"for path in {' '.join(names)}; do echo changed > $path; done; mv a c; rm -rf *"
    assert ACCESS_HINT in await run_command(harness, command)
    assert {path.read_text() for path in paths} == {"original"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("echo text > AGENTS.md", "AGENTS.md"),
        ("mkdir -p a/.claude/skills && chmod 500 a && chmod 100 a", "a/.claude"),
        ("git init -q", ".git"),
        ("git init -q --bare repository", "repository/HEAD"),
        ("ln -sf other.txt CLAUDE.md", "CLAUDE.md"),
        ("mkdir .vscode; sleep 300", ".vscode"),
    ],
)
async def test_new_control_file_is_quarantined(harness, command, name):
    harness.create_file("rules.txt")
    (harness.granted_directory / "CLAUDE.md").symlink_to("rules.txt")
    text = await harness.call_expecting_error("run_command", command=command)
    assert f"{harness.granted_directory / name}. To create it" in text
    path = harness.granted_directory / name
    names = [entry.name for entry in path.parent.iterdir()]
    assert path.name not in names
    assert f"{path.name}.unapproved" in names


async def test_approved_control_file_is_kept_and_ends_the_command_that_could_change_it(harness):
    command_id = await start_command(harness, "sleep 300")
    await harness.call_expecting_success("write_file", path="AGENTS.md", content="text")
    await run_command(harness, "mkdir .idea", unsandboxed=True)
    text = await harness.call_expecting_success(
        "read_command_output", command_id=command_id, wait_s=60
    )
    assert "was created or replaced" in text
    assert {path.name for path in harness.granted_directory.iterdir()} == {"AGENTS.md", ".idea"}


async def test_replacing_a_secret_file_ends_the_command_that_could_now_read_it(harness):
    path = harness.create_file(".env", "old")
    command_id = await start_command(harness, "echo started; sleep 300")
    await harness.call_tool("read_command_output", command_id=command_id, wait_s=60)
    harness.create_file("saved", "new").replace(path)
    await wait_until(lambda: not harness.registry.commands.list_active_chat_ids())
    assert path.read_text() == "new"
