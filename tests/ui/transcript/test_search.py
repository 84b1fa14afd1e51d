"""Find in chat, and opening a hit from the search across chats."""

from PySide6.QtGui import QColor

from leanchat.core.edits import ClearEdit
from leanchat.core.parts import ReasoningPart, ToolCall
from leanchat.ui.transcript.rendering.text_view import MATCH_BACKGROUND
from leanchat.ui.transcript.widgets.tool_detail import SEARCH_SLICE_CHARACTERS, ToolDetailWidget
from tests.ui.interactions import press_keys, type_text
from tests.ui.transcript.transcript_driver import (
    create_read_step,
    create_reply,
    create_turns,
    create_user_message,
)


def get_current_match(text_edit):
    """Return eight characters from the start of the current match, which must be visible."""
    for highlight in text_edit.extraSelections():
        if highlight.format.background().color() == QColor(MATCH_BACKGROUND):
            assert text_edit.visibleRegion().contains(
                text_edit.cursorRect(highlight.cursor).center()
            )
            return text_edit.toPlainText()[highlight.cursor.selectionStart() :][:8]
    return None


def get_current_text_matches(transcript):
    return [
        match
        for widget in transcript.row_list.iter_visible_widgets()
        if widget.text_view and (match := get_current_match(widget.text_view))
    ]


async def search_for(transcript, text, expected_count):
    transcript.view.open_find_bar()
    transcript.view.find_bar.query_field.setText(text)
    transcript.view.find_bar.query_changed.emit(text)
    await transcript.wait_until(
        lambda: transcript.view.find_bar.count_label.text() == expected_count
    )
    await transcript.wait_until_idle()


async def test_enter_cycles_through_the_matches_of_the_whole_chat(transcript):
    distant_reply = create_reply("needle 1\n\n```\n" + "x\n" * 90 + " " * 200 + "NEEDLE 2\n```")
    await transcript.show_messages(
        create_user_message("?"), distant_reply, *create_turns(60), create_user_message("Needle 3")
    )
    transcript.view.open_find_bar()
    type_text("needle")
    await transcript.wait_until(lambda: get_current_text_matches(transcript) == ["Needle 3"])
    assert transcript.view.find_bar.count_label.text() == "3 of 3"
    for keys, match in (
        ("Return", "needle 1"),
        ("Return", "NEEDLE 2"),
        ("Shift+Return", "needle 1"),
    ):
        press_keys(keys)
        await transcript.wait_until_idle()
        assert get_current_text_matches(transcript) == [match]
    press_keys("Esc")
    assert get_current_text_matches(transcript) == []
    assert not transcript.view.find_bar.isVisible()


async def test_match_deep_in_a_collapsed_and_cleared_result_is_revealed(transcript):
    text = "회의 first\n" + "filler\n" * 50_000 + "회의 again\n" + "filler\n" * 50
    steps = [
        *create_read_step("a", "other " * 500),
        *create_read_step("b", text),
        *create_read_step("c", "more"),
    ]
    edits = [ClearEdit(3, "placeholder", "trigger"), ClearEdit(5, "placeholder", "trigger")]
    await transcript.show_messages(
        create_user_message("?"), *steps, create_reply("Done."), edits=edits
    )
    for _ in range(2):
        transcript.click_on(transcript.find_step("3 tools"))
    await search_for(transcript, "회의", "1 of 2")
    detail = await transcript.wait_for_widget(ToolDetailWidget)
    await transcript.wait_until(lambda: get_current_match(detail.result_view) == "회의 first")
    press_keys("Return")

    def shows_second_match():
        widgets = transcript.find_widgets(ToolDetailWidget)
        return widgets and get_current_match(widgets[0].result_view) == "회의 again"

    await transcript.wait_until(shows_second_match)


async def test_match_in_call_arguments_expands_the_step(transcript):
    await transcript.show_messages(
        create_user_message("?"), create_reply(ToolCall("1", "x", {"a": 1, "b": "the needle!!"}))
    )
    await search_for(transcript, "needle", "1 of 1")
    detail = await transcript.wait_for_widget(ToolDetailWidget)
    assert get_current_match(detail.arguments_view) == "needle!!"


async def test_match_across_a_slice_boundary_is_found(transcript):
    text = "needle 1\n".ljust(SEARCH_SLICE_CHARACTERS - 3, ".") + "Needle 2\n" * 3 + "needle 5"
    await transcript.show_messages(
        create_user_message("?"), *create_read_step("a", text), create_reply("Done.")
    )
    await search_for(transcript, "needle", "1 of 5")
    detail = await transcript.wait_for_widget(ToolDetailWidget)
    for step, match in ((1, "Needle 2"), (3, "needle 5")):
        transcript.view.search.move_to_next_match(step)
        await transcript.wait_until(lambda: get_current_match(detail.result_view) == match)  # noqa: B023


async def test_query_is_not_a_regular_expression(transcript):
    await transcript.show_messages(create_user_message("a.c (x*"), create_reply("abc"))
    await search_for(transcript, ".c (x*", "1 of 1")
    await search_for(transcript, "a.*c", "No matches")


async def test_search_hit_highlights_its_longest_word(transcript):
    await transcript.show_messages(
        *create_turns(40),
        create_user_message("?"),
        create_reply("Filler.\n\n" * 60 + "Blue whales"),
        *create_turns(40),
    )
    transcript.view.show_chat(transcript.chat_id, 82, "whales blue")
    await transcript.wait_until_idle()
    assert get_current_text_matches(transcript) == ["whales"]


async def test_match_in_an_imported_result_expands_it(transcript):
    result = ReasoningPart("Result:\n```\nthe needle!!\n```", is_tool_result=True)
    await transcript.show_messages(
        create_user_message("?"), create_reply(ReasoningPart("A needle?"), result)
    )
    await search_for(transcript, "needle", "1 of 1")
    assert get_current_text_matches(transcript) == ["needle!!"]
