"""Searching all chats, one branch by relevance, and one branch by substring."""

import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.chats import Chat
from leanchat.core.parts import FilePart, ToolCall
from leanchat.core.text import extract_searchable_text
from leanchat.store.chat_snapshot import ChatSnapshot
from leanchat.store.message_rows import PASSAGE_CHARACTERS
from leanchat.store.search.ranking import MAX_CANDIDATE_COUNT
from leanchat.store.search.term_lookup import MAX_MATCHES_PER_TERM
from tests.store.factories import (
    append_messages,
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
    merge_snapshots,
    open_temporary_store,
    search_branch,
)

MATCHING_CASES = [
    ("어제 회의록을 보냈다", "회의"),
    ("어제 회의록을 보냈다", "록"),
    (unicodedata.normalize("NFD", "회의록.hwp"), "회의록"),
    ("Python으로 짠 API를", "api를 python"),
    ("我们明天开会讨论预算。", "预算"),
    ("東京タワーへ行った", "ﾀﾜｰ"),
    ("ﾃﾞｰﾀを見た", "データ"),
    ("ผมชอบกินข้าวผัด", "ข้าว"),
    ("यह किताब अच्छी है", "किताब"),
    ("هٰذَا كِتَابٌ جَدِيدٌ", "كتاب"),
    ("שָׁלוֹם עולם", "שלום"),
    ("Привет, МИР и ёлка", "мир елка"),
    ("η οδός μας", "ΟΔΟΣ"),
    ("Die Straße in İstanbul", "STRASSE istanbul"),
    ("un café crème", "CAFE"),
    ("ＦＵＬＬ width ﬁle", "full file"),
    ("it’s “quoted”—really", 'it\'s "quoted"'),
    ("ship it🚀now", "🚀"),
    ("see src/parse_widget.py:12", "parse_widget.py"),
    ("unbelievable", "unbeliev"),
    ("written in C++ mostly", "c++"),
    ("a => b", "=>"),
    ("size 0¸ then", "0¸"),
    ("wait ！？ what", "！？"),
    ("plan é! now", "é!"),
    ("a ＝＞ b", "＝＞"),
    ('a \\" b', '\\"'),
    ("this AND that NEAR( col:x", "AND NEAR( col:x"),
]
NON_MATCHING_CASES = [
    ("사회 의견", "회의"),
    ("社会，议论", "会议"),
    ("कातिब", "किताब"),
    ("written in C mostly", "c++"),
    ("plain words", "%"),
    ("plain words", "¸"),
    ("plain words", "_"),
    ("plain words", "*"),
    ("plain words", '"'),
    ("plain words", " \0 "),
]


@pytest.mark.parametrize(("text", "query"), MATCHING_CASES)
def test_words_are_found_in_any_script_and_case(store, text, query):
    padded = "ß 가 " * 100 + text + " …" * 200
    chat_id = create_chat_with(store, "first", padded)
    [hit] = store.search.search_chats(query)
    branch_hit = search_branch(store, chat_id, query)[0]
    assert (hit.chat_id, hit.position, branch_hit.message.position) == (chat_id, 2, 2)
    assert text in hit.excerpt
    assert text in branch_hit.text


@pytest.mark.parametrize(("text", "query"), NON_MATCHING_CASES)
def test_query_is_plain_text_without_operators(store, text, query):
    chat_id = create_chat_with(store, text)
    assert store.search.search_chats(query) == []
    assert search_branch(store, chat_id, query) == []


def test_or_is_a_term_and_not_an_operator(store):
    chat_id = create_chat_with(store, "plain words", "this or that")
    assert store.search.search_chats("plain OR other") == []
    assert search_branch(store, chat_id, "plain OR other")[0].text == "plain words"


@given(
    st.lists(st.text(st.characters(exclude_categories=["Z", "Cc", "M"]), min_size=1), max_size=4)
)
def test_message_is_found_by_any_of_its_words(words):
    with open_temporary_store() as store:
        chat_id = create_chat_with(store, f"start {' '.join(words)} end")
        query = " ".join(["start", *reversed(words)])
        assert [hit.chat_id for hit in store.search.search_chats(query)] == [chat_id]
        assert len(search_branch(store, chat_id, query)) == 1


def test_title_matches_precede_message_matches_and_each_chat_is_listed_once(store):
    oldest, older, newer = (create_chat_with(store, "budget", "the budget again") for _ in range(3))
    title_match_id = create_chat_with(store, "nothing", title="Budgets")
    append_messages(store, oldest, None, "another branch")
    hits = store.search.search_chats("budget")
    assert [hit.chat_id for hit in hits] == [title_match_id, oldest, newer, older]
    assert [hit.chat_id for hit in store.search.search_chats("budget", 2)] == [
        title_match_id,
        oldest,
    ]


@pytest.mark.parametrize("query", ["budget", "budg", "=>", "the =>"])
def test_recent_chats_are_found_even_if_they_were_stored_first(store, query):
    messages = [replace(create_user_message("the budget => up"), id=1, position=1)]
    merge_snapshots(
        store,
        (
            ChatSnapshot(Chat(str(index), updated_at=9 - index, leaf_id=1), messages)
            for index in range(9)
        ),
    )
    assert [hit.chat_id for hit in store.search.search_chats(query, 3)] == ["0", "1", "2"]


def test_exact_title_ranks_above_whole_word_and_prefix_matches(store):
    titles = ["Plan", "A plan, old", "Planets"]
    for title in titles:
        create_chat_with(store, "nothing", title=title)
    assert [hit.title for hit in store.search.search_chats("PLAN")] == titles


def test_on_hit_receives_each_hit_in_order(store):
    message_match_id = create_chat_with(store, "budget")
    title_match_id = create_chat_with(store, "nothing", title="Budget")
    reported_hits = []
    assert store.search.search_chats("budget", on_hit=reported_hits.append) == reported_hits
    assert [hit.chat_id for hit in reported_hits] == [title_match_id, message_match_id]


@pytest.mark.parametrize("query", ["{", "]", "=>"])
def test_punctuation_is_found_in_messages_and_in_results_of_any_length(store, query):
    create_chat_with(
        store, "none", create_result_message("none"), create_result_message("none " * 2000)
    )
    messages = (
        create_user_message(query),
        create_result_message(query),
        create_result_message("x " * 9000 + query),
    )
    chat_ids = [create_chat_with(store, message) for message in messages]
    assert [hit.chat_id for hit in store.search.search_chats(query)] == chat_ids[::-1]


@pytest.mark.parametrize("newer_count", [3, MAX_CANDIDATE_COUNT + 1])
@pytest.mark.parametrize(
    "words", ["어제 회의록을 모두 팀장님께 API로 보냈다", "我们明天 开会讨论新的预算 和计划"]
)
def test_long_unspaced_phrase_outranks_newer_partial_matches(store, words, newer_count):
    *start, last = words.split()
    chat_id = create_chat_with(
        store, words, *[" ".join([last, *start, "x", *start[1:], last])] * newer_count
    )
    assert search_branch(store, chat_id, words)[0].message.position == 1


def test_attachments_and_call_arguments_are_searched(store):
    file = FilePart("notes.txt", "text/plain", "filler " * 5000 + "buried => here")
    create_chat_with(
        store,
        create_user_message("", file),
        create_reply_message("", ToolCall("c", "run", {"command": ["zip it"]})),
    )
    hits = [store.search.search_chats(query)[0] for query in ("buried", "=>", "zip")]
    assert [hit.position for hit in hits] == [1, 1, 2]


def test_branch_search_excludes_other_branches_and_chats(store):
    create_chat_with(store, "order 111")
    chat_id = store.chats.create_chat().id
    question, _ = append_messages(store, chat_id, None, "Q", create_result_message("order 222"))
    append_messages(
        store, chat_id, question.id, create_result_message("order 333"), "recall the order"
    )
    create_chat_with(store, "order 444")
    for query in ("order", "rde"):
        hits = search_branch(store, chat_id, query, positions={1, 2})
        assert [hit.text for hit in hits] == ["order 333", "Q"]


def test_branch_search_ranks_phrases_and_then_rare_words_first(store):
    common = ["the table"] * 20
    chat_id = create_chat_with(store, "the red table", "table red the", "red", *common)
    hits = search_branch(store, chat_id, "the red table")
    assert [hit.message.position for hit in hits[:3]] == [1, 2, 3]


def test_an_old_rare_word_or_phrase_outranks_many_newer_common_ones(store):
    chat_id = create_chat_with(
        store, "table the", "zebra", *["the big table"] * (MAX_MATCHES_PER_TERM + 50)
    )
    for query, position in (("table the", 1), ("the zebra table", 2)):
        assert search_branch(store, chat_id, query)[0].message.position == position


@pytest.mark.parametrize("distance", [-100, -3, 0, 5, 100])
@pytest.mark.parametrize("create_message", [create_result_message, create_user_message])
def test_hit_at_a_passage_boundary_is_returned_once_with_its_offset(
    store, create_message, distance
):
    message = create_message("é " * PASSAGE_CHARACTERS + " " * 300 + "x " * 9000)
    text = extract_searchable_text(message)
    match_offset = 2 * PASSAGE_CHARACTERS - distance
    text = f"{text[: match_offset - 1]} needle_in.hay {text[match_offset:]}"
    [hit] = search_branch(store, create_chat_with(store, create_message(text)), "needle_in.hay")
    assert hit.text == text[hit.offset : hit.offset + len(hit.text)]
    assert text[match_offset - 300 : match_offset + 313] in hit.text


def test_substring_count_covers_complete_results(store):
    chat_id = create_chat_with(
        store, "Maße", "no", create_result_message("x" * 20_000 + "MASSE masse")
    )
    assert store.search.count_occurrences(chat_id, "ASS") == [(1, 1), (3, 2)]
