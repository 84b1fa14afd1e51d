"""Backup rotation, repair, recovery, and erasing chats from backups."""

import shutil

import pytest

from leanchat.core.chats import ChatOptions
from leanchat.core.edits import SummaryEdit
from leanchat.core.parts import ImagePart
from leanchat.core.store_errors import DamagedContentError, DamagedStoreError, MissingStoreError
from leanchat.core.usage import Usage
from leanchat.store.chat_snapshot import load_chat_snapshot
from leanchat.store.maintenance import backups
from leanchat.store.maintenance.recovery import recover_database
from leanchat.store.maintenance.repair import repair_database
from leanchat.store.maintenance.retention import erase_from_store_and_backups
from leanchat.transfer.importer import import_path
from tests.store.damage import BYTE_DAMAGE, damage_message, execute_sql, read_files
from tests.store.factories import (
    append_messages,
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
    erase_chat,
    get_branch_texts,
    open_home_store,
)


def create_full_rotation(store):
    return [store.backups.create_backup() for _ in range(backups.RETAINED_BACKUP_COUNT)][::-1]


@pytest.mark.parametrize("kind", BYTE_DAMAGE)
def test_the_last_intact_copy_outlives_rotation_until_the_chat_is_repaired(home, kind):
    with open_home_store(home) as store:
        chat_id = create_chat_with(store, "precious 회의 😀", title="Minutes")
        intact_backup = store.backups.create_backup()
        append_messages(store, chat_id, store.chats.get_chat(chat_id).leaf_id, "newer")
    assert damage_message(home / "chats.db", "precious 회의 😀", kind)

    with open_home_store(home) as store:
        for operation in [store.check_integrity, *[store.backups.create_backup] * 5]:
            with pytest.raises(DamagedContentError, match="Minutes"):
                operation()
        assert store.backups.list_backups()[backups.RETAINED_BACKUP_COUNT :] == [intact_backup]

    assert repair_database(home / "chats.db", home / "backups").repaired_count == 1
    with open_home_store(home) as store:
        assert get_branch_texts(store, chat_id) == ["precious 회의 😀", "newer"]
        assert [hit.chat_id for hit in store.search.search_chats("precious")] == [chat_id]
        assert create_full_rotation(store) == store.backups.list_backups()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE messages SET role = 'usar' WHERE role = 'user'",
        "UPDATE messages SET reply = '{' WHERE reply NOT NULL",
        "UPDATE messages SET parent_id = 77 WHERE position = 2",
        "UPDATE messages SET position = 9 WHERE position = 2",
        "UPDATE messages SET created_at = 1e300 WHERE position = 2",
        "UPDATE passages SET text = 'x' || substr(text, 2) WHERE text NOT NULL",
        "UPDATE passages SET checksum = checksum + 1",
        "UPDATE branch SET message_id = 77 WHERE position = 2",
        "UPDATE edits SET edit = '['",
        "UPDATE chats SET options = '{'",
        "UPDATE chats SET title = CAST(x'ff' AS TEXT)",
        "INSERT INTO memory VALUES ('grant', '{')",
    ],
)
def test_damage_to_other_columns_is_detected_and_repaired(home, statement):
    with open_home_store(home) as store:
        chat_id = create_chat_with(
            store,
            "first",
            create_reply_message("second"),
            create_result_message("long " * 4000),
            title="Title",
        )
        store.chats.update_chat(chat_id, options=ChatOptions(model="local/model"))
        store.edits.add_edits(
            chat_id, store.chats.get_chat(chat_id).leaf_id, [SummaryEdit(1, "summary")]
        )
        store.backups.create_backup()
        expected = load_chat_snapshot(store, chat_id)
    execute_sql(home / "chats.db", statement)
    with open_home_store(home) as store, pytest.raises(DamagedContentError):
        store.check_integrity()
    repair_database(home / "chats.db", home / "backups").require_success()
    with open_home_store(home) as store:
        store.check_integrity()
        assert load_chat_snapshot(store, chat_id) == expected


@pytest.mark.parametrize("kind", BYTE_DAMAGE)
def test_a_damaged_chat_can_be_erased_without_hiding_other_damage(home, kind):
    with open_home_store(home) as store:
        chat_id = create_chat_with(store, "first")
        create_chat_with(store, "second", title="Other")
    for text in ("first", "second"):
        damage_message(home / "chats.db", text, kind)
    with open_home_store(home) as store:
        erase_chat(store, chat_id)
        assert [chat.title for chat in store.chats.list_chats()] == ["Other"]
        with pytest.raises(DamagedContentError, match="Other"):
            store.check_integrity()


def test_backups_of_a_lost_store_outlive_those_of_its_replacement(home):
    with open_home_store(home) as store:
        create_chat_with(store, "precious")
        old_backup = store.backups.create_backup()
    (home / "chats.db").unlink()
    with pytest.raises(MissingStoreError) as raised:
        open_home_store(home)
    assert raised.value.backup == old_backup
    assert recover_database(home / "chats.db", None) is None
    with open_home_store(home) as store:
        create_chat_with(store, "new")
        assert [*create_full_rotation(store), old_backup] == store.backups.list_backups()


def test_a_backup_outlives_rotation_until_its_later_messages_are_restored(home):
    with open_home_store(home) as store:
        chat_id = create_chat_with(store, "Monday")
        monday = store.backups.create_backup()
        append_messages(store, chat_id, store.chats.get_chat(chat_id).leaf_id, "Tuesday")
        tuesday = store.backups.create_backup()
    shutil.copyfile(monday.path, home / "chats.db")
    with open_home_store(home) as store:
        assert [*create_full_rotation(store), tuesday] == store.backups.list_backups()
        import_path(store, tuesday.path)
        assert create_full_rotation(store) == store.backups.list_backups()


def test_a_changed_image_has_no_checksum_but_its_original_outlives_rotation(home):
    with open_home_store(home) as store:
        create_chat_with(store, create_user_message("Look", ImagePart("image/png", b"pixels")))
        original = store.backups.create_backup()
    execute_sql(home / "chats.db", "UPDATE bulk SET value = ?", b"pixelz")
    with open_home_store(home) as store:
        assert [*create_full_rotation(store), original] == store.backups.list_backups()


def test_backups_dated_in_the_future_rotate_out(store):
    create_chat_with(store, "Hi")
    for year, backup in enumerate(create_full_rotation(store), 2900):
        backup.path.rename(backup.path.with_name(f"chats-{year}0101T000000.000000Z.db"))
    assert create_full_rotation(store) == store.backups.list_backups()


@pytest.mark.parametrize("has_tombstone", [True, False])
def test_deleted_chat_rotates_out_even_if_it_was_the_only_one(store, monkeypatch, has_tombstone):
    chat_id = create_chat_with(store, "confidential")
    store.backups.create_backup()
    erase_chat(store, chat_id)
    if not has_tombstone:  # as after release 0.2.0
        store.key_values.set(f"store/erased/{chat_id}", None)
        store.usage.record_usage(chat_id, "work", "model", Usage(1), 0.5)
    monkeypatch.setattr(backups, "BACKUP_INTERVAL_S", 0)
    for _ in range(backups.RETAINED_BACKUP_COUNT):
        store.backups.create_backup_if_due()
    assert b"confidential" not in b"".join(read_files(store.backups.directory).values())


def test_a_backup_that_outlives_rotation_loses_its_deleted_chats(home):
    with open_home_store(home) as store:
        deleted_id = create_chat_with(store, "confidential")
        create_chat_with(store, "precious")
        old_backup = store.backups.create_backup()
        erase_chat(store, deleted_id)
    damage_message(home / "chats.db", "precious")
    with open_home_store(home) as store:
        for _ in range(backups.RETAINED_BACKUP_COUNT):
            with pytest.raises(DamagedContentError):
                store.backups.create_backup()
    content = old_backup.path.read_bytes()
    assert (b"confidential" in content, b'"text":"precious"' in content) == (False, True)


def test_erasing_one_chat_from_the_backups_leaves_other_deleted_chats(store):
    erased_id, other_id = (
        create_chat_with(store, "confidential"),
        create_chat_with(store, "regretted"),
    )
    create_full_rotation(store)
    erase_chat(store, other_id)
    store.chats.delete_chat(erased_id)
    assert erase_from_store_and_backups(store, erased_id) == backups.RETAINED_BACKUP_COUNT
    for content in read_files(store.backups.directory).values():
        assert (b"confidential" in content, b"regretted" in content) == (False, True)


def test_recovery_skips_an_unusable_backup_and_keeps_newer_intact_chats(home):
    with open_home_store(home) as store:
        deleted_id = create_chat_with(store, "deleted")
        store.backups.create_backup()
        erase_chat(store, deleted_id)
        old_id = create_chat_with(store, "old")
        usable_backup, latest_backup = store.backups.create_backup(), store.backups.create_backup()
        new_id = create_chat_with(store, "newer than every backup")
    latest_backup.path.write_bytes(b"junk" * 99)
    database = home / "chats.db"
    [[page]] = execute_sql(database, "SELECT rootpage FROM sqlite_master WHERE name = 'words_idx'")
    [[page_bytes]] = execute_sql(database, "PRAGMA page_size")
    with database.open("rb+") as file:
        file.seek((page - 1) * page_bytes)
        file.write(b"\xff" * 100)
    with open_home_store(home) as store, pytest.raises(DamagedStoreError) as raised:
        store.check_integrity()
    assert raised.value.backup == usable_backup

    recover_database(database, usable_backup)

    with open_home_store(home) as store:
        store.check_integrity()
        assert {chat.id for chat in store.chats.list_chats()} == {old_id, new_id}


def test_the_next_backup_removes_what_a_killed_process_left(store, home):
    create_chat_with(store, "Hi")
    abandoned_paths = [home / "backups" / "chats-20200101.part", home / "scratch" / "chats.db"]
    for path in abandoned_paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("partial")
    store.backups.create_backup()
    assert not any(path.exists() for path in abandoned_paths)
