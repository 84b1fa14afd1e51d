"""Kills, full disks and concurrent commands, with real processes and real files."""

import asyncio
import json
import os
import random
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.end_to_end.checkpoint_kill_scenarios import CHECKPOINT_SCENARIOS
from tests.end_to_end.kill_scenarios import (
    SCENARIOS,
    WORDS,
    KillableCommand,
    create_stored_chat,
    load_recovered_chat,
)
from tests.store.factories import create_reply_message, get_branch_texts, open_home_store
from tests.support.cli_runner import COMMAND, run_cli, run_cli_json
from tests.support.fake_provider import ErrorResponse, FakeCall, FakeReply
from tests.support.polling import wait_until
from tests.support.process_locks import HOLD_LOCK, is_locked
from tests.support.sample_notes import format_tool_settings
from tests.transfer.sample_exports import OVER_LIMIT_EXPORTS

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits on a process")


def run_with_limit(limit, *arguments):
    """Run the command under the `prlimit` option `limit`, and expect an error message."""
    return run_expecting_error(["prlimit", limit], *arguments)


def run_expecting_error(wrapper, *arguments):
    process = subprocess.run(
        [*wrapper, *COMMAND, *map(str, arguments)], capture_output=True, text=True
    )
    assert process.returncode == 1, process.stderr
    assert "Traceback" not in process.stderr
    return process


@pytest.mark.parametrize("scenario", [*SCENARIOS, *CHECKPOINT_SCENARIOS])
def test_a_kill_at_a_random_time_loses_no_finished_step(home, fake, scenario):
    scenario(home, fake, random.Random(1))


def test_a_partial_reply_survives_a_kill(home, fake):
    fake.write_settings(home)
    fake.default_response = FakeReply("As far as it got", failure="hang")
    chat_id = create_stored_chat(home)
    with open_home_store(home) as store:
        command = KillableCommand("ask", "--chat", chat_id, "Go")
        assert command.kill_when(lambda: "As far as it got" in get_branch_texts(store, chat_id))
    branch, _ = load_recovered_chat(home, fake, chat_id)
    assert (branch[-1].text, branch[-1].reply.stop) == ("As far as it got", "interrupted")


@linux_only
def test_a_full_disk_is_reported_and_the_reply_is_still_shown(home, fake):
    fake.write_settings(home)
    chat_id = create_stored_chat(home, "Earlier", create_reply_message("Kept"))
    fake.queue_responses(long_reply := "".join(WORDS) * 20)
    # Past this size no file can grow, which SQLite reports as a full disk.
    process = run_with_limit("--fsize=300000", "ask", "--chat", chat_id, "Write a lot")
    assert "is full" in process.stderr
    assert process.stdout.strip() == long_reply.strip()
    read_only_command = ["prlimit", "--fsize=0", *COMMAND]
    assert b"Write a lot" in subprocess.check_output([*read_only_command, "export", chat_id])
    branch, _ = load_recovered_chat(home, fake, chat_id)
    assert [message.text for message in branch[:3]] == ["Earlier", "Kept", "Write a lot"]


@linux_only
def test_a_read_only_directory_is_reported_and_its_chats_can_be_read(home, fake):
    fake.write_settings(home)
    chat_id = run_cli_json("ask", "Remember this")[-1]["chat"]
    # Root would write regardless.
    unprivileged = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        for arguments in (["--chat", chat_id], []):
            message = run_expecting_error(unprivileged, "ask", *arguments, "More").stderr
            assert "read-only" in message or "Permission denied" in message
        exported = subprocess.check_output([*unprivileged, *COMMAND, "export", chat_id])
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert b"Remember this" in exported


def test_concurrent_commands_never_interleave_in_a_chat(home, fake):
    fake.write_settings(home)
    fake.default_response = lambda received: FakeReply(
        f"Re: {received.prompt.split()[-1]}", chunk_delay_s=0.1
    )
    shared_chat_id = create_stored_chat(home)

    def run_ask(number):
        chat = ["--chat", shared_chat_id] if number < 3 else []
        process = subprocess.run(
            [*COMMAND, "ask", "--json", *chat, str(number)], capture_output=True
        )
        return json.loads(process.stdout.splitlines()[-1])

    with ThreadPoolExecutor(5) as pool:
        final_events = list(pool.map(run_ask, range(5)))
    assert all(
        "another window or command" in event["message"]
        for event in final_events
        if event["type"] != "done"
    )
    with open_home_store(home) as store:
        texts = {chat.id: get_branch_texts(store, chat.id) for chat in store.chats.list_chats()}
    answered = [
        (event["chat"], str(n), event["text"])
        for n, event in enumerate(final_events)
        if event["type"] == "done"
    ]
    stored = [
        (chat_id, *pair)
        for chat_id, chat_texts in texts.items()
        for pair in zip(chat_texts[::2], chat_texts[1::2], strict=True)
    ]
    assert sorted(stored) == sorted(answered)
    assert len(texts) == 3 and texts[shared_chat_id]


def test_a_key_is_in_no_file_log_export_or_error(home, fake, tmp_path):
    fake.write_settings(home, extra_toml=format_tool_settings(tmp_path, "run_command = true"))
    environment = shlex.join([sys.executable, "-c", "import os; print(os.environ)"])
    fake.queue_responses(FakeCall("run_command", {"command": environment}), "Done.")
    fake.default_response = ErrorResponse(400, f"Rejected the header x-api-key: {fake.key}")
    events = run_cli_json("ask", "--yes", "Show the environment")
    chat_id = events[-1]["chat"]
    assert any("PATH" in event["text"] for event in events if event["type"] == "tool_result")
    failed = run_cli("ask", "--chat", chat_id, "Fail", status=1)
    assert "Rejected the header" in failed.stderr
    with open_home_store(home) as store:
        store.backups.create_backup()
    exports = [run_cli("export", chat_id, "--format", f).stdout for f in ("md", "html", "json")]
    files = [path.read_bytes().decode("latin-1") for path in home.rglob("*") if path.is_file()]
    assert fake.key not in "".join([repr(events), failed.stdout, failed.stderr, *exports, *files])


@linux_only
@pytest.mark.parametrize("cause", OVER_LIMIT_EXPORTS)
def test_an_import_past_a_limit_is_refused_within_a_gigabyte(tmp_path, cause):
    export = OVER_LIMIT_EXPORTS[cause](tmp_path / "export")
    assert cause in run_with_limit("--as=1000000000", "import", export).stderr


@linux_only
def test_a_command_does_not_outlive_a_killed_leanchat(fake, home, tmp_path):
    fake.write_settings(home, extra_toml=format_tool_settings(tmp_path, "run_command = true"))
    fake.queue_responses(
        FakeCall(
            "run_command", {"command": f"{HOLD_LOCK}; sleep 300 & sleep 0.5; touch started; wait"}
        )
    )

    assert KillableCommand("ask", "--yes", "Run").kill_when((tmp_path / "started").exists)

    asyncio.run(wait_until(lambda: not is_locked(tmp_path / "lock")))
