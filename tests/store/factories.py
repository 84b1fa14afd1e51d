"""Creates stores, chats and messages for tests."""

import contextlib
import tempfile
from pathlib import Path

from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import TextPart, ToolResult
from leanchat.core.search import SearchOptions
from leanchat.store.chat_snapshot import ChatMerger
from leanchat.store.store import Store
from leanchat.system.directories import AppDirectories


def open_home_store(home):
    directories = AppDirectories.from_home(home)
    return contextlib.closing(Store.open_store(directories.database_file, directories.backups))


@contextlib.contextmanager
def open_temporary_store():
    with tempfile.TemporaryDirectory() as directory, open_home_store(Path(directory)) as store:
        yield store


def create_user_message(text, *parts):
    return Message("user", (TextPart(text), *parts))


def create_reply_message(text, *parts, **fields):
    return Message("assistant", (TextPart(text), *parts), ReplyInfo("work", "model", **fields))


def create_result_message(text, call_id="c1", **fields):
    return Message("tool", (ToolResult(call_id, "read_file", text, **fields),))


def append_messages(store, chat_id, parent_id, *messages):
    """Append each message as a child of the previous one. A string becomes a user message."""
    stored = []
    for message in messages:
        message = create_user_message(message) if isinstance(message, str) else message
        stored.append(store.messages.append_message(chat_id, parent_id, message))
        parent_id = stored[-1].id
    return stored


def create_chat_with(store, *messages, title=""):
    chat_id = store.chats.create_chat(title).id
    with store.pool.begin_write():
        append_messages(store, chat_id, None, *messages)
    return chat_id


def merge_snapshots(store, snapshots):
    with store.pool.begin_write() as db:
        merger = ChatMerger(store, db)
        for snapshot in snapshots:
            merger.merge_chat(snapshot)
        merger.flush_index()


def get_branch_texts(store, chat_id):
    return [message.text for message in store.messages.load_branch(chat_id)]


def erase_chat(store, chat_id):
    store.chats.delete_chat(chat_id)
    store.chats.erase_deleted_chats(float("inf"))


def search_branch(store, chat_id, query, positions=None, max_tokens=2000, **options):
    history = store.messages.load_branch(chat_id)
    search_options = SearchOptions(max_tokens, **options)
    return store.search.search_branch(chat_id, history, query, search_options, positions)
