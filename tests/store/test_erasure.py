"""Erasing a chat removes its text from the database, the journal and the index."""

import random
import string

import pytest

from leanchat.core.edits import SummaryEdit
from leanchat.core.parts import FilePart, ImagePart
from leanchat.core.usage import Usage
from leanchat.store.maintenance import erasure
from tests.store.factories import (
    append_messages,
    create_chat_with,
    create_result_message,
    create_user_message,
    erase_chat,
    search_branch,
)


@pytest.fixture(autouse=True)
def disable_writer_yield(monkeypatch):
    monkeypatch.setattr(erasure, "WRITER_YIELD_S", 0)


def generate_words(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(string.ascii_lowercase, k=20)) for _ in range(count)]


def find_stored_secrets(home, secrets):
    """Search for the suffix of each secret, since FTS5 compresses the prefixes of terms."""
    content = b"".join(path.read_bytes() for path in home.glob("chats.db*"))
    return [word for word in secrets if word[8:].encode() in content]


def test_erased_chat_leaves_no_text_in_the_files(store, home):
    secrets = title, text, branch, long, file, image, edit, draft, pasted, undo = generate_words(
        1, 10
    )
    kept_id = create_chat_with(store, "kept words")
    attachments = (
        FilePart("f", "text/plain", f"{file} " * 900),
        ImagePart("image/png", image.encode()),
    )
    chat_id = create_chat_with(
        store,
        create_user_message(text, *attachments),
        create_result_message(f"{long} " * 900),
        title=title,
    )
    [leaf] = append_messages(store, chat_id, None, branch)
    store.edits.add_edits(chat_id, leaf.id, [SummaryEdit(1, edit)])
    store.chats.update_chat(chat_id, draft=draft)
    store.chats.set_draft_attachments(chat_id, [FilePart("p", "text/plain", pasted)])
    store.key_values.set(f"undo/{chat_id}/1", undo)
    store.usage.record_usage(chat_id, "work", "model", Usage(1), 0.5)
    assert find_stored_secrets(home, secrets) == secrets
    erase_chat(store, chat_id)
    assert find_stored_secrets(home, secrets) == []
    assert [hit.chat_id for hit in store.search.search_chats("kept")] == [kept_id]
    assert store.usage.list_daily_usage()[0].totals.cost_usd == 0.5
    store.check_integrity()


def test_rows_that_moved_between_pages_leave_no_stale_copy(store, home):
    rng, secrets = random.Random(2), generate_words(2, 30)
    chats = {secret: store.chats.create_chat().id for secret in secrets}
    with store.pool.begin_write():
        for secret in rng.choices(secrets, k=1200):
            text = f"{secret} " * rng.choice([1, 5, 30, 90])
            append_messages(store, chats[secret], None, text)
            store.chats.update_chat(chats[secret], draft=text)
    for secret in secrets[:25]:
        erase_chat(store, chats[secret])
        assert find_stored_secrets(home, [secret]) == []


def test_text_indexed_by_another_normalization_is_erased(store, home, monkeypatch):
    [secret] = generate_words(3, 1)
    with monkeypatch.context() as patch:
        patch.setattr(
            "leanchat.store.search.tokenizer.normalize_for_index", lambda text: f"{text} {secret}"
        )
        chat_id = create_chat_with(store, "mine")
    kept_id = create_chat_with(store, *(f"kept {index}" for index in range(7)))
    monkeypatch.setattr(erasure, "REINDEX_BATCH_SIZE", 3)
    erase_chat(store, chat_id)
    assert find_stored_secrets(home, [secret]) == []
    assert [hit.coverage for hit in search_branch(store, kept_id, "kept")] == [1] * 7


def test_index_is_rebuilt_before_its_structure_record_overflows(store, monkeypatch):
    monkeypatch.setattr(erasure, "MAX_STRUCTURE_BYTES", 60)
    kept_id = create_chat_with(store, " ".join(generate_words(4, 2000)), "kept")
    for _ in range(30):
        erase_chat(store, create_chat_with(store, "gone"))
        with store.pool.begin_read() as db:
            [size] = db.execute("SELECT length(block) FROM words_data WHERE id = 10").fetchone()
        assert size <= 60
    assert [hit.chat_id for hit in store.search.search_chats("kept")] == [kept_id]


@pytest.mark.parametrize("step", ["_merge_index_segments", "_rebuild_index"])
def test_next_erasure_finishes_an_interrupted_one(store, home, monkeypatch, step):
    secrets = generate_words(5, 2)
    first, second, kept_id = (create_chat_with(store, text) for text in (*secrets, "kept"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(erasure, "MAX_STRUCTURE_BYTES", 0)
        patch.setattr(erasure, step, lambda *_: 1 / 0)
        erase_chat(store, first)
    assert find_stored_secrets(home, secrets[:1])
    erase_chat(store, second)
    assert find_stored_secrets(home, secrets) == []
    assert [hit.chat_id for hit in store.search.search_chats("kept")] == [kept_id]


def test_large_store_is_vacuumed_only_while_no_chat_is_locked(store, monkeypatch):
    monkeypatch.setattr(erasure, "SMALL_STORE_BYTES", 0)
    chat_id = create_chat_with(store, create_result_message("word " * 400_000))
    with store.chat_locks.lock_chat("running"):
        erase_chat(store, chat_id)
    assert store.size_bytes > 2_000_000
    store.chats.erase_deleted_chats(float("inf"))
    assert store.size_bytes < 1_000_000
