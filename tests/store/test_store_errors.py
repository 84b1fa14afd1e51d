"""Opening a store that needs migration, is damaged, or has a newer format."""

import pytest

from leanchat.core.store_errors import DamagedStoreError, StoreBusyError, StoreError
from leanchat.store import schema
from leanchat.store.maintenance import backups
from leanchat.store.maintenance.recovery import recover_database
from tests.store.damage import execute_sql
from tests.store.factories import (
    create_chat_with,
    create_result_message,
    get_branch_texts,
    open_home_store,
)


@pytest.fixture
def database(home):
    with open_home_store(home) as store:
        create_chat_with(store, "Precious", create_result_message("filler " * 20_000), title="Old")
    return home / "chats.db"


def load_first_texts(home):
    with open_home_store(home) as store:
        return [get_branch_texts(store, chat.id)[0] for chat in store.chats.list_chats()]


def add_column(db):
    db.execute("ALTER TABLE chats ADD COLUMN color TEXT")


def delete_messages_and_fail(db):
    db.execute("DELETE FROM messages")
    db.execute("SELECT * FROM no_such_table")


def test_backup_is_created_before_a_migration(home, database, monkeypatch):
    old_version = len(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_column])
    assert load_first_texts(home) == ["Precious"]
    [backup] = (home / "backups").iterdir()
    assert execute_sql(backup, "PRAGMA user_version") == [(old_version,)]
    assert execute_sql(database, "SELECT color FROM chats") == [(None,)]


def test_failed_migration_is_rolled_back(home, database, monkeypatch):
    with open_home_store(home) as store:
        daily_backup = store.backups.create_backup()
    content_before = database.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(
            schema, "MIGRATIONS", [*schema.MIGRATIONS, add_column, delete_messages_and_fail]
        )
        for _ in range(backups.RETAINED_BACKUP_COUNT + 1):
            with pytest.raises(StoreError, match="left as it was"):
                open_home_store(home)
    assert database.read_bytes() == content_before
    assert load_first_texts(home) == ["Precious"]
    assert daily_backup.path.exists()
    assert len(list((home / "backups").iterdir())) == 2


def test_store_of_a_newer_format_is_rejected_unmodified(home, database):
    execute_sql(database, "PRAGMA user_version = 99")
    content_before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(StoreError, match="newer Leanchat") as raised:
        open_home_store(home)
    assert not isinstance(raised.value, DamagedStoreError)
    assert {path: path.read_bytes() for path in home.iterdir()} == content_before


CORRUPTIONS = {
    "header": lambda data: b"junk" * 30 + data[120:],
    "tables": lambda data: data[:100] + b"\xff" * 8000 + data[8100:],
    "truncated": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
}


@pytest.mark.parametrize("damage", CORRUPTIONS)
def test_damaged_store_is_preserved_and_the_latest_backup_is_offered(home, database, damage):
    with open_home_store(home) as store:
        store.backups.create_backup()
        latest_backup = store.backups.create_backup()
    database.write_bytes(damaged_content := CORRUPTIONS[damage](database.read_bytes()))
    with pytest.raises(DamagedStoreError) as raised:
        open_home_store(home)
    assert database.read_bytes() == damaged_content
    assert raised.value.backup == latest_backup
    aside_directory = recover_database(database, raised.value.backup)
    assert (aside_directory / "chats.db").read_bytes() == damaged_content
    assert load_first_texts(home) == ["Precious"]


def test_empty_recovery_keeps_the_damaged_store_and_the_backups(home, database):
    with open_home_store(home) as store:
        backup = store.backups.create_backup()
    database.write_bytes(b"junk" * 100)
    assert (recover_database(database, None) / "chats.db").exists()
    with open_home_store(home) as store:
        assert store.chats.list_chats() == []
        assert store.backups.list_backups() == [backup]


def test_corrupt_table_page_is_reported_and_never_backed_up(home, database):
    with open_home_store(home) as store:
        intact_backup = store.backups.create_backup()
    [[page]] = execute_sql(database, "SELECT rootpage FROM sqlite_master WHERE name = 'messages'")
    [[page_bytes]] = execute_sql(database, "PRAGMA page_size")
    with database.open("rb+") as file:
        file.seek((page - 1) * page_bytes)
        file.write(b"\xff" * 100)
    with open_home_store(home) as store:
        [chat] = store.chats.list_chats()
        store.check_if_flagged()
        for operation in (
            lambda: store.messages.load_branch(chat.id),
            store.backups.create_backup,
            store.check_if_flagged,
        ):
            with pytest.raises(DamagedStoreError, match="offers the latest backup"):
                operation()
    assert list((home / "backups").iterdir()) == [intact_backup.path]
    recover_database(database, intact_backup)
    with open_home_store(home) as store:
        store.check_if_flagged()
    assert load_first_texts(home) == ["Precious"]


def test_database_of_another_program_is_rejected(home):
    execute_sql(home / "chats.db", "CREATE TABLE theirs (x)")
    with pytest.raises(DamagedStoreError):
        open_home_store(home)


def test_recovery_rejects_an_open_store_and_a_damaged_backup(home, database):
    with open_home_store(home) as store:
        backup = store.backups.create_backup()
        with pytest.raises(StoreBusyError):
            recover_database(database, backup)
    backup.path.write_bytes(b"junk" * 100)
    with pytest.raises(DamagedStoreError, match=backup.path.name):
        recover_database(database, backup)
    assert load_first_texts(home) == ["Precious"]


def test_backups_are_daily_and_rotate(store, monkeypatch):
    assert store.backups.create_backup_if_due() is None
    create_chat_with(store, "Hi")
    assert store.backups.create_backup_if_due()
    assert store.backups.create_backup_if_due() is None
    monkeypatch.setattr(backups, "BACKUP_INTERVAL_S", 0)
    created_backups = [
        store.backups.create_backup_if_due() for _ in range(backups.RETAINED_BACKUP_COUNT + 1)
    ]
    assert store.backups.list_backups() == created_backups[:0:-1]
    assert len(list(store.backups.directory.iterdir())) == backups.RETAINED_BACKUP_COUNT
