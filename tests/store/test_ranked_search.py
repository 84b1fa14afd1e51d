"""The ranked search of a branch: matching in code and several languages, coverage and budgets."""

from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.parts import FilePart, ToolCall
from leanchat.core.text import extract_searchable_text
from leanchat.core.tokens import estimate_tokens
from leanchat.store.search import branch_source
from leanchat.store.search.chunks import split_chunks
from tests.store.factories import (
    create_chat_with,
    create_reply_message,
    create_result_message,
    create_user_message,
    open_temporary_store,
    search_branch,
)
from tests.support.sample_notes import generate_text

QUESTIONS_BY_FACT = {
    "We decided on renting the blue van.": "Which vans did we decide to rent?",
    "She studies marine biology.": "What did she study?",
    "def load_user_profile(user_id): ...": "where is loadUserProfile defined",
    "function parseHttpHeader(raw) {}": "parse_http_header",
    "const maxRetryDelay = 30;": "what was the retry delay?",
    "Wrote src/billing/invoice_pdf.py today.": "billing/invoice_pdf.py",
    "Ticket ZQ007919 is closed.": "is zq007919 closed?",
    "Le serveur redémarre à minuit.": "Quand le serveur doit-il redemarrer ?",
    "Договор подписан в четверг.": "Когда подписали договоры?",
    "비자 수수료는 85유로입니다.": "비자의 수수료가 얼마였지?",
    "와이파이 비밀 번호를 바꿨어요.": "비밀번호는 뭐예요?",
    "회의는 3층에서 열립니다.": "회의가 어디서 열리나요?",
    "새 집을 판교에 구했다.": "집은 어디에 있어?",
    "차를 지하에 세웠습니다.": "차가 어디 있지?",
    "숙소는 민수가 예약했습니다.": "누가 숙소를 예약하기로 했어요?",
    "Redis를 캐시로 쓰기로 했다.": "Redis는 어디에 쓰나요?",
    "签证费是八十五欧元。": "请问签证的费用是多少？",
    "我们下周三在上海开会。": "什么时候开会？",
    "予算は来週の月曜日に承認されました。": "予算がいつ承認されたか教えてください",
    "サーバーのパスワードを変更した。": "パスワードは何ですか",
    "ค่าธรรมเนียมวีซ่าคือแปดสิบห้ายูโร": "ค่าธรรมเนียมเท่าไหร่",
}


@pytest.fixture(scope="module")
def search_facts():
    """Searches a chat that has each fact in the middle of a long reply."""
    replies = (
        create_reply_message(f"{generate_text(900, index)}\n{fact}\n{generate_text(900, -index)}")
        for index, fact in enumerate(QUESTIONS_BY_FACT, 1)
    )
    with open_temporary_store() as store:
        chat_id = create_chat_with(store, *replies)
        yield lambda query, **options: search_branch(store, chat_id, query, **options)


@pytest.mark.parametrize(("fact", "question"), QUESTIONS_BY_FACT.items(), ids=ascii)
def test_best_hit_is_the_passage_with_the_fact(search_facts, fact, question):
    best_hit = search_facts(question, max_tokens=300)[0]
    assert fact in best_hit.text
    assert best_hit.offset > 1000
    assert best_hit.coverage > 0.3


@pytest.mark.parametrize(
    "query",
    [
        *("Thanks!", "ok, please continue", "What is it?", "?!", "👍"),
        *("고마워요", "감사합니다!", "네, 계속해 주세요", "谢谢你", "ありがとうございます"),
        "Compose a blue haiku on autumn moonlight",
    ],
    ids=ascii,
)
def test_stop_words_and_unrelated_questions_are_below_a_coverage_threshold(search_facts, query):
    assert search_facts(query, min_coverage=0.3) == []


def test_stop_words_are_found_as_a_phrase_without_a_threshold(store):
    chat_id = create_chat_with(store, "To be or not to be.", "a", "b", "c", "Be it or not.")
    hits = search_branch(store, chat_id, "to be or not")
    assert [(hit.message.position, hit.coverage) for hit in hits if hit.term_count] == [(1, 0)]


@pytest.mark.parametrize("template", ["Who studies biology? {}", "{} Who studies biology?"])
def test_question_at_either_end_of_a_long_query_is_used(search_facts, template):
    pasted_text = " ".join(f"line{index}" for index in range(12_000))
    assert "marine biology" in search_facts(template.format(pasted_text))[0].text


def test_answer_is_returned_as_the_neighbor_of_its_question(store):
    chat_id = create_chat_with(store, "a", "b", "c", "Favorite color?", "Teal.", "d", "e", "f")
    hits = search_branch(store, chat_id, "favorite color", min_coverage=0.6)
    assert [(hit.text, hit.term_count > 0) for hit in hits] == [
        ("Favorite color?", True),
        ("Teal.", False),
    ]


def test_path_in_a_call_selects_among_similar_results(store):
    messages = []
    for index, name in enumerate(("lisbon", "oslo", "quito")):
        text = f"{generate_text(500, index)}\nThe fee is {index}.\n{generate_text(500, index + 3)}"
        call = ToolCall("c1", "read_file", {"path": f"trips/{name}.md"})
        messages += [create_reply_message("", call), create_result_message(text)]
    chat_id = create_chat_with(store, *messages)
    hits = search_branch(store, chat_id, "the fee for Lisbon")
    assert (hits[0].source, hits[0].text) == ("assistant", "read_file\ntrips/lisbon.md")
    fee_hit = next(hit for hit in hits if "The fee" in hit.text)
    assert (fee_hit.source, fee_hit.message.position) == ("read_file", 2)


def test_long_call_argument_and_attachment_are_searched(store):
    text = f"{generate_text(9000)} The code is {{}}. {generate_text(900, 1)}"
    chat_id = create_chat_with(
        store,
        create_user_message("See.", FilePart("a.txt", "text/plain", text.format("walrus"))),
        create_reply_message("", ToolCall("c1", "write_file", {"content": text.format("otter")})),
    )
    for word in ("walrus", "otter"):
        assert f"The code is {word}." in search_branch(store, chat_id, word, max_tokens=100)[0].text


def test_excluded_text_does_not_use_the_budget(store):
    chat_id = create_chat_with(store, "old zebra", "new zebra")
    hits = search_branch(
        store, chat_id, "zebra", max_tokens=15, is_excluded=lambda text: "new" in text
    )
    assert [hit.text for hit in hits] == ["old zebra"]


def test_identical_texts_are_returned_once_from_the_newest_message(store):
    chat_id = create_chat_with(store, *[create_result_message("The port is 8080.")] * 3)
    assert [hit.message.position for hit in search_branch(store, chat_id, "port")] == [3]


@pytest.mark.parametrize("date", ["8 May 2023", "May 8th", "2023-05-08", "5월 8일", "in May"])
def test_date_in_the_query_prefers_messages_written_then(store, date):
    messages = (
        replace(
            create_user_message(f"I baked cake {month}."),
            created_at=datetime(2023, month, 8, 12).astimezone().timestamp(),
        )
        for month in range(1, 13)
    )
    chat_id = create_chat_with(store, *messages)
    assert search_branch(store, chat_id, f"What did I bake {date}?")[0].message.position == 5
    assert search_branch(store, chat_id, "bake 2023-02-31 99월")


@pytest.mark.parametrize("max_listed_positions", [0, 100])
def test_only_the_given_positions_are_returned(store, monkeypatch, max_listed_positions):
    monkeypatch.setattr(branch_source, "MAX_LISTED_POSITIONS", max_listed_positions)
    chat_id = create_chat_with(store, *(f"zebra {index}" for index in range(9)))
    hits = search_branch(store, chat_id, "zebra", positions={2, 7})
    assert {hit.message.position for hit in hits} == {2, 7}
    assert search_branch(store, chat_id, "zebra", positions=()) == []


@given(st.text("ab .\n。", max_size=3000), st.sampled_from([100, 200, 400]))
def test_chunks_of_adjacent_ranges_concatenate_to_the_text(fragment, size):
    text = fragment * 30
    chunks = [
        chunk
        for start in range(0, len(text), 800)
        for chunk in split_chunks(text, start, start + 800, size)
    ]
    assert "".join(text[chunk.start : chunk.end] for chunk in chunks) == text


@given(st.lists(st.text(max_size=60), min_size=1, max_size=4), st.text(), st.integers(0, 900))
def test_hits_are_verbatim_ordered_and_within_the_budget(fragments, query, max_tokens):
    messages = [create_result_message(f"{fragment} " * 200) for fragment in fragments]
    with open_temporary_store() as store:
        chat_id = create_chat_with(store, *messages)
        hits = search_branch(store, chat_id, f"{fragments[0]} {query}", max_tokens=max_tokens)
    assert sum(estimate_tokens(hit.text) + 8 for hit in hits) <= max_tokens
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert extract_searchable_text(hit.message).startswith(hit.text, hit.offset)
        assert 0 <= hit.coverage <= 1
