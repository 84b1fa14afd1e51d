import contextlib
import re
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.edits import ClearEdit
from leanchat.core.errors import LeanchatError
from leanchat.core.messages import Message
from leanchat.core.pagination import PageBudget
from leanchat.core.parts import ImagePart, TextPart, ToolCall, ToolResult
from leanchat.core.request import ToolSchema
from leanchat.core.tokens import estimate_tokens
from leanchat.engine.tools.recall import RecallReader
from leanchat.engine.tools.tool_search import find_tools
from leanchat.store.store import Store
from tests.support.sample_notes import generate_text


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(
        Store.open_store(tmp_path / "chats.db", tmp_path / "backups")
    ) as opened_store:
        yield opened_store


def create_result_message(text, name="read_file", images=()):
    return Message("tool", (ToolResult("1", name, text, images),))


def append_messages(store, chat_id, *messages):
    for message in messages:
        store.messages.append_message(chat_id, store.chats.get_chat(chat_id).leaf_id, message)


def create_chat(store, *messages):
    chat_id = store.chats.create_chat().id
    append_messages(store, chat_id, Message("user", (TextPart("Hello"),)), *messages)
    return chat_id


def call_recall(store, chat_id, **arguments):
    reader = RecallReader(chat_id, store.messages.load_branch(chat_id), (), PageBudget(1000))
    return reader.read_history(store, arguments)


@pytest.mark.parametrize(
    ("stored_text", "query"),
    [
        ("The ORDER number is A-7731.", "order number"),
        ("어제 회의록을 보냈습니다", "회의"),
        ("预算已经批准了", "批准"),
        ("تمت الموافقة على الميزانية", "الميزانية"),
        ("call getQuuxById(7)", "QuuxBy"),
        ('NEAR("a" OR b*) -x', 'NEAR("a" OR b*) -x'),
    ],
)
def test_recall_finds_words_in_any_script_in_the_middle_of_a_long_result(stored_text, query, store):
    chat_id = create_chat(
        store,
        create_result_message(f"{generate_text(9000)} {stored_text} {generate_text(9000)}"),
        create_result_message(generate_text(500)),
    )
    text = call_recall(store, chat_id, query=query).text
    assert stored_text in text
    assert estimate_tokens(text) <= 1000


def test_recall_fills_its_page_with_whole_passages(store):
    sentences = [f"Invoice {index} was paid in full by the customer." for index in range(200)]
    chat_id = create_chat(store, *map(create_result_message, sentences))
    text = call_recall(store, chat_id, query="paid invoices").text
    assert 850 <= estimate_tokens(text) <= 1000
    assert text.count("[m") == text.count("by the customer.")


def test_recall_ranks_a_cleared_message_above_one_in_the_request(store):
    chat_id = create_chat(store, *map(create_result_message, ["old zebra", "new zebra"]))
    history, edits = store.messages.load_branch(chat_id), [ClearEdit(2, "", "trigger")]
    reader = RecallReader(chat_id, history, edits, PageBudget(1000))
    text = reader.read_history(store, {"query": "zebra"}).text
    assert text.startswith("[m2: read_file]\nold zebra")


def test_recall_shows_the_dates_of_messages_from_earlier_days(store):
    messages = (
        replace(
            create_result_message(f"zebra {day}"),
            created_at=datetime(2026, 3, day, 12).astimezone().timestamp(),
        )
        for day in (4, 5)
    )
    text = call_recall(store, create_chat(store, *messages), query="zebra").text
    assert "[2026-03-04]\n[m2: read_file]\nzebra 4" in text


def test_recall_excludes_other_chats_other_branches_and_its_own_steps(store):
    create_chat(store, create_result_message("zebra in another chat"))
    chat_id = create_chat(store, create_result_message("zebra on another branch"))
    store.chats.set_leaf(chat_id, store.messages.load_branch(chat_id)[0].id)
    call_message = Message("assistant", (ToolCall("1", "recall", {"query": "zebra"}),))
    append_messages(
        store, chat_id, call_message, create_result_message("zebra, as recalled", "recall")
    )

    assert call_recall(store, chat_id, query="zebra").text.startswith("Nothing")


def test_middle_of_a_word_is_found_although_the_call_matches_it_whole(store):
    call_message = Message("assistant", (ToolCall("1", "recall", {"query": "uuxby"}),))
    chat_id = create_chat(store, create_result_message("getQuuxById(7)"), call_message)
    assert "getQuuxById(7)" in call_recall(store, chat_id, query="uuxby").text


def test_recall_excludes_a_result_that_is_stored_while_it_runs(store):
    chat_id = create_chat(store, create_result_message("an old zebra"))
    reader = RecallReader(chat_id, store.messages.load_branch(chat_id), (), PageBudget(1000))
    append_messages(store, chat_id, create_result_message("a new zebra"))

    text = reader.read_history(store, {"query": "zebra"}).text

    assert ("old zebra" in text, "new zebra" in text) == (True, False)


@given(st.text(min_size=1, max_size=40), st.integers(1, 200))
def test_pages_fit_the_budget_and_concatenate_to_the_message(fragment, repeat_count):
    history, pages, offset = [create_result_message(fragment * repeat_count)], [], 0
    while offset is not None:
        reader = RecallReader("", history, (), PageBudget(500))
        text = reader.read_history(None, {"ref": "m1", "offset": offset}).text
        assert estimate_tokens(text) <= 500
        page, _, footer = text.partition("\n")[2].rpartition("\n")
        pages.append(page)
        offset = (match := re.search(r"offset=(\d+)", footer)) and int(match[1])
    assert "".join(pages) == fragment * repeat_count


def test_cleared_image_is_returned_by_ref(store):
    image = ImagePart("image/png", b"pixels")
    chat_id = create_chat(store, create_result_message("A plot", images=(image,)))
    assert call_recall(store, chat_id, ref="M2").images == (image,)


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ({"ref": "m9"}, "m1 to m2"),
        ({"ref": "m0"}, "m1 to m2"),
        ({"ref": "notes.txt"}, "m1 to m2"),
        ({"ref": "m2", "offset": 99}, "only 5 characters"),
        ({"ref": "m2", "offset": -1}, "whole number"),
        ({}, "Give query"),
    ],
)
def test_invalid_recall_error_names_its_cause(arguments, expected_error, store):
    with pytest.raises(LeanchatError, match=expected_error):
        call_recall(store, create_chat(store, create_result_message("short")), **arguments)


def test_find_tools_ranks_the_best_match_first_and_fits_the_budget():
    tools = [
        ToolSchema(f"get_item_{index}", f"Gets item {index}. {generate_text(60, index)}", {})
        for index in range(300)
    ]
    tools.append(ToolSchema("make_invoice", "Bills a customer for an item.", {"type": "object"}))

    def search_tools(query):
        text = find_tools(tools, query, PageBudget(600))
        assert estimate_tokens(text) <= 600
        return text

    assert search_tools("create invoices for an item").startswith('{"name":"make_invoice"')
    assert search_tools("get_item_2").startswith('{"name":"get_item_2"')
    assert search_tools("quux").startswith("No tool matches. There are 301")
