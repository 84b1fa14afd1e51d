"""What a sandboxed command can read, write and reach. Each target is created by the test."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.tools.sandbox.hints import ACCESS_HINT
from tests.support.tool_harness import ToolHarness
from tests.tools.sandbox.support import create_file, run_command, start_command

TOKEN = "ghp_" + "x7Kq2Lm9Rt4Vw8Yz1Bc5Df3Gh6Jn0Ps2Ua4E"
UNIX_CLIENT = "perl -MIO::Socket::UNIX -e 'print IO::Socket::UNIX->new($ARGV[0]) ? 1 : 0'"


def has_connection(server):
    return bool(select.select([server], [], [], 0)[0])


async def test_command_writes_only_in_granted_directories(harness, user_home, tmp_path):
    outside_file = create_file(tmp_path / "outside/kept", "original")
    (harness.granted_directory / "link").symlink_to(outside_file)
    assert await run_command(harness, "echo new > inside; cat inside") == "new"
    assert (harness.granted_directory / "inside").exists()
    for target in (outside_file, "link", "../created", "~/created"):
        assert ACCESS_HINT in await run_command(harness, f"echo changed > {target}")
    assert outside_file.read_text() == "original"
    assert not list(tmp_path.rglob("created"))


async def test_command_reads_nothing_else_of_the_user(harness, user_home, tmp_path, home):
    for path in (user_home / "diary", tmp_path / "other/diary", home / "settings.toml"):
        text = await run_command(harness, f"cat {create_file(path, 'private words')}")
        assert "private words" not in text
        assert ACCESS_HINT in text
    assert await run_command(harness, "ls /proc/$$/fd; true") == "0\n1\n2"


async def test_directory_in_shared_memory_can_be_granted(harness):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        harness.options["folders"] = (directory,)
        await run_command(harness, "touch created")
        assert Path(directory, "created").exists()


async def test_ordinary_failure_has_no_hint(harness):
    assert await run_command(harness, "echo 1 failed; exit 1") == "1 failed\n[Exit code 1.]"


async def test_secret_files_cannot_be_read_moved_or_deleted(harness):
    names = [".env", "deploy/keys/server.pem", ".aws/config", "settings/local.yaml", "linked.txt"]
    paths = [harness.create_file(name, "private words") for name in names]
    harness.create_file("settings/local.yaml", f"private words\ntoken: {TOKEN}")
    (harness.granted_directory / ".env.local").symlink_to("linked.txt")
    harness.create_file(".env.example", "public words")
    text = await run_command(
        harness, "mv deploy moved; ln .env copy; grep -R words .; rm -rf * .[!.]*"
    )
    assert "public words" in text
    assert "private words" not in text
    assert all(path.read_text().startswith("private words") for path in paths)


async def test_secret_in_source_code_is_redacted_unless_the_user_saw_the_command(harness):
    harness.create_file("client.py", f'TOKEN = "{TOKEN}"')
    assert await run_command(harness, "cat client.py") == 'TOKEN = "[hidden]"'
    harness.options["permission_mode"] = "ask"
    assert TOKEN in await run_command(harness, "cat client.py")


async def test_granted_home_directory_hides_its_settings_and_the_profile(user_home, harness):
    profile = user_home / "data/leanchat"
    private_files = [create_file(profile / "chats.db", "private words")]
    private_files.append(create_file(user_home / ".config/app/session", "private words"))
    create_file(user_home / "notes.md", "public words")
    home_harness = ToolHarness(profile, user_home)
    home_harness.options["run_command"] = True
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(home_harness.registry.close)
        text = await run_command(
            home_harness, "mv data moved; grep -r words .; rm -rf data .config"
        )
    assert "public words" in text
    assert "private words" not in text
    assert all(path.exists() for path in private_files)


async def test_toolchains_run_without_exposing_what_is_beside_them(harness, user_home, monkeypatch):
    programs = {
        ".pyenv/shims/first": 'cat "$HOME/.pyenv/versions/3.12/lib/data"',
        ".cargo/bin/second": 'cat "$HOME/.rustup/settings.toml"',
        ".nvm/versions/node/v22/lib/node_modules/third.js": "echo 3",
        ".local/share/pipx/venvs/fourth/bin/fourth": "cat ~/.local/share/pipx/venvs/*/lib/data",
    }
    for name, script in programs.items():
        create_file(user_home / name, f"#!/bin/sh\n{script}\n", 0o755)
    create_file(user_home / ".pyenv/versions/3.12/lib/data", "1\n")
    create_file(user_home / ".rustup/settings.toml", "2\n")
    create_file(user_home / ".local/share/pipx/venvs/fourth/lib/data", "4\n")
    links = {
        ".nvm/versions/node/v22/bin/third": "../lib/node_modules/third.js",
        ".nvm/current": "versions/node/v22",
        ".local/bin/fourth": user_home / ".local/share/pipx/venvs/fourth/bin/fourth",
    }
    for name, target in links.items():
        (user_home / name).parent.mkdir(exist_ok=True)
        (user_home / name).symlink_to(target)
    for name in (
        ".cargo/credentials.toml",
        ".nvm/versions/node/v22/etc/npmrc",
        ".local/share/keyrings/login",
        ".local/bin/.env",
        "diary",
    ):
        create_file(user_home / name, "private words")
    names = (".pyenv/shims", ".cargo/bin", ".nvm/current/bin", ".local/bin", "")
    monkeypatch.setenv("PATH", ":".join(str(user_home / name) for name in names), prepend=":")
    assert await run_command(harness, "first; second; third; fourth") == "1\n2\n3\n4"
    assert "private words" not in await run_command(harness, "grep -r words ~")
    assert ACCESS_HINT in await run_command(harness, "touch ~/.cargo/bin/new")


async def test_link_in_a_granted_directory_on_path_exposes_nothing(harness, user_home, monkeypatch):
    script = create_file(user_home / "scripts/bin/backup", "private words", 0o755)
    (directory := harness.granted_directory / "bin").mkdir()
    (directory / "backup").symlink_to(script)
    monkeypatch.setenv("PATH", str(directory), prepend=":")
    library = harness.create_file("lib/app.rb")
    text = await run_command(harness, "cat bin/backup; touch bin/ls; rm lib/app.rb")
    assert not library.exists()
    assert "private words" not in text
    assert not (directory / "ls").exists()


async def test_outside_servers_are_unreachable(harness, tmp_path):
    harness.create_file("node_modules/package.json")
    socket_paths = ["outside.sock", "project/inside.sock", "project/node_modules/deep.sock"]
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))]
        for path in socket_paths:
            servers.append(stack.enter_context(socket.socket(socket.AF_UNIX)))
            servers[-1].bind(str(tmp_path / path))
            servers[-1].listen()
            assert await run_command(harness, f"{UNIX_CLIENT} {tmp_path / path}") == "0"
        port = servers[0].getsockname()[1]
        assert ACCESS_HINT in await run_command(harness, f"echo > /dev/tcp/127.0.0.1/{port}")
        assert not any(map(has_connection, servers))


async def test_socket_family_that_namespaces_do_not_isolate_is_denied(harness):
    command = f"perl -e 'socket(my $socket, {socket.AF_VSOCK}, 1, 0) or print $!'"
    assert (await run_command(harness, command)).startswith("Operation not permitted")


async def test_commands_of_one_chat_share_a_loopback_and_a_temporary_directory(harness):
    server = """perl -MIO::Socket::INET -e '$| = 1;
        $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8123", Listen => 5);
        print "listening";
        while ($client = $server->accept) { print $client "hello"; close $client }'"""
    command_id = await start_command(harness, f"echo shared > $TMPDIR/sandbox-note; {server}")
    await harness.call_tool("read_command_output", command_id=command_id, wait_s=60)
    client = "cat /tmp/sandbox-note; cat < /dev/tcp/127.0.0.1/8123"
    assert await run_command(harness, client) == "shared\nhello"
    assert not Path("/tmp/sandbox-note").exists()
    harness.chat_id = "chat-2"
    text = await run_command(harness, client)
    assert "shared" not in text
    assert "hello" not in text


async def test_read_only_mode_runs_only_sandboxed_commands_that_cannot_write(harness):
    harness.options["permission_mode"] = "read-only"
    path = harness.create_file("notes", "words\n")
    assert (await run_command(harness, "cat notes; rm notes")).startswith("words")
    result = await harness.call_tool("run_command", command="rm notes", unsandboxed=True)
    assert result.outcome == "denied"
    assert path.exists()


async def test_unsandboxed_always_prompts(harness, user_home):
    harness.decision = ApprovalDecision("always")
    for _ in range(2):
        await run_command(harness, "touch ~/created", unsandboxed=True)
    assert [(prompt.scope_label, prompt.offers_auto) for prompt in harness.prompts] == [
        ("", False)
    ] * 2
    assert (user_home / "created").exists()


async def test_approval_of_a_sandboxed_command_does_not_cover_it_without_the_sandbox(harness):
    harness.options["permission_mode"] = "ask"
    harness.decision = ApprovalDecision("always")
    for has_sandbox, command in [(True, "true"), (False, "true"), (False, ":"), (True, ":")]:
        harness.options["sandbox"] = has_sandbox
        await run_command(harness, command)
    assert [prompt.body for prompt in harness.prompts] == ["true", "true", ":"]


@pytest.mark.parametrize(
    ("script", "expected_text"),
    [
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "no sandbox"),
        (
            'case "$*" in *--unshare-all*) while [ "$1" != -- ]; do shift; done; shift; '
            'exec "$@";; esac; exec /usr/bin/bwrap "$@"',
            "did not confine",
        ),
    ],
)
async def test_auto_prompts_if_the_probe_fails(
    harness, tmp_path, monkeypatch, script, expected_text
):
    create_file(tmp_path / "programs/bwrap", f"#!/bin/sh\n{script}\n", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "programs"), prepend=":")
    status = await harness.registry.commands.sandbox.get_status()
    assert not status.is_available
    assert expected_text in status.description
    assert await run_command(harness, "echo ran") == "ran"
    [prompt] = harness.prompts
    assert "no sandbox" in prompt.reason


def test_sandbox_confines_the_other_kind_of_user():
    """Rerun the tests in a user namespace: as an ordinary user if this is root, else as root."""
    user_id = 1000 if os.geteuid() == 0 else 0
    unshare = ["unshare", f"--map-user={user_id}", f"--map-group={user_id}"]
    selection = "(test_confinement or test_control_files) and not other_kind_of_user and not probe"
    pytest_command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", selection]
    with tempfile.TemporaryDirectory() as directory:  # Short enough for a socket's path.
        command = [*unshare, *pytest_command, f"--basetemp={directory}/t", Path(__file__).parent]
        process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
