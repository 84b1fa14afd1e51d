"""Research reports and long tool results of imported chats."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import ReasoningPart, TextPart
from leanchat.core.text import extract_sent_text
from leanchat.store import message_rows
from tests.store.factories import open_home_store
from tests.store.format_fixtures import FORMATS_DIRECTORY
from tests.transfer.sample_exports import (
    create_chatgpt_chat,
    create_chatgpt_message,
    import_entries,
    load_branches_by_title,
)

LONG_RESULT = create_chatgpt_message("tool", "Filler text. " * 1000 + "Rainwater")
CHAT = create_chatgpt_chat(
    "a", "Which tank?", LONG_RESULT, create_chatgpt_message("assistant", "Big.")
)
REPORT = create_chatgpt_message(
    "assistant",
    "A 900-litre tank.\ue200cite\ue202turn0\ue201",
    content_references=[{"url": "https://a.test/", "title": "Tanks"}],
)


def find_positions(store, query):
    return [hit.position for hit in store.search.search_chats(query)]


@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize(
    "sdk_metadata",
    [
        {"widget_state": json.dumps({"report_message": REPORT})},
        {"widget_state": {"report_message": REPORT}},
        {
            "widget_state": "{",
            "tool_response_metadata": {"venus_widget_state": {"report_message": REPORT}},
        },
    ],
)
def test_research_report_is_imported_once_as_a_reply(store, tmp_path, sdk_metadata, is_hidden):
    carrier = create_chatgpt_message(
        "tool", "{}", chatgpt_sdk=sdk_metadata, is_visually_hidden_from_conversation=is_hidden
    )
    import_entries(store, tmp_path, create_chatgpt_chat("a", "Which tank?", carrier, carrier))
    _, reply = load_branches_by_title(store)["a"]
    assert (reply.role, reply.text.count("A 900-litre tank.")) == ("assistant", 1)
    assert [citation.title for part in reply.parts for citation in part.citations] == ["Tanks"]
    assert find_positions(store, "litre") == [2]


def test_long_result_is_searched_but_not_sent(store, tmp_path):
    import_entries(store, tmp_path, CHAT)
    assert find_positions(store, "rainwater") == [2]
    assert extract_sent_text(load_branches_by_title(store)["a"][1]) == "Big."


def test_migration_indexes_the_long_results_of_format_1(home):
    result = ReasoningPart(f"Result:\n```\n{'Filler text. ' * 1000}Rainwater\n```")
    reply = Message(
        "assistant", (result, TextPart("Enormous.")), ReplyInfo("Claude", ""), position=1
    )
    shutil.copytree(FORMATS_DIRECTORY / "1", home, dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "chats.db")) as db, db:
        [chat_key] = db.execute("SELECT key FROM chats").fetchone()
        message_id = message_rows.insert_message(db, chat_key, reply, parent_id=None)
    with open_home_store(home) as store:
        assert find_positions(store, "rainwater") == find_positions(store, "enormous") == [1]
        assert store.messages.get_message(message_id).parts[0].is_tool_result
        store.check_integrity()
