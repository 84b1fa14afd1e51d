import pytest

from leanchat.context import manual_edits
from leanchat.core.errors import LeanchatError
from tests.context.simulated_chat import (
    SimulatedChat,
    create_model,
)


@pytest.mark.parametrize("native", [True, False])
def test_pin_restores_a_result_and_keeps_it_until_unpinned(native):
    chat = SimulatedChat(create_model(native_clearing=native), trigger=5000)
    first, second, *_ = chat.run_rounds(10, 1000)
    chat.edits += manual_edits.pin_result(chat.history, chat.edits, first)
    assert first not in chat.list_cleared_positions()
    chat.run_rounds(10, 1000)
    assert chat.last_plan.route == "client"
    assert chat.is_sent_whole(first)
    assert chat.get_sent_text(second).startswith("[Cleared")

    chat.edits += manual_edits.pin_result(chat.history, chat.edits, first, pinned=False)
    chat.run_rounds(2, 1000)
    assert first in chat.list_cleared_positions()


def test_model_switch_converts_server_clearing_to_placeholders():
    chat = SimulatedChat(create_model(native_clearing=True), trigger=5000)
    [small] = chat.run_round("Yes.")
    chat.run_rounds(10, 1000)
    by_server = chat.list_cleared_positions()
    chat.model = create_model(id="other")
    chat.update_options(trigger=100_000)
    chat.add_text_reply()
    assert by_server == [small, *chat.list_cleared_positions()]
    assert all(
        chat.get_sent_text(position).startswith("[Cleared")
        for position in chat.list_cleared_positions()
    )


def test_clear_result_clears_one_result_even_if_pinned():
    chat = SimulatedChat(create_model(native_clearing=True))
    first, second, _ = chat.run_rounds(3, 1000)
    chat.edits += manual_edits.pin_result(chat.history, chat.edits, second)
    chat.edits += manual_edits.clear_result(chat.history, chat.edits, second)
    assert manual_edits.clear_result(chat.history, chat.edits, second) == ()
    chat.add_text_reply()
    assert (chat.list_cleared_positions(), chat.edit_state.pinned, chat.last_plan.route) == (
        [second],
        set(),
        "client",
    )
    assert chat.edit_state.get_message_edit(chat.history[second - 1]).cause == "user"
    assert chat.is_sent_whole(first)


@pytest.mark.parametrize(
    ("position", "expected_message"),
    [
        (3, "no larger than"),
        (5, "not answered"),
        (2, "not a tool result"),
        (0, "not a"),
        (9, "not a"),
    ],
)
def test_clear_result_reports_why_it_cannot_clear(position, expected_message):
    chat = SimulatedChat()
    chat.run_round("Yes.")
    chat.run_round(1000)
    with pytest.raises(LeanchatError, match=expected_message):
        manual_edits.clear_result(chat.history, chat.edits, position)


def test_restore_all_paginates_again_only_what_cannot_fit():
    chat = SimulatedChat(create_model(32_768))
    [large], [huge] = chat.run_round(9000), chat.run_round(90_000)
    chat.run_round(10)
    chat.edits += manual_edits.restore_all(chat.history, chat.edits)
    chat.add_text_reply()
    assert chat.is_sent_whole(large)
    assert chat.edit_state.get_message_edit(chat.history[huge - 1]).kind == "shortened"


def test_reverting_without_edits_returns_nothing_or_raises():
    assert manual_edits.restore_all((), ()) == ()
    with pytest.raises(LeanchatError, match="no summary"):
        manual_edits.undo_summary((), ())
    with pytest.raises(LeanchatError, match="no summary"):
        manual_edits.edit_summary((), "Words.")
