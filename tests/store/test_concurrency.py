"""Checkpoints and erasure beside a second `Store`, which locks like another process."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from leanchat.core.store_errors import StoreError
from leanchat.store import connection_pool
from leanchat.store.maintenance import erasure, vacuum
from tests.store.factories import (
    create_chat_with,
    create_result_message,
    get_branch_texts,
    open_home_store,
)
from tests.support.polling import wait_until


def test_a_checkpoint_needs_the_write_lock_of_every_process(store, home, monkeypatch):
    monkeypatch.setattr(connection_pool, "BUSY_TIMEOUT_S", 0)
    create_chat_with(store, "in the journal")
    content_before = (home / "chats.db").read_bytes()
    with open_home_store(home) as other, store.pool.begin_write():
        with pytest.raises(StoreError, match="locked"):
            other.pool.truncate_journal(0)
        assert (home / "chats.db").stat().st_size == len(content_before)


def test_a_commit_waits_for_the_checkpoint_of_another_process(store, home, monkeypatch):
    """During an automatic checkpoint, only our lock is held, and not SQLite's."""
    monkeypatch.setattr(connection_pool, "BUSY_TIMEOUT_S", 0)
    with (
        open_home_store(home) as other,
        store.pool.write_lock.hold_lock(),
        pytest.raises(StoreError, match="locked"),
    ):
        other.chats.create_chat()


@pytest.mark.parametrize("is_same_process", [True, False])
def test_writer_preempts_vacuum(store, home, monkeypatch, is_same_process):
    kept_id = create_chat_with(store, create_result_message("word " * 100_000))
    store.chats.delete_chat(create_chat_with(store, "confidential"))
    steps, writes = [], []
    with (
        open_home_store(home) as other,
        ThreadPoolExecutor(1) as pool,
        monkeypatch.context() as patch,
    ):

        def start_writer(journal):
            steps.append(journal)
            writes.append(
                pool.submit(create_chat_with, store if is_same_process else other, "sent")
            )
            asyncio.run(wait_until(store.pool.write_lock.is_requested))

        patch.setattr(vacuum, "STEP_PAGE_COUNT", 2)
        patch.setattr(vacuum, "sync_file", start_writer)
        assert not store.chats.erase_deleted_chats(float("inf"))
        assert len(steps) == 1
        sent_id = writes[0].result()

    assert store.chats.erase_deleted_chats(0)
    store.check_integrity()
    assert (get_branch_texts(store, sent_id), store.chats.get_chat(kept_id).length) == (["sent"], 1)
    assert not any(b"confidential" in path.read_bytes() for path in home.glob("chats.db*"))


def test_vacuum_does_not_overwrite_a_write_made_after_its_copy(store, home, monkeypatch):
    chat_ids, hold_lock = [], store.pool.write_lock.hold_lock
    is_first_call = threading.Lock()

    def write_then_lock():
        if any(home.glob("scratch/*/chats.db")) and is_first_call.acquire(blocking=False):
            chat_ids.append(create_chat_with(store, "sent"))
            store.pool.write_lock.clear_request()  # as a program that ignores our lock
        return hold_lock()

    monkeypatch.setattr(store.pool.write_lock, "hold_lock", write_then_lock)
    assert not vacuum.vacuum_database(store.pool)
    assert get_branch_texts(store, chat_ids[0]) == ["sent"]


def test_partially_erased_chat_cannot_be_restored(store, monkeypatch):
    chat_id = create_chat_with(store, "one", "two", "three")
    store.chats.delete_chat(chat_id)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(erasure, "MAX_TRANSACTION_S", -1)
        # This raises `TypeError` at the first pause between transactions.
        patch.setattr(erasure, "WRITER_YIELD_S", None)
        store.chats.erase_deleted_chats(float("inf"))
    with store.pool.begin_read() as db:
        assert db.execute("SELECT count(*) FROM messages").fetchone() == (2,)
    with pytest.raises(StoreError, match="no chat"):
        store.chats.restore_chat(chat_id)
    assert store.chats.erase_deleted_chats(0)
    with store.pool.begin_read() as db:
        assert db.execute("SELECT count(*) FROM messages").fetchone() == (0,)


def test_checkpointed_journal_does_not_preempt_vacuum(store):
    create_chat_with(store, create_result_message("word " * 100_000))
    with store.pool.acquire_connection() as db:
        db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    assert vacuum.vacuum_database(store.pool)
