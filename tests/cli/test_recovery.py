"""Damaged and missing stores: `leanchat recover`, `backups`, `import` and `doctor`."""

import io
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.cli.test_doctor import list_failures
from tests.store.damage import damage_message, read_files
from tests.store.factories import create_chat_with, open_home_store
from tests.support.cli_runner import COMMAND, run_cli, run_cli_json

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits on a process")


@pytest.fixture
def backup(home):
    with open_home_store(home) as store:
        for title in ("First", "Second", "Third"):
            create_chat_with(store, f"{title} text", title=title)
        return store.backups.create_backup()


def list_titles():
    return sorted(chat["title"] for chat in run_cli_json("chats"))


def test_damaged_chat_is_skipped_reported_and_repaired(home, backup):
    damage_message(home / "chats.db", "Second text")

    exported = subprocess.run([*COMMAND, "export", "--all"], capture_output=True)
    assert exported.returncode == 1
    assert "“Second”" in exported.stderr.decode()
    assert len(zipfile.ZipFile(io.BytesIO(exported.stdout)).namelist()) == 2
    [failure] = list_failures(run_cli("doctor", status=1).stdout)
    assert "“Second”" in failure and "leanchat recover" in failure

    assert "Chats repaired: 1." in run_cli("recover").stdout
    run_cli("doctor")


def test_doctor_reports_a_damaged_backup(backup):
    damage_message(backup.path, "Second text")
    [failure] = list_failures(run_cli("doctor", status=1).stdout)
    assert backup.path.name in failure


def test_missing_store_is_recovered_from_its_backups(home, backup):
    (home / "chats.db").unlink()
    assert "leanchat recover" in run_cli("ask", "Hi", status=1).stderr
    run_cli("recover")
    assert list_titles() == ["First", "Second", "Third"]
    assert "missing or can't be read" in run_cli("recover", "--empty", status=1).stderr


def test_backup_at_any_path_can_be_imported_into_a_missing_store(home, backup, tmp_path):
    (home / "chats.db").unlink()
    (tmp_path / "junk.db").write_text("junk" * 99)
    assert "junk.db" in run_cli("import", tmp_path / "junk.db", status=1).stderr
    assert not (home / "chats.db").exists()
    assert "3 chats" in run_cli("import", shutil.copy(backup.path, tmp_path / "old")).stdout


def test_deleted_chats_are_erased_from_the_backups(home, backup):
    with open_home_store(home) as store:
        store.chats.delete_chat(store.chats.list_chats()[0].id)
    assert str(backup.path) in run_cli("backups", "--erase-deleted").stdout
    [content] = read_files(home / "backups").values()
    assert (b"Third" in content, b"First" in content) == (False, True)


@linux_only
def test_doctor_fails_on_a_full_disk(backup):
    command = ["prlimit", "--fsize=300000", *COMMAND, "doctor"]
    process = subprocess.run(command, capture_output=True, text=True)
    [failure] = list_failures(process.stdout)
    assert (process.returncode, "Disk" in failure) == (1, True)


@linux_only
@pytest.mark.parametrize("name", [".", "backups", "chats.db"])
def test_doctor_fails_on_a_read_only_path(home, backup, name):
    run_cli("chats")
    drop_privileges = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    (home / name).chmod(0o500)
    try:
        process = subprocess.run(
            [*drop_privileges, *COMMAND, "doctor"], capture_output=True, text=True
        )
    finally:
        (home / name).chmod(0o700)
    [failure] = list_failures(process.stdout)
    assert (process.returncode, "Disk" in failure) == (1, True)
