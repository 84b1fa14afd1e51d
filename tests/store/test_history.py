"""Storing chats, messages, edits, projects and key-value records."""

import sys
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.chats import ChatOptions
from leanchat.core.edits import ClearEdit, PinEdit, SummaryEdit
from leanchat.core.parts import FilePart, ImagePart, ToolCall
from leanchat.core.store_errors import NotFoundError, StoreBusyError
from leanchat.store.message_rows import (
    MAX_INLINE_CHARACTERS,
    PASSAGE_CHARACTERS,
    PREVIEW_CHARACTERS,
)
from tests.store.factories import (
    append_messages,
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
    erase_chat,
    get_branch_texts,
    open_home_store,
    open_temporary_store,
)

IMAGE = ImagePart("image/png", b"\x89PNG\0\xff", "a.png", 300, 300)


def test_history_persists_after_reopening(home):
    with open_home_store(home) as store:
        chat_id = store.chats.create_chat("Plans", ChatOptions(model="a/b", directories=("x",))).id
        call = ToolCall("c1", "read_file", {"path": ["a", 1.5, None]}, native={"id": "x"})
        stored = append_messages(
            store,
            chat_id,
            None,
            create_user_message("Hi", IMAGE),
            create_reply_message("", call),
            create_result_message("\0é"),
        )
    with open_home_store(home) as store:
        chat = store.chats.get_chat(chat_id)
        assert store.messages.load_branch(chat_id) == stored
        assert store.messages.load_branch(chat_id, after_position=2) == stored[2:]
        assert (chat.title, chat.length, chat.leaf_id) == ("Plans", 3, stored[-1].id)
        assert chat.options == ChatOptions(model="a/b", directories=("x",))


@pytest.mark.parametrize(
    "boundary", [MAX_INLINE_CHARACTERS, PASSAGE_CHARACTERS, 3 * PASSAGE_CHARACTERS]
)
@pytest.mark.parametrize("excess", [-1, 0, 1, 150])
def test_result_of_any_length_round_trips(store, boundary, excess):
    text = "".join(f"{index}한\0" for index in range(boundary))[: boundary + excess]
    chat_id = create_chat_with(store, create_result_message(text))
    assert store.messages.load_branch(chat_id)[0].result == create_result_message(text).result


def test_previews_are_truncated_but_report_their_full_token_count(store):
    long_result = create_result_message("word " * 9000, images=(IMAGE,))
    pdf = FilePart("r.pdf", "application/pdf", "page " * 9000, b"%PDF", 3)
    chat_id = create_chat_with(
        store, "skipped", create_user_message("See", pdf), long_result, "not reached"
    )
    user_preview, preview = store.messages.load_previews(chat_id, 2, 3)
    assert user_preview.parts[1] == replace(pdf, text=pdf.text[:PREVIEW_CHARACTERS], data=b"")
    assert len(preview.result.text) == PREVIEW_CHARACTERS
    assert preview.result.images == (replace(IMAGE, data=b""),)
    assert preview.tokens == long_result.tokens
    assert store.messages.get_message(user_preview.id).parts[1] == pdf
    assert store.messages.get_message(preview.id).parts == long_result.parts


def test_a_lone_surrogate_is_stored_as_a_replacement_character(store):
    chat_id = create_chat_with(
        store, "a\ud800", create_result_message("b\udc00" * 3000), title="c\ud800"
    )
    first, second = store.messages.load_branch(chat_id)
    assert (first.text, second.result.text) == ("a\ufffd", "b\ufffd" * 3000)
    assert store.chats.get_chat(chat_id).title == "c\ufffd"


def test_retry_adds_a_sibling_and_keeps_the_old_branch(store):
    chat_id = store.chats.create_chat().id
    question, first, _ = append_messages(store, chat_id, None, "Q", "first", "more")
    [second] = append_messages(store, chat_id, question.id, "second")
    assert get_branch_texts(store, chat_id) == ["Q", "second"]
    assert store.messages.get_branch_points(chat_id, 1, 2) == {2: [first.id, second.id]}
    store.chats.switch_branch(chat_id, question.id)
    assert get_branch_texts(store, chat_id) == ["Q", "second"]
    store.chats.switch_branch(chat_id, first.id)
    assert get_branch_texts(store, chat_id) == ["Q", "first", "more"]
    [edited] = append_messages(store, chat_id, None, "edited")
    assert store.messages.get_branch_points(chat_id, 1, 9) == {1: [question.id, edited.id]}


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 50)), max_size=25))
def test_the_branch_is_always_the_path_to_the_leaf(steps):
    with open_temporary_store() as store, store.pool.begin_write():
        chat_id, paths = store.chats.create_chat().id, {None: []}
        for is_append, choice in steps:
            leaf_id = list(paths)[choice % len(paths)]
            if is_append:
                [message] = append_messages(store, chat_id, leaf_id, "x")
                paths[message.id], leaf_id = [*paths[leaf_id], message], message.id
            else:
                store.chats.set_leaf(chat_id, leaf_id)
            assert store.messages.load_branch(chat_id) == paths[leaf_id]
            assert store.chats.get_chat(chat_id).length == len(paths[leaf_id])


def test_edits_apply_on_the_branches_through_their_anchor(store):
    chat_id = store.chats.create_chat().id
    _, old, question = append_messages(store, chat_id, None, "Q", create_result_message("R"), "Q2")
    cleared, summary = ClearEdit(2, "placeholder", "trigger"), SummaryEdit(3, "So far")
    answer = store.messages.append_message(
        chat_id, question.id, create_reply_message("A"), [cleared]
    )
    store.edits.add_edits(chat_id, answer.id, [summary, PinEdit(2)])
    assert store.edits.list_branch_edits(chat_id) == [cleared, summary, PinEdit(2)]
    assert store.edits.list_branch_edits(chat_id, after_position=3) == [summary]
    append_messages(store, chat_id, question.id, "retry")
    assert store.edits.list_branch_edits(chat_id) == [cleared, PinEdit(2)]
    append_messages(store, chat_id, old.id, "edited")
    assert store.edits.list_branch_edits(chat_id) == [PinEdit(2)]


def test_complete_reply_replaces_the_partial_one_in_the_index_too(store):
    chat_id = store.chats.create_chat().id
    _, partial = append_messages(
        store, chat_id, None, "Q", create_reply_message("draftword", stop="interrupted")
    )
    complete = create_reply_message("finalword")
    stored = store.messages.replace_message(chat_id, replace(complete, id=partial.id))
    assert store.messages.load_branch(chat_id)[1:] == [stored]
    assert stored.reply == complete.reply
    assert [len(store.search.search_chats(word)) for word in ("draftword", "finalword")] == [0, 1]


def test_failed_write_is_rolled_back(store):
    chat_id, other_id = create_chat_with(store, "Q"), create_chat_with(store, "other")
    leaf_id = store.chats.get_chat(chat_id).leaf_id
    with pytest.raises(TypeError):
        store.messages.append_message(
            chat_id, leaf_id, create_reply_message("A"), [SummaryEdit(1, object())]
        )
    with pytest.raises(NotFoundError):
        store.messages.append_message(other_id, leaf_id, create_reply_message("A"))
    assert get_branch_texts(store, chat_id) == ["Q"]
    assert get_branch_texts(store, other_id) == ["other"]


def test_fork_copies_messages_and_edits_and_survives_erasing_its_source(store):
    chat_id = store.chats.create_chat("Source").id
    _, kept, later = append_messages(
        store,
        chat_id,
        None,
        create_user_message("Q", IMAGE),
        create_result_message("x " * 9000),
        "later",
    )
    store.edits.add_edits(chat_id, kept.id, [ClearEdit(2, "placeholder", "user")])
    store.edits.add_edits(chat_id, later.id, [SummaryEdit(3, "no")])
    fork = store.chats.fork_chat(chat_id, kept.id)
    erase_chat(store, chat_id)
    assert [message.parts for message in store.messages.load_branch(fork.id)] == [
        create_user_message("Q", IMAGE).parts,
        kept.parts,
    ]
    assert store.edits.list_branch_edits(fork.id) == [ClearEdit(2, "placeholder", "user")]


def test_chats_are_sorted_by_pin_and_then_by_last_message(store):
    pinned, older, newer, archived = (create_chat_with(store, name) for name in "abcd")
    store.chats.update_chat(pinned, pinned=True)
    store.chats.update_chat(older, title="B", draft="typing")
    store.chats.update_chat(archived, archived=True)
    assert [chat.id for chat in store.chats.list_chats()] == [pinned, newer, older]
    append_messages(store, older, None, "new")
    chats = store.chats.list_chats(archived=None, limit=3)
    assert [chat.id for chat in chats] == [pinned, older, archived]
    assert [chat.id for chat in store.chats.list_chats(archived=True)] == [archived]


def test_a_deleted_chat_is_hidden_until_it_is_restored(store):
    chat_id = create_chat_with(store, "Hello")
    store.chats.delete_chat(chat_id)
    store.chats.erase_deleted_chats(deleted_before=1)
    assert store.chats.list_chats() == store.search.search_chats("hello") == []
    with pytest.raises(NotFoundError, match=chat_id):
        store.chats.get_chat(chat_id)
    store.chats.restore_chat(chat_id)
    assert get_branch_texts(store, chat_id) == ["Hello"]


def test_deleting_a_project_keeps_its_chats(store):
    project = store.projects.create_project("Work")
    store.projects.update_project(project.id, options=ChatOptions(instructions="Be brief."))
    project_chat, _ = store.chats.create_chat(project_id=project.id), store.chats.create_chat()
    assert store.projects.get_project(project.id).options.instructions == "Be brief."
    assert [chat for chat in store.chats.list_chats() if chat.project_id] == [project_chat]
    store.projects.delete_project(project.id)
    assert store.projects.list_projects() == []
    assert store.chats.get_chat(project_chat.id).project_id is None


def test_draft_attachments_are_replaced_and_loaded(store):
    chat_id = store.chats.create_chat().id
    attachments = (IMAGE, FilePart("a", "text/plain", "text"))
    store.chats.set_draft_attachments(chat_id, attachments[:1])
    store.chats.set_draft_attachments(chat_id, attachments)
    assert store.chats.get_draft_attachments(chat_id) == attachments


def test_key_prefix_is_matched_literally(store):
    for key in ("a%/1", "a%/한", "ab/1", "a%/gone"):
        store.key_values.set(key, {"k": key})
    store.key_values.set("a%/gone", None)
    assert store.key_values.get_by_prefix("a%/") == {"a%/1": {"k": "a%/1"}, "a%/한": {"k": "a%/한"}}
    assert store.key_values.get("a%/gone") is None


def test_chat_lock_excludes_a_second_holder(store, home):
    with open_home_store(home) as second:
        with store.chat_locks.lock_chat("one"), second.chat_locks.lock_chat("../two"):
            assert second.chat_locks.is_chat_locked("one")
            with pytest.raises(StoreBusyError), second.chat_locks.lock_chat("one"):
                pass
        assert not second.chat_locks.is_chat_locked("one")


def test_concurrent_first_launches_create_one_store(home):
    barrier = threading.Barrier(4)

    def open_and_write():
        barrier.wait()
        with open_home_store(home) as store:
            append_messages(store, store.chats.create_chat().id, None, *"abcde")

    threads = [threading.Thread(target=open_and_write) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with open_home_store(home) as store:
        assert [chat.length for chat in store.chats.list_chats()] == [5] * 4


def test_the_files_are_private(store, home):
    with store.chat_locks.lock_chat(create_chat_with(store, "Hi")):
        store.backups.create_backup()
        accessible_paths = [path for path in home.rglob("*") if path.stat().st_mode & 0o077]
    assert not accessible_paths or sys.platform == "win32"


def test_each_fork_has_a_unique_title(store):
    def fork_at_new_message(chat):
        [message] = append_messages(store, chat.id, chat.leaf_id, "Q")
        return store.chats.fork_chat(chat.id, message.id)

    source = store.chats.create_chat("Taxes (2026)")
    first = fork_at_new_message(source)
    titles = [
        first.title,
        fork_at_new_message(source).title,
        fork_at_new_message(first).title,
        fork_at_new_message(store.chats.create_chat()).title,
    ]
    assert titles == ["Taxes (2026) (2)", "Taxes (2026) (3)", "Taxes (2026) (4)", ""]
