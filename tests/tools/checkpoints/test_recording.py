"""Who a change is attributed to, and what a checkpoint holds."""

import asyncio
import os
import stat
import sys
import time
from types import SimpleNamespace

import pytest

from leanchat.tools.checkpoints import database, file_state, retention, scanner
from leanchat.tools.checkpoints.changes import ChangeOwner
from leanchat.tools.checkpoints.restore_plan import UNCERTAIN_REASON
from leanchat.tools.checkpoints.store import CheckpointStore
from tests.support.file_tree import read_tree
from tests.support.tool_harness import ToolHarness
from tests.support.turn_recorder import TurnRecorder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def read_stored_bytes(harness):
    directory = harness.directories.checkpoints_file.parent
    return b"".join(path.read_bytes() for path in directory.iterdir())


def set_free_bytes(monkeypatch, free_bytes):
    usage = SimpleNamespace(free=database.RESERVED_DISK_BYTES + free_bytes)
    monkeypatch.setattr(database.shutil, "disk_usage", lambda path: usage)


async def test_coverage_names_what_is_not_held(turns, harness, monkeypatch):
    monkeypatch.setattr(file_state, "MAX_FILE_BYTES", 100)
    turns.run_user_script("""mkdir -p .git a/node_modules venv target .ssh __pycache__; mkfifo pipe
        touch venv/pyvenv.cfg target/CACHEDIR.TAG; seq 100 > large; echo plain-text > a/kept
        echo secret-text | tee a/.env > .ssh/config""")
    for _ in range(2):  # The second scan takes them from the index.
        coverage = await turns.run_script("true")
        assert {path.name: reason for path, reason in coverage.exclusions.items()} == {
            ".git": "git",
            "node_modules": "dependencies",
            "venv": "dependencies",
            "target": "cache",
            "__pycache__": "cache",
            ".ssh": "secret",
            ".env": "secret",
            "large": "large",
            "pipe": "special",
        }
    stored_bytes = read_stored_bytes(harness)
    assert (b"plain-text" in stored_bytes, b"secret-text" in stored_bytes) == (True, False)
    path = harness.directories.checkpoints_file
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]


async def test_own_directory_inside_a_granted_one_is_not_scanned(tmp_path):
    turns = TurnRecorder(ToolHarness(tmp_path / "home", tmp_path))
    coverage = await turns.run_script("touch a")
    assert coverage.exclusions == {tmp_path / "home": "application"}
    assert await turns.list_changes() == {"a": "created"}


async def test_directory_that_stops_being_excluded_is_not_new(turns):
    turns.run_user_script("mkdir env; touch env/pyvenv.cfg env/data")
    await turns.run_script("rm env/pyvenv.cfg")
    assert await turns.list_changes() == {}


async def test_unchanged_file_is_not_read_again_but_a_forged_mtime_is_seen(turns, monkeypatch):
    path, read_names = turns.harness.create_file("a", "1"), []
    status = path.stat()
    monkeypatch.setattr(scanner, "FINE_TIMESTAMP_S", 0)
    await turns.run_script("true")
    read_content = file_state._read_content
    monkeypatch.setattr(
        file_state, "_read_content", lambda *args: read_names.append(1) or read_content(*args)
    )
    await turns.run_script("true")
    assert read_names == []
    async with turns.watch_directories():
        while path.stat().st_ctime_ns == status.st_ctime_ns:
            path.write_text("2")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert await turns.list_changes() == {"a": "modified"}


async def test_background_command_that_finishes_in_its_run_is_undone(turns, harness):
    async with turns.watch_directories(is_background=True):
        harness.create_file("first")
        await harness.call_expecting_success("write_file", path="d/written", content="x")
        harness.create_file("second")
    assert [len(file.changes) for file in (await turns.load_turn()).files] == [1, 1, 1]
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == {}


async def test_changes_beside_a_longer_background_command_are_uncertain(turns, harness):
    await turns.checkpoints.start_round(harness.context)
    async with turns.watch_directories(is_background=True):
        harness.create_file("first")
        await turns.run_script("touch foreground")
        await turns.checkpoints.finish_run(harness.chat_id)
        harness.create_file("between")
        turns.start_turn()
        await turns.checkpoints.start_round(harness.context)
        harness.create_file("second")
        skipped_files = await turns.restore_turn("undo", index=0)
        assert skipped_files == dict.fromkeys(("between", "first"), UNCERTAIN_REASON)
    assert await turns.list_changes() == {"second": "created"}
    assert await turns.restore_turn("undo") == {"second": UNCERTAIN_REASON}
    for index in (1, 0):
        assert await turns.restore_turn("undo", index=index, includes_uncertain=True) == {}
    assert read_tree(turns.directory) == {}


async def test_other_chat_in_the_same_directory(turns, harness, home):
    other = TurnRecorder(ToolHarness(home, turns.directory))
    other.harness.chat_id = "chat-2"
    async with turns.watch_directories():
        await other.harness.call_expecting_success("write_file", path="theirs", content="x")
        harness.create_file("ours")
        await other.run_script("touch either")
    for recorder, name in ((turns, "ours"), (other, "theirs")):
        files = (await recorder.load_turn()).files
        assert {file.name: file.is_uncertain for file in files} == {name: False, "either": True}


async def test_changes_of_a_killed_process_are_recovered_as_uncertain(turns, harness):
    harness.create_file("a", "1")
    before, store = read_tree(turns.directory), CheckpointStore(harness.directories)
    owner = ChangeOwner(harness.chat_id, f"0@{turns.replies[0].created_at}")
    store.start_watch("key", turns.directory, owner, asyncio.Event())
    turns.run_user_script("rm a")
    store._watch_locks["key"].release()
    await turns.checkpoints.maintain_records(())
    assert await turns.restore_turn("undo") == {"a": UNCERTAIN_REASON}
    assert await turns.restore_turn("undo", includes_uncertain=True) == {}
    assert read_tree(turns.directory) == before


@pytest.mark.parametrize(
    ("limit", "expected"),
    [("MAX_ENTRY_COUNT", "too many"), ("MAX_TREE_BYTES", "too much"), ("", "disk is too full")],
)
async def test_directory_over_a_limit_is_refused_unread(
    turns, harness, monkeypatch, limit, expected
):
    turns.run_user_script("echo plain-text > a; touch b c")
    if limit:
        monkeypatch.setattr(scanner, limit, 2)
    else:
        set_free_bytes(monkeypatch, 5)
    assert expected in await turns.checkpoints.find_command_obstacle(harness.context)
    assert expected in (await turns.run_script("rm b")).error
    assert b"plain-text" not in read_stored_bytes(harness)
    await harness.call_expecting_success("delete_file", path="c")
    assert (await turns.load_turn()).is_incomplete


async def test_auto_asks_when_the_disk_is_full_and_the_approved_write_runs(harness, monkeypatch):
    harness.options["permission_mode"] = "auto"
    await harness.call_expecting_success("write_file", path="a", content="x")
    set_free_bytes(monkeypatch, -1)
    await harness.call_expecting_success("write_file", path="b", content="x")
    assert [prompt.reason for prompt in harness.prompts] == [
        "The disk is too full for a checkpoint."
    ]


async def test_disk_that_fills_during_a_command_leaves_it_undoable(turns, monkeypatch):
    turns.run_user_script("echo 1 > a; echo 2 > b")
    before = read_tree(turns.directory)
    async with turns.watch_directories():
        turns.run_user_script("seq 100 > a; rm b")
        set_free_bytes(monkeypatch, -1)
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before


async def test_damaged_database_is_replaced(turns, harness):
    await turns.run_script("touch a")
    harness.directories.checkpoints_file.write_bytes(b"damaged" * 1000)
    await harness.call_expecting_success("write_file", path="b", content="x")
    await turns.run_script("touch c")
    assert await turns.list_changes() == {"c": "created"}


async def test_failed_write_below_a_link_loop_does_not_block_later_checkpoints(turns, harness):
    turns.run_user_script("touch a; ln -s loop loop")
    await harness.call_expecting_error("move_file", path="a", new_path="loop/d/a")
    await turns.run_script("rm a")
    assert await turns.list_changes() == {"a": "deleted"}


async def test_maintenance_deletes_a_damaged_database(turns, harness):
    await turns.run_script("touch a")
    harness.directories.checkpoints_file.write_bytes(b"damaged" * 1000)
    await turns.checkpoints.maintain_records({"chat-1"})
    assert not harness.directories.checkpoints_file.exists()


async def test_auto_asks_to_move_a_directory_over_a_limit(turns, harness, monkeypatch):
    harness.options["permission_mode"] = "auto"
    turns.run_user_script("mkdir d; touch d/a d/b")
    monkeypatch.setattr(scanner, "MAX_ENTRY_COUNT", 1)
    await harness.call_expecting_success("move_file", path="d", new_path="e")
    assert ["too many" in prompt.reason for prompt in harness.prompts] == [True]
    assert read_tree(turns.directory).keys() == {"e", "e/a", "e/b"}


async def test_erasure_leaves_nothing_of_the_chat_and_keeps_the_others(turns, harness):
    await turns.run_script("echo erased-text > erased-name")
    turns.run_user_script("rm erased-name")
    harness.chat_id = "chat-2"
    turns.start_turn()
    await harness.call_expecting_success("write_file", path="kept", content="x")
    assert b"erased-text" in read_stored_bytes(harness)
    await turns.checkpoints.maintain_records({"chat-1"})
    assert b"erased-" not in read_stored_bytes(harness)
    assert await turns.restore_turn("undo") == await turns.restore_turn("redo") == {}
    assert (turns.directory / "kept").read_text() == "x"


async def test_records_expire(turns, harness, monkeypatch):
    await turns.run_script("echo plain-text > a")
    await turns.checkpoints.maintain_records(())
    assert await turns.load_turn()
    later = time.time() + retention.MAX_AGE_S + 1
    monkeypatch.setattr(retention, "time", SimpleNamespace(time=lambda: later))
    await turns.checkpoints.maintain_records(())
    assert await turns.load_turn() is None
    assert b"plain-text" not in read_stored_bytes(harness)


async def test_oldest_turns_are_evicted_at_the_size_limit(turns, harness, monkeypatch):
    monkeypatch.setattr(retention, "MAX_STORE_BYTES", 1_000_000)
    for _ in range(12):
        turns.start_turn()
        before = read_tree(turns.directory)
        await turns.run_script("head -c 100000 /dev/urandom > a")
        assert harness.directories.checkpoints_file.stat().st_size <= 1_000_000
    assert await turns.load_turn(1) is None
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before
