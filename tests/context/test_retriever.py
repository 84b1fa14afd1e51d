"""How a retrieval gets its room in a request, and gives it up again."""

import pytest

from leanchat.context import manual_edits
from leanchat.core.edits import RetrievalEdit, RetrievedPassage
from leanchat.core.excerpts import take_head
from leanchat.core.parts import TextPart
from leanchat.core.search import SearchHit
from leanchat.core.text import extract_searchable_text
from tests.context.simulated_chat import SimulatedChat, create_model, generate_text, get_hidden_text


def create_chat_with_cleared_result(model=None, **options):
    """Return a chat whose search finds the start of the newest message that is omitted."""
    chat = SimulatedChat(model, **options)
    [position] = chat.run_round(f"First result. {generate_text(500)}")
    chat.add_text_reply()
    chat.edits += manual_edits.clear_result(chat.history, chat.edits, position)

    def search_newest_message(query, options, positions):
        results = (chat.history[position - 1] for position in sorted(positions, reverse=True))
        message = next(message for message in results if message.role == "tool")
        text = take_head(extract_searchable_text(message), options.max_tokens, options.count_tokens)
        return [SearchHit(message, 0, text, 1, 1, 1)]

    chat.search = search_newest_message
    return chat


def get_free_tokens(chat):
    size = chat.create_plan().size
    return size.limit - size.total


def test_search_is_repeated_if_the_passages_cause_clearing():
    chat = create_chat_with_cleared_result(create_model(4096), keep=0)
    search, chat.search = chat.search, lambda *arguments: []
    chat.add_user_message()
    positions = chat.run_rounds(4, 600)
    chat.add_text_reply()
    chat.add_user_message(generate_text(get_free_tokens(chat) - 100))
    assert chat.create_plan().edits == ()

    chat.search = search
    chat.add_text_reply()

    [retrieval] = chat.edit_state.retrieved.values()
    assert retrieval.passages[0].position == chat.list_cleared_positions()[-1]
    assert retrieval.passages[0].position in positions


def test_passages_never_shorten_the_user_message():
    chat = create_chat_with_cleared_result(create_model(4096))
    position = chat.add_user_message(generate_text(get_free_tokens(chat) - 60))
    chat.add_text_reply()
    assert chat.is_sent_whole(position)
    assert not chat.edit_state.retrieved


def test_only_the_first_round_of_a_turn_searches():
    chat = create_chat_with_cleared_result()
    position = chat.add_user_message("What was first?")
    chat.run_round(100)
    chat.search = lambda *arguments: pytest.fail("A later round has searched.")
    chat.run_round(100)
    assert "First result." in get_hidden_text(chat.sent_messages[position - 1])


def test_passages_of_a_stopped_reply_give_way_in_a_smaller_window():
    chat = SimulatedChat(create_model(200_000))
    position = chat.add_user_message(generate_text(2000))
    chat.add_reply(TextPart("I was about to"), stop="stopped")
    passage = RetrievedPassage(position, 0, "user", generate_text(1150))
    chat.edits += (RetrievalEdit(position, (passage,)),)
    chat.model = create_model(4096)

    plan = chat.plan_after_summaries()

    assert RetrievalEdit(position) in plan.edits
    assert not plan.shortens_input


def test_passages_count_neither_against_cleared_tokens_nor_toward_the_unmanaged_size():
    chat = create_chat_with_cleared_result()
    chat.add_user_message("What was first?")
    plan = chat.create_plan()
    chat.update_options(retrieval=False)
    base_plan = chat.create_plan()

    assert plan.size.retrieved == pytest.approx(plan.size.total - base_plan.size.total, abs=1)
    assert plan.size.cleared == base_plan.size.cleared
    assert plan.metrics.unmanaged_tokens == pytest.approx(base_plan.metrics.unmanaged_tokens, abs=1)


def test_passages_do_not_accumulate_while_the_server_clears():
    chat = SimulatedChat(create_model(native_clearing=True), trigger=10_000, keep=0)
    chat.run_rounds(4, 3000)
    chat.search = lambda query, options, positions: [
        SearchHit(chat.history[2], 0, generate_text(1000), 1, 1, 1)
    ]
    retrieval_counts = []
    for _ in range(14):
        chat.add_text_reply()
        chat.add_user_message("What was first?")
        retrieval_counts.append(len(chat.edit_state.retrieved))

    assert chat.last_plan.route == "native"
    assert 8 <= max(retrieval_counts) <= 10
    assert retrieval_counts[-1] < max(retrieval_counts)
