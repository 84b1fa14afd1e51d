"""No sequence of faults, rotations, erasures and restores loses the last intact copy."""

import contextlib
import errno
import itertools
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from leanchat.core.store_errors import DamagedContentError, DamagedStoreError, StoreError
from leanchat.store.maintenance import backups
from leanchat.store.maintenance.recovery import recover_database
from leanchat.store.maintenance.repair import repair_database
from leanchat.store.maintenance.retention import erase_from_store_and_backups
from leanchat.transfer.importer import import_path
from tests.store.damage import BYTE_DAMAGE, damage_message, read_files
from tests.store.factories import append_messages, create_chat_with, open_home_store

DAY_S = 24 * 3600
indexes = st.integers(0, 7)


def select_item(items, index):
    return items[index % len(items)]


def raise_disk_full(path):
    raise OSError(errno.ENOSPC, "No space left on device")


class BackupMachine(RuleBasedStateMachine):
    """The oracle compares raw rows with the texts that were written, not using the product."""

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.database, self.backups_directory = self.home / "chats.db", self.home / "backups"
        self.backups_directory.mkdir()
        self.now = 20_000 * DAY_S
        self.patch = pytest.MonkeyPatch()
        self.patch.setattr(backups, "time", SimpleNamespace(time=lambda: self.now))
        self.counter = itertools.count()
        self.texts_by_row = {}
        self.deleted_ids = set()
        self.protected = set()
        """The (chat id, text) pairs that had an intact copy in a backup after the last fault."""
        self.fault_count = 0

    def teardown(self):
        try:
            # A full rotation follows every injected fault.
            self.run_daily_backups(backups.RETAINED_BACKUP_COUNT)
        finally:
            self.patch.undo()
            shutil.rmtree(self.home)

    def create_text(self):
        text = f"message{next(self.counter):04}end"
        self.texts_by_row[f'[{{"text":"{text}","kind":"text"}}]'.encode()] = text
        return text

    def read_intact_messages(self, path):
        texts_by_chat = defaultdict(list)
        with (
            contextlib.suppress(sqlite3.DatabaseError),
            contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db,
        ):
            query = "SELECT c.id, CAST(parts AS BLOB) FROM messages JOIN chats c ON key = chat"
            for chat_id, row in db.execute(query):
                texts_by_chat[chat_id].append(self.texts_by_row.get(row))
        intact_chats = {key: texts for key, texts in texts_by_chat.items() if all(texts)}
        return {(chat_id, text) for chat_id, texts in intact_chats.items() for text in texts}

    def list_backups(self):
        return sorted(self.backups_directory.iterdir())

    def read_backed_up_messages(self):
        return set().union(*map(self.read_intact_messages, self.list_backups()))

    def list_intact_chat_ids(self):
        messages = sorted(self.read_intact_messages(self.database), key=lambda pair: pair[1])
        return list(dict.fromkeys(chat_id for chat_id, _ in messages))

    def exclude_deleted(self, messages):
        return {pair for pair in messages if pair[0] not in self.deleted_ids}

    @initialize()
    def create_history(self):
        for index in range(backups.RETAINED_BACKUP_COUNT):
            self.create_chat()
            self.append_message(index // 2)
            self.run_daily_backups(1)

    @rule()
    def create_chat(self):
        with open_home_store(self.home) as store:
            create_chat_with(store, self.create_text())

    @precondition(lambda self: self.list_intact_chat_ids())
    @rule(index=indexes)
    def append_message(self, index):
        chat_id = select_item(self.list_intact_chat_ids(), index)
        with open_home_store(self.home) as store:
            append_messages(
                store, chat_id, store.chats.get_chat(chat_id).leaf_id, self.create_text()
            )

    @rule(day_count=st.integers(1, backups.RETAINED_BACKUP_COUNT + 1))
    def run_daily_backups(self, day_count):
        for _ in range(day_count):
            self.now += DAY_S
            with open_home_store(self.home) as store, contextlib.suppress(DamagedContentError):
                store.backups.create_backup_if_due()
            self.check_protected_messages()
        assert self.read_intact_messages(self.database) <= self.protected or self.fault_count

    @rule(day_count=st.sampled_from([-4000, -2, 2, 4000]))
    def jump_clock(self, day_count):
        self.now = max(DAY_S, self.now + day_count * DAY_S)
        self.fault_count += 1

    @rule(index=indexes, file_index=st.none() | indexes, kind=st.sampled_from(list(BYTE_DAMAGE)))
    def damage_one_message(self, index, file_index, kind):
        path = self.database if file_index is None else select_item(self.list_backups(), file_index)
        damage_message(path, select_item(list(self.texts_by_row.values()), index), kind)
        self.protected = self.read_backed_up_messages()
        self.fault_count += 1

    @rule(file_index=indexes)
    def destroy_backup(self, file_index):
        select_item(self.list_backups(), file_index).write_bytes(b"junk" * 99)
        self.protected = self.read_backed_up_messages()
        self.fault_count += 1

    @rule(is_removed=st.booleans(), is_restored=st.booleans())
    def lose_store(self, is_removed, is_restored):
        if is_removed:
            self.database.unlink()
        else:
            self.database.write_bytes(b"junk" * 99)
        self.fault_count += 1
        with pytest.raises(DamagedStoreError) as raised:
            open_home_store(self.home)
        recover_database(self.database, raised.value.backup if is_restored else None)
        if is_restored:
            restored_ids = set(self.list_intact_chat_ids())
            with open_home_store(self.home) as store:
                stored_ids = {chat.id for chat in store.chats.list_chats()}
            for chat_id, text in self.exclude_deleted(self.protected):
                assert chat_id in stored_ids
                # A message that is damaged in every backup keeps its chat damaged.
                if chat_id in restored_ids:
                    assert (chat_id, text) in self.read_intact_messages(self.database)

    @rule(file_index=indexes)
    def roll_back_store(self, file_index):
        """The user copies a backup over the store by hand."""
        if self.read_intact_messages(path := select_item(self.list_backups(), file_index)):
            shutil.copyfile(path, self.database)
            self.fault_count += 1

    @rule(is_erasing=st.booleans())
    def fill_disk(self, is_erasing):
        files_before = read_files(self.backups_directory)
        with open_home_store(self.home) as store, pytest.MonkeyPatch.context() as patch:
            patch.setattr(backups, "sync_file", raise_disk_full)
            if is_erasing:
                with contextlib.suppress(StoreError):
                    erase_from_store_and_backups(store)
            else:
                with pytest.raises(StoreError, match="is full"):
                    store.backups.create_backup()
        assert read_files(self.backups_directory) == files_before

    @precondition(lambda self: self.list_intact_chat_ids())
    @rule(index=indexes, from_backups=st.booleans())
    def delete_chat(self, index, from_backups):
        chat_id = select_item(self.list_intact_chat_ids(), index)
        texts = [text for owner, text in self.protected if owner == chat_id]
        self.deleted_ids.add(chat_id)
        with open_home_store(self.home) as store:
            store.chats.delete_chat(chat_id)
            assert store.chats.erase_deleted_chats(float("inf"))
            if from_backups:
                with contextlib.suppress(StoreError):  # names the destroyed backups
                    erase_from_store_and_backups(store, chat_id)
                content = b"".join(read_files(self.backups_directory).values())
                assert [text for text in texts if text.encode() in content] == []

    @rule(file_index=indexes)
    def restore_backup(self, file_index):
        path = select_item(self.list_backups(), file_index)
        if backed_up := self.read_intact_messages(path):
            stored = self.read_intact_messages(self.database)
            with open_home_store(self.home) as store:
                skipped_ids = {chat.id for chat in import_path(store, path).damaged_chats}
            expected = stored | {pair for pair in backed_up if pair[0] not in skipped_ids}
            assert expected <= self.read_intact_messages(self.database)
            assert not skipped_ids & {owner for owner, _ in stored & backed_up}

    @rule()
    def repair_in_place(self):
        stored = self.read_intact_messages(self.database)
        repair_database(self.database, self.backups_directory)
        assert stored <= self.read_intact_messages(self.database)

    @invariant()
    def check_protected_messages(self):
        backed_up = self.read_backed_up_messages()
        assert self.exclude_deleted(self.protected) <= backed_up
        self.protected = backed_up

    @invariant()
    def check_backup_count(self):
        max_count = backups.RETAINED_BACKUP_COUNT + self.fault_count + len(self.deleted_ids)
        assert len(self.list_backups()) <= max_count


TestBackups = BackupMachine.TestCase
TestBackups.settings = settings(max_examples=30, stateful_step_count=12)
