"""How the transcript shows cleared, shortened and summarized messages."""

import pytest
from PySide6.QtWidgets import QDialog, QPlainTextEdit

from leanchat.core.edits import ClearEdit, PageEdit, RetrievalEdit, RetrievedPassage, SummaryEdit
from leanchat.core.messages import RequestMetrics
from leanchat.core.parts import ToolCall
from leanchat.core.tokens import estimate_tokens, format_token_count
from leanchat.ui.transcript.widgets.footer import FooterWidget
from leanchat.ui.transcript.widgets.step import StepWidget
from leanchat.ui.transcript.widgets.summary import SummaryWidget
from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget
from leanchat.ui.widgets.labels import MessageLabel
from leanchat.ui.widgets.text_views import PagedTextView
from tests.support.fake_provider import FakeCall
from tests.ui.interactions import find_visible, press_keys
from tests.ui.transcript.transcript_driver import (
    create_read_step,
    create_reply,
    create_turns,
    create_user_message,
    get_clipboard_text,
)

LONG_TEXT = "".join(f"line {index} of the file\n" for index in range(200))


async def expand_steps(transcript, *names):
    for name in names:
        transcript.click_on(transcript.find_step(name))
    return await transcript.wait_for_widget(ToolDetailWidget)


@pytest.mark.parametrize(
    ("api", "expected_note"), [("compatible", "threshold."), ("anthropic", "provider")]
)
async def test_cleared_results_show_chips_that_expand_after_a_restart(
    transcript, api, expected_note
):
    await transcript.write_settings(api, "trigger = 5000\nkeep = 1")
    for index in range(6):
        (transcript.directory / f"{index}.txt").write_text(f"{LONG_TEXT}end of {index}")
    await transcript.send_message(
        "Read", *(FakeCall("read_file", {"path": f"{index}.txt"}) for index in range(6)), "Done."
    )
    [group_label] = transcript.get_step_labels()
    assert "6 tools" in group_label
    assert group_label.endswith(" cleared")

    await transcript.recreate_view()
    assert transcript.get_step_labels() == [group_label]
    detail = await expand_steps(transcript, "6 tools", "earlier steps · cleared", "0.txt · cleared")
    await transcript.wait_until(lambda: "end of 0" in detail.result_view.toPlainText())
    assert expected_note in detail.note_label.text()
    if api == "compatible":
        assert detail.replacement_view.toPlainText() == transcript.fake.requests[-1].results[0]
    assert detail.replacement_view.x() > detail.result_view.x()


async def test_step_token_counts_match_the_context_pane(transcript):
    reply_fields = {"api": "compatible", "prompt_tokens": 30_000, "request": RequestMetrics(20_000)}
    steps = [
        *create_read_step("a", LONG_TEXT),
        create_reply("Next"),
        *create_read_step("b", LONG_TEXT[:2000]),
        create_reply("Done.", **reply_fields),
    ]
    await transcript.show_messages(
        create_user_message("?"), *steps, edits=[ClearEdit(3, "A note. " * 60, "user")]
    )
    size = (await transcript.engine.context.create_report(transcript.chat_id)).size
    assert size.cleared > transcript.view.model.get_message(3).tokens

    def get_step_tokens():
        return [widget.content.tokens for widget in transcript.find_widgets(StepWidget)]

    await transcript.wait_until(lambda: abs(get_step_tokens()[0] - size.cleared) <= 1)
    assert (
        transcript.get_step_labels()[0]
        == f"Read a · cleared · {format_token_count(size.cleared)} tokens"
    )
    assert get_step_tokens()[1] > transcript.view.model.get_message(6).tokens


async def test_expanded_nested_group_keeps_its_layout_after_a_context_edit(transcript):
    steps = [message for name in "abc" for message in create_read_step(name, LONG_TEXT)]
    edits = [ClearEdit(3, "placeholder", "trigger"), ClearEdit(5, "placeholder", "trigger")]
    await transcript.show_messages(
        create_user_message("?"), *steps, create_reply("Done."), *create_turns(8), edits=edits
    )
    transcript.row_list.scroll_to(0, 0)
    for name in ("3 tools", "2 earlier steps"):
        transcript.click_on(transcript.find_step(name))
    initial_positions = [
        (widget.row.key, widget.pos()) for widget in transcript.find_widgets(StepWidget)
    ]
    await transcript.engine.context.pin_message(transcript.chat_id, 7)
    await transcript.wait_until(lambda: "kept in context" in transcript.get_step_labels()[-1])
    assert [
        (widget.row.key, widget.pos()) for widget in transcript.find_widgets(StepWidget)
    ] == initial_positions


async def test_chips_distinguish_summarized_cleared_and_shortened(transcript):
    steps = [
        message
        for name in "abc"
        for message in (*create_read_step(name, LONG_TEXT), create_reply("Next"))
    ]
    edits = [
        SummaryEdit(3, "So far"),
        ClearEdit(6, "placeholder", "saving"),
        PageEdit(9, "head…tail"),
    ]
    await transcript.show_messages(create_user_message("?"), *steps, edits=edits)
    kinds = [step.split(" · ")[1] for step in transcript.get_step_labels()]
    assert kinds == ["summarised", "cleared", "shortened"]
    assert (
        await expand_steps(transcript, "shortened")
    ).replacement_view.toPlainText() == "head…tail"


async def test_no_chip_is_shown_when_context_management_is_off(transcript):
    await transcript.show_messages(
        create_user_message("?"),
        *create_read_step("a", LONG_TEXT),
        create_reply("Done."),
        edits=[ClearEdit(3, "x", "user")],
    )
    assert "cleared" in transcript.get_step_labels()[0]
    await transcript.write_settings(context="enabled = false")
    await transcript.wait_until(lambda: "cleared" not in transcript.get_step_labels()[0])
    assert (await expand_steps(transcript, "Read a")).pin_button.isHidden()


async def test_clear_now_and_keep_in_context_change_the_next_request(transcript):
    await transcript.show_messages(
        create_user_message("?"), *create_read_step("a", LONG_TEXT), create_reply("Done.")
    )
    detail = await expand_steps(transcript, "Read a")
    transcript.click_on(detail.clear_button)
    await transcript.wait_until(lambda: "cleared" in transcript.get_step_labels()[0])
    await transcript.send_message("Again")
    assert "line 199" not in transcript.fake.requests[-1].results[0]

    transcript.row_list.scroll_to(0, 0)
    await transcript.wait_until_idle()
    transcript.click_on((await transcript.wait_for_widget(ToolDetailWidget)).pin_button)
    await transcript.wait_until(lambda: "kept in context" in transcript.get_step_labels()[0])
    await transcript.send_message("Once more")
    assert transcript.fake.requests[-1].results == [LONG_TEXT]


async def test_ten_megabyte_result_can_be_opened_in_full(transcript):
    text = "x" * 9_999_997 + "end"
    await transcript.show_messages(
        create_user_message("?"),
        *create_read_step("a", text),
        create_reply("Done."),
        edits=[PageEdit(3, "xxx…end")],
    )
    detail = await expand_steps(transcript, "shortened")
    assert detail.height() < 300
    transcript.click_on(detail.open_button)
    await transcript.wait_until(lambda: find_visible(transcript.view, QDialog))
    original, received = transcript.view.findChildren(PagedTextView)
    assert received.view.toPlainText() == "xxx…end"
    assert original.next_button.isVisible()
    original.copy_button.click()
    assert get_clipboard_text() == text


async def test_shortened_user_message_shows_what_the_model_sees(transcript):
    await transcript.show_messages(create_user_message("All of it"), edits=[PageEdit(1, "All…")])
    transcript.click_on((await transcript.wait_for_widget(FooterWidget)).chip)
    await transcript.wait_until(lambda: find_visible(transcript.view, QDialog))
    texts = [pane.view.toPlainText() for pane in transcript.view.findChildren(PagedTextView)]
    assert texts == ["All of it", "All…"]


@pytest.mark.parametrize("is_removed", [False, True])
async def test_retrieval_chip_opens_to_the_passages_as_plain_text(transcript, is_removed):
    passages = (
        RetrievedPassage(1, 0, "user", "My dog is Rex."),
        RetrievedPassage(3, 40, "tool", "<b>85 euros</b>", "read_file fees.txt"),
    )
    await transcript.show_messages(
        create_user_message("My dog is Rex."),
        *create_read_step("fees.txt", LONG_TEXT),
        create_reply("Done."),
        create_user_message("What is the fee for my dog?"),
        edits=[RetrievalEdit(5, passages), *[RetrievalEdit(5)] * is_removed],
    )
    chips = (footer.retrieval_chip for footer in transcript.find_widgets(FooterWidget))
    [chip] = (chip for chip in chips if chip.isVisible())
    assert (chip.text(), chip.parent().row.position) == ("2 passages retrieved", 5)

    transcript.click_on(chip)
    dialog = await transcript.wait_until(lambda: find_visible(transcript.view, QDialog))
    assert dialog.findChild(PagedTextView).view.toPlainText() == (
        "[m1 · You]\nMy dog is Rex.\n\n[m3 · read_file fees.txt]\n<b>85 euros</b>"
    )
    notes = " ".join(label.text() for label in dialog.findChildren(MessageLabel))
    assert ("no longer" in notes) == is_removed


async def test_summary_can_be_read_edited_and_undone(transcript):
    await transcript.show_messages(*create_turns(2), edits=[SummaryEdit(2, "They met.")])
    card = await transcript.wait_for_widget(SummaryWidget)
    assert (
        transcript.find_widget_with_text("Answer 0").y()
        < card.y()
        < transcript.find_widget_with_text("Question 1").y()
    )
    transcript.click_on(card.line)
    assert card.body_view.isVisible()
    assert card.body_view.toPlainText() == "They met."

    transcript.click_on(card.edit_button)
    dialog = await transcript.wait_until(lambda: find_visible(transcript.view, QDialog))
    dialog.findChild(QPlainTextEdit).setPlainText("They parted.")
    dialog.accept()
    await transcript.wait_until(lambda: card.body_view.toPlainText() == "They parted.")
    await transcript.send_message("And then?")
    assert "They parted." in transcript.fake.requests[-1].text

    card.undo_button.click()
    await transcript.wait_until(lambda: not transcript.view.model.view_state.edit_state.summary)
    assert not transcript.find_widgets(SummaryWidget)


async def test_focus_stays_in_the_detail_card_when_its_button_is_hidden(transcript):
    await transcript.show_messages(
        create_user_message("?"), *create_read_step("a", LONG_TEXT), create_reply("Done.")
    )
    detail = await expand_steps(transcript, "Read a")
    detail.clear_button.setFocus()
    press_keys("Return")
    await transcript.wait_until(detail.clear_button.isHidden)
    assert detail.open_button.hasFocus()


async def test_chip_token_count_is_original_minus_replacement(transcript):
    edits = [ClearEdit(3, "A note. " * 10, "user")]
    await transcript.show_messages(
        create_user_message("?"),
        *create_read_step("a", LONG_TEXT[:1000]),
        create_reply("Done."),
        edits=edits,
    )
    detail = await expand_steps(transcript, "Read a")
    texts = (*(caption.text() for caption in detail.captions), transcript.get_step_labels()[0])
    original_tokens, replacement_tokens, omitted_tokens = (int(text.split()[-2]) for text in texts)
    assert original_tokens == estimate_tokens(LONG_TEXT[:1000])
    assert original_tokens - replacement_tokens == omitted_tokens


async def test_reply_after_a_summary_in_the_same_turn_has_no_chip(transcript):
    await transcript.show_messages(
        create_user_message("?"),
        *create_read_step("a", LONG_TEXT),
        create_reply("Done."),
        edits=[SummaryEdit(3, "So far", (1,))],
    )
    assert "summarised" in transcript.get_step_labels()[0]
    assert (await transcript.wait_for_widget(FooterWidget)).chip.isHidden()


@pytest.mark.parametrize("ref", ["m3", "M3", "#3", " 3", 3])
async def test_recall_step_names_the_step_that_it_reads(transcript, ref):
    recall = ToolCall("r", "recall", {"ref": ref, "query": "line 7"})
    await transcript.show_messages(
        create_user_message("?"),
        *create_read_step("notes.txt", LONG_TEXT),
        create_reply("Once more", recall),
    )
    assert transcript.get_step_labels()[1].startswith("Recall line 7 · notes.txt")


async def test_empty_result_shows_no_token_count(transcript):
    await transcript.show_messages(
        create_user_message("?"), *create_read_step("a", ""), create_reply(".")
    )
    assert transcript.get_step_labels() == ["Read a"]
