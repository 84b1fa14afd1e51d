"""Closing a dialog, an editor or the window asks before losing typed text or a reply."""

import pytest
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from leanchat.core.store_errors import StoreError
from leanchat.store.projects import ProjectRepository
from leanchat.ui.main_window.window import MainWindow
from leanchat.ui.transcript.widgets.editor import EditorWidget
from leanchat.ui.widgets.dialogs import Dialog
from tests.support.fake_provider import FakeReply
from tests.support.polling import wait_until
from tests.ui.app_launcher import launch_app
from tests.ui.controls import (
    click_button,
    get_visible_text,
    open_settings_page,
    wait_for_text,
)
from tests.ui.interactions import add_chat, find_visible, press_keys, type_text, wait_for_reply

DISCARD_TITLE = "Discard what you typed?"
QUIT_TITLE = "Quit Leanchat?"


def find_dialogs(root, title):
    dialogs = root.findChildren(Dialog)
    return [dialog for dialog in dialogs if dialog.isVisible() and dialog.windowTitle() == title]


async def answer_confirmation(root, title, *, is_confirmed):
    [confirmation] = await wait_until(lambda: find_dialogs(root, title))
    (confirmation.accept_button if is_confirmed else confirmation.cancel_button).click()
    await wait_until(lambda: confirmation not in root.findChildren(Dialog))


async def type_into(field, text):
    field.activateWindow()
    field.setFocus()
    await wait_until(field.hasFocus)
    type_text(text)


async def open_message_editor(window):
    await window.open_chat((await add_chat(window.transcript.model.engine, "Chat", "Hello")).id)
    await wait_until(lambda: window.transcript.model.messages)
    window.transcript.edit_last_user_message()
    return await wait_until(lambda: find_visible(window, EditorWidget))


@pytest.mark.parametrize("command", ["new_project", "instructions", "rename"])
@pytest.mark.parametrize("method", ["escape", "cancel", "close"])
async def test_a_dialog_asks_before_it_discards_typed_text(window, engine, command, method):
    await window.open_chat((await add_chat(engine, "Chat")).id)
    window.action_registry.run_command(command)
    dialog = await wait_until(lambda: find_visible(window, Dialog))
    await type_into(dialog.findChild(QPlainTextEdit) or dialog.findChild(QLineEdit), "Cite it.")
    {
        "escape": lambda: press_keys("Esc"),
        "cancel": dialog.cancel_button.click,
        "close": dialog.close,
    }[method]()
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=False)
    assert dialog.isVisible()
    dialog.cancel_button.click()
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=True)
    await wait_until(lambda: not find_visible(window, Dialog))


async def test_an_unchanged_dialog_closes_without_confirmation(window, engine):
    await window.open_chat((await add_chat(engine, "Chat")).id)
    window.action_registry.run_command("rename")
    dialog = await wait_until(lambda: find_visible(window, Dialog))
    dialog.cancel_button.click()
    assert not dialog.isVisible()


async def test_a_dialog_keeps_its_text_when_saving_fails(window, engine, monkeypatch):
    def raise_store_error(*arguments, **fields):
        raise StoreError("The disk is full.")

    window.action_registry.run_command("new_project")
    dialog = await wait_until(lambda: find_visible(window, Dialog))
    dialog.findChild(QLineEdit).setText("Thesis")
    dialog.findChild(QPlainTextEdit).setPlainText("Cite it.")
    with monkeypatch.context() as patch:
        patch.setattr(ProjectRepository, "update_project", raise_store_error)
        dialog.accept_button.click()
        await wait_for_text(dialog, "The disk is full.")
    dialog.accept_button.click()
    await wait_until(lambda: not find_visible(window, Dialog))
    [project] = await engine._database.run_read(lambda store: store.projects.list_projects())
    assert project.options.instructions == "Cite it."


async def test_a_draft_that_cannot_be_saved_counts_as_typed_text_in_any_chat(
    window, engine, monkeypatch
):
    async def raise_store_error(*arguments):
        raise StoreError("The disk is full.")

    first_chat, second_chat = await add_chat(engine, "First"), await add_chat(engine, "Second")
    await window.open_chat(first_chat.id)
    with monkeypatch.context() as patch:
        patch.setattr(engine.drafts, "save_draft", raise_store_error)
        await type_into(window.composer.editor, "Cite it.")
        await wait_for_text(window, "The disk is full.")
        await window.open_chat(second_chat.id)
        assert window.has_typed_text()
    await window.save_drafts()
    assert not window.has_typed_text()


async def test_a_settings_sheet_asks_before_it_discards_typed_text(window):
    page = open_settings_page(window, "servers")
    await click_button(page, "Add server")
    await type_into(page.sheet.config_input, "uvx server")
    press_keys("Esc")
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=False)
    assert page.sheet.config_input.toPlainText() == "uvx server"
    await click_button(page, "Cancel")
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=True)
    await wait_until(lambda: page.sheet is None)


async def test_the_message_editor_asks_before_it_discards_typed_text(window):
    editor = await open_message_editor(window)
    await type_into(editor.text_edit, " again")
    press_keys("Esc")
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=False)
    window.transcript.edit_last_user_message()
    assert find_visible(window, EditorWidget).text_edit.toPlainText() == "Hello again"
    assert window.has_typed_text()
    editor.cancel_button.click()
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=True)
    await wait_until(lambda: not find_visible(window, EditorWidget))


async def test_editing_another_message_asks_first(window, fake):
    editor = await open_message_editor(window)
    await type_into(editor.text_edit, " again")
    window.composer.editor.insertPlainText("Second")
    window.composer.send_message()
    await wait_for_reply(window, fake, wait_until)
    await wait_until(lambda: window.transcript.model.is_up_to_date)
    window.transcript.edit_last_user_message()
    await answer_confirmation(window, DISCARD_TITLE, is_confirmed=False)
    assert find_visible(window, EditorWidget).text_edit.toPlainText() == "Hello again"


async def test_closing_the_window_during_a_reply_in_any_chat_asks(fake, home):
    fake.write_settings(home)
    fake.queue_responses(FakeReply(["So far", " so good"], failure="hang", fail_after_chunks=1))
    async with launch_app() as frame:
        window = await wait_until(lambda: find_visible(frame, MainWindow))
        window.composer.editor.insertPlainText("Hello")
        window.composer.send_message()
        await wait_until(fake.stream_blocked.is_set)
        await window.open_new_chat()
        assert not frame.close()
        assert not frame.close()
        await answer_confirmation(frame, QUIT_TITLE, is_confirmed=False)
        assert frame.isVisible()
        window.action_registry.run_command("quit")
        await answer_confirmation(frame, QUIT_TITLE, is_confirmed=True)
        await wait_until(frame.isHidden)


async def test_closing_the_window_asks_only_once_an_editor_holds_typed_text(fake, home):
    fake.write_settings(home)
    async with launch_app() as frame:
        editor = await open_message_editor(
            await wait_until(lambda: find_visible(frame, MainWindow))
        )
        await type_into(editor.text_edit, "!")
        assert not frame.close()
        await wait_until(lambda: "did not save" in get_visible_text(frame))
        await answer_confirmation(frame, QUIT_TITLE, is_confirmed=False)
        editor.text_edit.undo()
        assert frame.close()


async def test_changing_the_language_asks_before_it_discards_typed_text(fake, home):
    fake.write_settings(home)
    async with launch_app() as frame:
        window = await wait_until(lambda: find_visible(frame, MainWindow))
        editor = await open_message_editor(window)
        await type_into(editor.text_edit, "!")
        await window.transcript.model.engine.settings.update_values({("window", "language"): "ko"})
        await answer_confirmation(frame, DISCARD_TITLE, is_confirmed=False)
        assert editor.text_edit.toPlainText() == "Hello!"
