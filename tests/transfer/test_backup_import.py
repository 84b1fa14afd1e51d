"""Merging a backup into the store."""

import shutil
from dataclasses import replace

import pytest

from leanchat.core.chats import ChatOptions
from leanchat.core.edits import ClearEdit
from leanchat.core.errors import LeanchatError
from leanchat.core.parts import ImagePart
from leanchat.core.store_errors import DamagedStoreError
from leanchat.core.usage import Usage
from leanchat.store import schema
from leanchat.store.chat_snapshot import load_chat_snapshot
from leanchat.transfer.importer import import_path
from tests.store.damage import damage_message, execute_sql, read_files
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


def migrate_for_test(db):
    db.execute("ALTER TABLE chats ADD COLUMN color TEXT")
    db.execute("UPDATE chats SET title = 'Migrated ' || title")


def test_backup_restores_a_deleted_chat_and_changes_nothing_else(store):
    deleted_id = create_chat_with(
        store,
        create_user_message("zebra", ImagePart("image/png", b"png")),
        create_result_message("long " * 9000),
    )
    kept_id = create_chat_with(store, "before")
    store.edits.add_edits(
        deleted_id, store.chats.get_chat(deleted_id).leaf_id, [ClearEdit(2, "placeholder", "user")]
    )
    store.usage.record_usage(deleted_id, "work", "model", Usage(1, 2, 3, 4), 0.5)
    store.chats.update_chat(
        deleted_id, options=ChatOptions(instructions="Be brief", directories=("/notes",))
    )
    snapshot, backup = load_chat_snapshot(store, deleted_id), store.backups.create_backup()
    backup_bytes = backup.path.read_bytes()
    store.chats.delete_chat(deleted_id)
    store.chats.erase_deleted_chats(float("inf"))
    append_messages(store, kept_id, store.chats.get_chat(kept_id).leaf_id, "after")
    newer_id = create_chat_with(store, "newer")

    report = import_path(store, backup.path)
    assert report.format_lines() == [
        "Imported 1 chat, with 2 messages.",
        "Skipped 1: already here.",
    ]
    expected_chat = replace(snapshot.chat, options=ChatOptions(instructions="Be brief"))
    assert load_chat_snapshot(store, deleted_id) == replace(snapshot, chat=expected_chat)
    assert [hit.chat_id for hit in store.search.search_chats("zebra")] == [deleted_id]
    assert get_branch_texts(store, kept_id) == ["before", "after"]
    assert get_branch_texts(store, newer_id) == ["newer"]
    assert import_path(store, backup.path).chat_count == 0
    assert [path.read_bytes() for path in store.backups.directory.iterdir()] == [backup_bytes]


@pytest.mark.parametrize(
    ("offset", "new_bytes", "cause"),
    [(0, b"x" * 99, "is damaged"), (63, b"\x09", "another version")],
)
def test_unreadable_backup_is_not_reported_as_a_damaged_store(store, offset, new_bytes, cause):
    create_chat_with(store, "Hi")
    path = store.backups.create_backup().path
    with path.open("rb+") as file:
        file.seek(offset)
        file.write(new_bytes)
    with pytest.raises(LeanchatError, match=cause) as raised:
        import_path(store, path)
    assert not isinstance(raised.value, DamagedStoreError)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_backups_merge_in_either_order(store, order):
    chat_id = create_chat_with(store, "Monday")
    [partial] = append_messages(
        store,
        chat_id,
        store.chats.get_chat(chat_id).leaf_id,
        create_reply_message("Hal", stop="interrupted"),
    )
    paths = [store.backups.create_backup().path]
    complete = create_reply_message("Half and the rest")
    store.messages.replace_message(
        chat_id, replace(partial, parts=complete.parts, reply=complete.reply)
    )
    append_messages(store, chat_id, partial.id, "Tuesday")
    store.chats.update_chat(chat_id, title="Week")
    paths.append(store.backups.create_backup().path)
    erase_chat(store, chat_id)

    for index in order:
        import_path(store, paths[index])

    assert get_branch_texts(store, chat_id) == ["Monday", "Half and the rest", "Tuesday"]
    assert store.messages.get_branch_points(chat_id, 1, 3) == {}
    assert store.chats.get_chat(chat_id).title == "Week"
    store.check_integrity()


def test_a_merge_keeps_the_branch_that_was_continued_since(store):
    chat_id = create_chat_with(store, "Monday")
    monday = store.backups.create_backup()
    append_messages(store, chat_id, store.chats.get_chat(chat_id).leaf_id, "Tuesday")
    tuesday = store.backups.create_backup()
    erase_chat(store, chat_id)
    import_path(store, monday.path)
    append_messages(store, chat_id, store.chats.get_chat(chat_id).leaf_id, "Wednesday")

    assert import_path(store, tuesday.path).updated_count == 1

    assert get_branch_texts(store, chat_id) == ["Monday", "Wednesday"]
    sibling_ids = store.messages.get_branch_points(chat_id, 2, 2)[2]
    siblings = map(store.messages.get_message, sibling_ids)
    assert [message.text for message in siblings] == ["Wednesday", "Tuesday"]


def test_a_chat_that_is_deleted_but_not_erased_counts_as_restored(store):
    chat_id = create_chat_with(store, "Monday")
    backup = store.backups.create_backup()
    store.chats.delete_chat(chat_id)
    assert import_path(store, backup.path).chat_count == 1
    assert store.chats.get_chat(chat_id).length == 1


def test_a_copy_of_an_older_format_is_migrated(home, monkeypatch):
    with open_home_store(home) as store:
        chat_id = create_chat_with(store, "precious", title="chat")
        backup = store.backups.create_backup()
        erase_chat(store, chat_id)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, migrate_for_test])
    with open_home_store(home) as store:
        files_before = read_files(store.backups.directory)
        assert import_path(store, backup.path).chat_count == 1
        assert store.chats.get_chat(chat_id).title == "Migrated chat"
        assert get_branch_texts(store, chat_id) == ["precious"]
        assert read_files(store.backups.directory) == files_before
        new_backups = [store.backups.create_backup() for _ in range(3)]
        assert store.backups.list_backups() == new_backups[::-1]
    assert list((home / "scratch").glob("*")) == []


@pytest.mark.parametrize("name", ["copy.db", "renamed.bak", "no extension", "a#b?c%.json"])
def test_a_backup_imports_from_any_path(store, tmp_path, name):
    chat_id = create_chat_with(store, "precious")
    path = tmp_path / name
    shutil.copy(store.backups.create_backup().path, path)
    erase_chat(store, chat_id)
    import_path(store, path)
    assert get_branch_texts(store, chat_id) == ["precious"]
    assert list(tmp_path.iterdir()) == [path]


def test_a_store_imports_with_the_messages_in_its_journal(store, tmp_path):
    with open_home_store(tmp_path) as other:
        chat_id = create_chat_with(other, "only in the journal")
        import_path(store, tmp_path / "chats.db")
    assert get_branch_texts(store, chat_id) == ["only in the journal"]


def test_a_damaged_chat_of_a_backup_is_skipped_and_named(store, tmp_path):
    with open_home_store(tmp_path) as other:
        create_chat_with(other, "broken", title="Minutes")
        intact_id = create_chat_with(other, "intact")
    damage_message(tmp_path / "chats.db", "broken")
    assert "Minutes" in import_path(store, tmp_path / "chats.db").format_lines()[-1]
    assert [chat.id for chat in store.chats.list_chats()] == [intact_id]


def test_database_of_another_program_is_rejected(store, tmp_path):
    execute_sql(tmp_path / "other.sqlite", "CREATE TABLE theirs (x)")
    with pytest.raises(LeanchatError, match="not a Leanchat backup"):
        import_path(store, tmp_path / "other.sqlite")
