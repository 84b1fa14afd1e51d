"""Undo and Redo of what commands and file tools changed."""

import errno
import os
import sys

import pytest

from leanchat.tools.checkpoints import file_state, restorer
from leanchat.tools.checkpoints.restore_plan import (
    CHANGED_REASON,
    EXCLUDED_REASON,
    MISSING_ROOT_REASON,
)
from tests.support.file_tree import read_tree

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")

INITIAL_SCRIPT = r"""
mkdir -p src/deep empty nested/.git; printf 'one\r\n' > a; printf '\0\377' > src/deep/data.bin
echo b > src/b; echo ignored.log > .gitignore; echo log > ignored.log; echo n > nested/n
ln -s a link
"""
EXPECTED_CHANGES = {
    "echo two >> a": {"a": "modified"},
    "rm ignored.log nested/n": {"ignored.log": "deleted", "nested/n": "deleted"},
    "printf '\\0\\1' > src/deep/data.bin": {"src/deep/data.bin": "modified"},
    "chmod 755 a; chmod 700 src": {"a": "modified", "src/": "modified"},
    "rm link; ln -s src link": {"link": "modified"},
    "rm link; echo x > link": {"link": "modified"},
    "rm a; ln -s src/b a": {"a": "modified"},
    "ln -f src/b a": {"a": "modified"},
    "mv a c": {"c": "moved"},
    "mv src lib": {"lib/b": "moved", "lib/deep/data.bin": "moved"},
    "mv nested other": {"other/.git/": "moved", "other/n": "moved"},
    "mv a t; mv src/b a; mv t src/b": {"a": "modified", "src/b": "modified"},
    "rmdir empty; mkdir -p x/y": {"empty/": "deleted", "x/y/": "created"},
    "rm a; mkdir a; echo x > a/x": {"a/": "modified", "a/x": "created"},
    "rm -r src/deep; echo x > src/deep": {"src/deep": "modified", "src/deep/data.bin": "deleted"},
    "mv src/deep d; ln -s ../d src/deep": {"src/deep": "modified", "d/data.bin": "moved"},
    "mkdir r; echo x > r/x; chmod 444 r/x; chmod 555 r": {"r/x": "created"},
    "touch src/CACHEDIR.TAG; rm src/b": {"src/CACHEDIR.TAG": "created", "src/b": "deleted"},
    "echo x > \"$(printf 'bad\\377\\nname')\"": {"bad\ufffd\\nname": "created"},
}


@pytest.mark.parametrize(("script", "expected"), EXPECTED_CHANGES.items())
async def test_command_is_listed_undone_and_redone(turns, script, expected):
    turns.run_user_script(INITIAL_SCRIPT)
    before = read_tree(turns.directory)
    await turns.run_script(script)
    after = read_tree(turns.directory)
    assert await turns.list_changes() == expected
    for direction, expected_tree in [("undo", before), ("redo", after), ("undo", before)]:
        assert await turns.restore_turn(direction) == {}
        assert read_tree(turns.directory) == expected_tree


async def test_real_command_and_file_tools_form_one_turn(turns, harness):
    harness.options["run_command"] = True
    turns.run_user_script("echo 1 > a; echo 2 > b; mkdir d; echo 3 > d/c")
    before = read_tree(turns.directory)
    await harness.call_expecting_success("edit_file", path="a", old_text="1", new_text="one")
    await harness.call_expecting_success("run_command", command="echo more >> a; touch temporary")
    await harness.call_expecting_success("delete_file", path="temporary")
    await harness.call_expecting_success("delete_file", path="b")
    await harness.call_expecting_success("move_file", path="d", new_path="new/e")
    assert await turns.list_changes() == {"a": "modified", "b": "deleted", "new/e/c": "moved"}
    diffs = await turns.checkpoints.load_diffs((await turns.load_turn()).files)
    assert diffs[0].lines == ["@@ -1,1 +1,2 @@", "-1", "+one", "+more"]
    await harness.restart_registry()
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before


async def test_later_edits_are_skipped_and_named(turns):
    turns.run_user_script("echo 1 > a; echo 2 > b; echo 3 > c; echo 4 > moved")
    await turns.run_script("echo x > a; echo x > b; rm c; mkdir d; echo x > d/e; mv moved m")
    turns.run_user_script("echo mine > a; echo mine > c; echo mine > d/f; echo mine > moved")
    assert await turns.restore_turn("undo") == dict.fromkeys("acm", CHANGED_REASON)
    contents = {name: content for name, (_, content) in read_tree(turns.directory).items()}
    assert contents == dict.fromkeys(("a", "c", "d/f", "moved"), b"mine\n") | {
        "b": b"2\n",
        "d": None,
        "m": b"4\n",
    }
    turns.run_user_script("echo mine > b")
    assert await turns.restore_turn("redo") == {"b": CHANGED_REASON}


async def test_edit_between_two_commands_survives(turns):
    turns.run_user_script("echo start > a")
    await turns.run_script("echo first >> a")
    turns.run_user_script("echo mine >> a; echo mine > b")
    await turns.run_script("echo second >> a")
    assert await turns.list_changes() == {"a": "modified"}
    assert await turns.restore_turn("undo") == {"a": CHANGED_REASON}
    assert (turns.directory / "a").read_text() == "start\nfirst\nmine\n"


async def test_one_file_is_undone_and_redone(turns):
    await turns.run_script("mkdir d; echo 1 > d/a; echo 2 > d/b")
    for direction, name, expected_names in [
        ("undo", "d/a", {"d", "d/b"}),
        ("undo", "d/b", set()),
        ("redo", "d/a", {"d", "d/a"}),
    ]:
        assert await turns.restore_turn(direction, [name]) == {}
        assert read_tree(turns.directory).keys() == expected_names
    turn = await turns.load_turn()
    assert (turn.undoable_count, turn.redoable_count) == (1, 1)


async def test_undo_does_not_write_through_a_new_link(turns, tmp_path):
    turns.run_user_script("mkdir d ../outside; echo 1 > d/a")
    await turns.run_script("rm d/a")
    turns.run_user_script("rmdir d; ln -s ../outside d")
    assert await turns.restore_turn("undo") == {"d/a": CHANGED_REASON}
    assert read_tree(tmp_path / "outside") == {}


async def test_excluded_content_is_moved_back_and_never_destroyed(turns, monkeypatch):
    monkeypatch.setattr(file_state, "MAX_FILE_BYTES", 10)
    turns.run_user_script("seq 20 > large; seq 30 > gone; echo key > .env; echo 1 > small")
    before = read_tree(turns.directory)
    await turns.run_script("mv large l; mv .env plain; seq 40 > new; rm gone; seq 50 >> small")
    assert await turns.restore_turn("undo") == dict.fromkeys(("gone", "new"), EXCLUDED_REASON)
    after = read_tree(turns.directory)
    del before["gone"], after["new"]
    assert after == before


@pytest.mark.parametrize("script", ["chmod 0 a d", "rm d/b; chmod 555 d", "mv d/b a; chmod 444 a"])
async def test_permissions_that_a_command_removed_do_not_block_undo(turns, script):
    turns.run_user_script("mkdir d; echo 1 > a; echo 2 > d/b")
    before = read_tree(turns.directory)
    await turns.run_script(script)
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before


async def test_moved_file_keeps_its_inode(turns):
    inode = turns.harness.create_file("a", "1").stat().st_ino
    await turns.run_script("mv a b; ln b ../link")
    assert await turns.restore_turn("undo") == {}
    assert (turns.directory / "a").stat().st_ino == inode


async def test_bytecode_does_not_keep_a_new_package_alive(turns):
    await turns.run_script("mkdir -p p/__pycache__; touch p/a.py p/__pycache__/a.pyc")
    assert await turns.list_changes() == {"p/a.py": "created"}
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == {}


async def test_full_disk_keeps_the_moved_file_and_undo_can_be_repeated(turns, monkeypatch):
    def raise_disk_full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    turns.run_user_script("echo 1 > a")
    before = read_tree(turns.directory)
    await turns.run_script("cp a b; rm a")
    with monkeypatch.context() as patch:
        patch.setattr(restorer, "write_atomically", raise_disk_full)
        assert await turns.restore_turn("undo") == {
            "b": "It can't be written: No space left on device."
        }
    assert read_tree(turns.directory).keys() == {"b"}
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before


async def test_interrupted_undo_is_finished_by_the_next(turns, monkeypatch):
    def leave_temporary_file(path, data, **options):
        path.with_name(".leanchat-0123456789ab.tmp").write_bytes(data)
        raise RuntimeError

    turns.run_user_script("echo 1 > a")
    before = read_tree(turns.directory)
    await turns.run_script("rm a; ln -s b a")
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(restorer, "write_atomically", leave_temporary_file)
        await turns.restore_turn("undo")
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before


async def test_changes_without_a_diff_are_described(turns):
    turns.run_user_script(r"printf 'a\r\n' > crlf; echo 1 > mode; printf '\0\1' > binary")
    await turns.run_script(r"echo a > crlf; chmod 700 mode; printf '\0' > binary; echo k > id_rsa")
    diffs = await turns.checkpoints.load_diffs((await turns.load_turn()).files)
    assert [(diff.notes[0][:24], diff.lines) for diff in diffs] == [
        ("It is a binary file.", []),
        ("Only the line endings ch", []),
        (EXCLUDED_REASON[:24], []),
        ("The mode changed from -r", []),
    ]


async def test_undo_skips_all_files_while_the_granted_directory_is_missing(turns):
    turns.run_user_script("echo old > deleted")
    before = read_tree(turns.directory)
    await turns.run_script("rm deleted; echo new > created")
    moved_directory = turns.directory.rename(turns.directory.with_name("moved"))
    expected = dict.fromkeys(["created", "deleted"], MISSING_ROOT_REASON)
    assert await turns.restore_turn("undo") == expected
    assert not turns.directory.exists()

    moved_directory.rename(turns.directory)
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before


async def test_undo_recreates_a_granted_directory_that_the_turn_deleted(turns):
    turns.run_user_script("echo old > deleted")
    before = read_tree(turns.directory)
    await turns.run_script('rm -r "$PWD"')
    assert await turns.restore_turn("undo") == {}
    assert read_tree(turns.directory) == before
