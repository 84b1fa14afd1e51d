"""A child chat is deleted, forked, exported, imported and backed up with its parent."""

import io
import json
import math
import zipfile
from dataclasses import replace

import pytest

from leanchat.core.chats import format_call_key
from leanchat.core.errors import LeanchatError
from leanchat.core.parts import ToolCall
from leanchat.core.store_errors import NotFoundError
from leanchat.store.chat_snapshot import load_chat_snapshot
from leanchat.store.maintenance.retention import erase_from_store_and_backups
from leanchat.transfer.exporter import export_all_chats, export_chat
from leanchat.transfer.importer import import_path
from tests.store.factories import (
    append_messages,
    create_reply_message,
    create_result_message,
    create_user_message,
    get_branch_texts,
    merge_snapshots,
    open_temporary_store,
)


@pytest.fixture
def parent(store):
    """A chat whose two branches each ran a task, from calls with the same id and position."""
    parent = store.chats.create_chat("Parent")
    question = store.messages.append_message(parent.id, None, create_user_message("Go"))
    for number, answer in enumerate(["Old zebra", "New okapi"], 1):
        reply = create_reply_message("", ToolCall("c1", "delegate_task", {"task": "Find"}))
        reply = replace(reply, created_at=1_700_000_000.1 + number / 3)
        append_messages(store, parent.id, question.id, reply, create_result_message("Found"))
        child = store.chats.create_child_chat(parent.id, format_call_key(reply, "c1"), "Search")
        messages = create_user_message("Find"), create_reply_message(answer)
        append_messages(store, child.id, None, *messages)
    return parent


def get_current_task_texts(store, chat_id):
    call_key = format_call_key(store.messages.load_branch(chat_id)[1], "c1")
    [child] = (c for c in store.chats.list_child_chats(chat_id) if c.call_key == call_key)
    return get_branch_texts(store, child.id)


def export_bytes(store, chat_id, export_format="json"):
    export_chat(store, chat_id, export_format, output := io.BytesIO())
    return output.getvalue()


@pytest.mark.parametrize("source", ["json", "zip", "backup"])
def test_import_restores_the_children_and_counts_one_chat(store, parent, tmp_path, source):
    path = tmp_path / f"export.{source}"
    if source == "json":
        path.write_bytes(export_bytes(store, parent.id))
    elif source == "zip":
        with path.open("wb") as file:
            export_all_chats(store, "json", file)
        with zipfile.ZipFile(path) as archive:
            assert len(archive.namelist()) == 1
    else:
        store.backups.create_backup()
        path = store.backups.list_backups()[0].path

    with open_temporary_store() as target:
        report, second_report = import_path(target, path), import_path(target, path)

        assert (report.chat_count, report.message_count) == (1, 9)
        assert (second_report.message_count, sum(second_report.skipped.values())) == (0, 1)
        assert [chat.id for chat in target.chats.list_chats()] == [parent.id]
        assert get_current_task_texts(target, parent.id) == ["Find", "New okapi"]
        assert export_bytes(target, parent.id) == export_bytes(store, parent.id)


@pytest.mark.parametrize("export_format", ["md", "html"])
def test_readable_export_has_the_tasks_of_the_current_branch(store, parent, export_format):
    text = export_bytes(store, parent.id, export_format).decode()
    assert "Delegated task: Search" in text
    assert "New okapi" in text
    assert "Old zebra" not in text


def test_import_cannot_attach_a_chat_to_another_one(store, parent, tmp_path):
    entry = json.loads(export_bytes(store, parent.id)) | {"id": "a" * 12, "parent_id": parent.id}
    entry["children"] = [entry["children"][0] | {"id": "b" * 12, "parent_id": parent.id}]
    (path := tmp_path / "export.json").write_text(json.dumps(entry))
    import_path(store, path)
    assert store.chats.get_chat("a" * 12).parent_id is None
    assert store.chats.get_chat("b" * 12).parent_id == "a" * 12


@pytest.mark.parametrize(
    ("change", "expected_field"),
    [({"leaf_id": 99}, "children[1].leaf_id"), ({"id": "a" * 12}, "children[1].id")],
)
def test_invalid_child_is_named(store, parent, tmp_path, change, expected_field):
    entry = json.loads(export_bytes(store, parent.id)) | {"id": "a" * 12}
    entry["children"][1] |= change
    (path := tmp_path / "export.json").write_text(json.dumps(entry))
    with pytest.raises(LeanchatError) as error:
        import_path(store, path)
    assert expected_field in error.value.message


def test_fork_copies_the_tasks_of_its_branch(store, parent):
    fork = store.chats.fork_chat(parent.id, store.chats.get_chat(parent.id).leaf_id)
    store.chats.delete_chat(parent.id)
    store.chats.erase_deleted_chats(math.inf)
    assert len(store.chats.list_child_chats(fork.id)) == 1
    assert get_current_task_texts(store, fork.id) == ["Find", "New okapi"]


def test_children_are_deleted_restored_and_erased_with_their_parent(store, parent):
    child = store.chats.list_child_chats(parent.id)[0]
    store.backups.create_backup()
    store.chats.delete_chat(parent.id)
    with pytest.raises(NotFoundError):
        store.chats.get_chat(child.id)
    with pytest.raises(NotFoundError):
        store.chats.create_child_chat(parent.id, "key", "Too late")
    store.chats.restore_chat(parent.id)
    assert store.chats.get_chat(child.id) == child

    store.chats.delete_chat(parent.id)
    erase_from_store_and_backups(store, parent.id)

    for path in (store.pool.path, store.backups.list_backups()[0].path):
        assert b"zebra" not in path.read_bytes()


def test_child_without_its_parent_is_an_ordinary_chat(store, parent):
    child = store.chats.list_child_chats(parent.id)[0]
    with open_temporary_store() as target:
        merge_snapshots(target, [load_chat_snapshot(store, child.id)])
        assert [(chat.id, chat.parent_id) for chat in target.chats.list_chats()] == [
            (child.id, None)
        ]
