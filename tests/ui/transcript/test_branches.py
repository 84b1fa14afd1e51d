"""Edit, retry, fork and switching between the versions of a message."""

from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from leanchat.core.store_errors import StoreError
from leanchat.store.messages import MessageRepository
from leanchat.ui.transcript.widgets.editor import EditorWidget
from leanchat.ui.transcript.widgets.footer import FooterWidget
from leanchat.ui.transcript.widgets.run_end import RunEndWidget
from leanchat.ui.widgets.picker import Picker
from tests.support.fake_provider import ErrorResponse
from tests.ui.controls import confirm_discard
from tests.ui.interactions import choose_menu_item, find_visible, press_keys, type_text
from tests.ui.transcript.transcript_driver import (
    create_read_step,
    create_reply,
    create_turns,
    create_user_message,
    get_clipboard_text,
)


async def test_edit_starts_a_branch_and_keeps_the_old_one(transcript):
    await transcript.send_message("First", "One.")
    transcript.fake.queue_responses("Two.")
    transcript.view.edit_last_user_message()
    type_text(" again")
    press_keys("Return")
    await transcript.wait_until(lambda: transcript.get_visible_text() == "First again\nTwo.")
    await transcript.wait_for_run()
    [switcher] = transcript.find_widgets(FooterWidget)[0].switchers
    assert switcher.count_label.text() == "2/2"
    transcript.click_on(switcher.previous_button)
    await transcript.wait_until(lambda: transcript.get_visible_text() == "First\nOne.")
    assert transcript.find_widgets(FooterWidget)[0].switchers[0].count_label.text() == "1/2"


async def test_unsaved_edit_survives_scrolling_and_chat_switch_until_escape(transcript):
    await transcript.show_messages(*create_turns(15))
    transcript.view.edit_last_user_message()
    type_text(" kept")
    transcript.view.setFocus()
    transcript.scroll_wheel(30)
    transcript.scroll_wheel(-40)
    assert (
        await transcript.wait_for_widget(EditorWidget)
    ).text_edit.toPlainText() == "Question 14. kept"
    first_chat_id = transcript.chat_id
    await transcript.show_messages(*create_turns(1))
    transcript.view.show_chat(first_chat_id)
    editor = await transcript.wait_for_widget(EditorWidget)
    assert editor.text_edit.toPlainText() == "Question 14. kept"
    editor.setFocus()
    press_keys("Esc")
    await confirm_discard(transcript.view)
    assert "kept" not in transcript.get_visible_text()
    assert not transcript.find_widgets(EditorWidget)


async def test_enter_during_ime_composition_does_not_save_the_edit(transcript):
    await transcript.show_messages(*create_turns(1))
    transcript.view.edit_last_user_message()
    QApplication.sendEvent(QApplication.focusWidget(), QInputMethodEvent("にほ", []))
    press_keys("Return")
    await transcript.wait_until_idle()
    assert transcript.find_widgets(EditorWidget)
    assert not transcript.engine.runs.get_state(transcript.chat_id)


async def test_editing_a_reply_sends_no_request(transcript):
    await transcript.show_messages(create_user_message("Hi"), create_reply("Helo"))
    transcript.click_on((await transcript.wait_for_widget(FooterWidget)).more_button)
    choose_menu_item(transcript.view, "Edit the reply")
    (await transcript.wait_for_widget(EditorWidget)).text_edit.setPlainText("Hello")
    (await transcript.wait_for_widget(EditorWidget)).save_button.click()
    await transcript.wait_until(lambda: transcript.get_visible_text() == "Hi\nHello")
    assert not transcript.fake.requests


async def test_edited_reply_stays_in_the_editor_after_a_store_error(transcript, monkeypatch):
    def fail_append(*_):
        raise StoreError("The disk is full.")

    await transcript.show_messages(create_user_message("Hi"), create_reply("Helo"))
    monkeypatch.setattr(MessageRepository, "append_message", fail_append)
    transcript.view.model.set_editing_message(transcript.view.model.get_message(2).id)
    (await transcript.wait_for_widget(EditorWidget)).text_edit.setPlainText("Hello")
    (await transcript.wait_for_widget(EditorWidget)).save_button.click()
    assert (
        await transcript.wait_for_widget(RunEndWidget)
    ).message_label.text() == "The disk is full."
    editor = await transcript.wait_for_widget(EditorWidget)
    assert editor.text_edit.toPlainText() == "Hello"
    monkeypatch.undo()
    editor.save_button.click()
    await transcript.wait_until(lambda: transcript.get_visible_text() == "Hi\nHello")


async def test_failed_retry_keeps_the_old_reply_and_can_be_repeated(transcript):
    await transcript.show_messages(create_user_message("Hi"), create_reply("Old."))
    transcript.fake.queue_responses(ErrorResponse(402, "No credit."), "New.")
    transcript.click_on((await transcript.wait_for_widget(FooterWidget)).retry_button)
    await transcript.wait_for_widget(RunEndWidget)
    await transcript.wait_for_run()
    card = await transcript.wait_for_widget(RunEndWidget)
    assert (transcript.get_visible_text(), card.resume_button.text()) == ("Hi\nOld.", "Try again")
    transcript.click_on(card.resume_button)
    await transcript.wait_until(lambda: transcript.get_visible_text() == "Hi\nNew.")


async def test_retry_repeats_the_whole_turn(transcript):
    await transcript.show_messages(
        create_user_message("Hi"), *create_read_step("a", "text"), create_reply("Old.")
    )
    transcript.fake.queue_responses("New.")
    transcript.click_on((await transcript.wait_for_widget(FooterWidget)).retry_button)
    await transcript.wait_until(lambda: transcript.get_visible_text() == "Hi\nNew.")
    await transcript.wait_for_run()
    assert (transcript.get_step_labels(), transcript.fake.requests[-1].results) == ([], [])
    assert (await transcript.wait_for_widget(FooterWidget)).switchers[0].count_label.text() == "2/2"


async def test_retry_with_another_model(transcript):
    transcript.fake.models = ["fake-model", "other-model"]
    await transcript.engine.models.refresh_models("compatible")
    await transcript.show_messages(create_user_message("Hi"), create_reply("Old."))
    transcript.click_on((await transcript.wait_for_widget(FooterWidget)).more_button)
    choose_menu_item(transcript.view, "Retry with another model…")
    picker = await transcript.wait_until(lambda: find_visible(transcript.view, Picker))
    picker.search_field.setText("other")
    picker.accept_current_item()
    await transcript.wait_until(lambda: transcript.fake.requests)
    await transcript.wait_for_run()
    assert (
        (await transcript.wait_for_widget(FooterWidget))
        .usage_label.text()
        .startswith("other-model")
    )


async def test_fork_opens_a_new_chat_that_ends_at_the_message(transcript):
    await transcript.show_messages(*create_turns(2))
    transcript.view.chat_opened.connect(transcript.view.show_chat)
    transcript.click_on(transcript.find_widgets(FooterWidget)[1].more_button)
    choose_menu_item(transcript.view, "Fork to a new chat")
    await transcript.wait_until(lambda: transcript.view.model.chat_id != transcript.chat_id)
    assert transcript.get_visible_text() == "Question 0.\nAnswer 0.\nMore on 0."


async def test_copy_returns_the_markdown_of_the_whole_turn(transcript):
    call, result = create_read_step("a", "text")
    await transcript.show_messages(
        create_user_message("Hi"), create_reply("**One**", *call.parts), result, create_reply("Two")
    )
    transcript.click_on((await transcript.wait_for_widget(FooterWidget)).copy_button)
    assert get_clipboard_text() == "**One**\n\nTwo"


async def test_tab_visits_the_controls_in_reading_order(transcript):
    await transcript.show_messages(
        create_user_message("Hi"), *create_read_step("a", "text"), create_reply("```\nx\n```")
    )
    transcript.view.setFocus()
    names = []
    for _ in range(9):
        press_keys("Tab")
        names.append(QApplication.focusWidget().accessibleName())
    assert names == [
        *("Copy", "Edit", "More", "Read a · 1 token"),
        *("Save code…", "Copy code", "Copy", "Retry", "More"),
    ]


async def test_focus_moves_to_the_enabled_button_at_the_first_and_last_version(transcript):
    await transcript.send_message("First", "One.")
    transcript.fake.queue_responses("Two.")
    transcript.engine.runs.retry_message(
        transcript.chat_id, transcript.view.model.get_message(2).id
    )
    await transcript.wait_for_run()
    (await transcript.wait_for_widget(FooterWidget)).switchers[0].previous_button.setFocus()
    for text, name in (("One.", "Next version"), ("Two.", "Previous version")):
        press_keys("Return")
        await transcript.wait_until(lambda: transcript.get_visible_text().endswith(text))  # noqa: B023
        assert QApplication.focusWidget().accessibleName() == name
