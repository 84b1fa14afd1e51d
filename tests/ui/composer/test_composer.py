import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from leanchat.core.errors import LeanchatError
from leanchat.ui.widgets.toast import Toast
from tests.support.fake_provider import FakeReply
from tests.ui.interactions import add_chat, find_visible, press_keys, type_text, wait_for_reply


def send_input_method_event(editor, committed, preedit):
    event = QInputMethodEvent(preedit, [])
    event.setCommitString(committed)
    QApplication.sendEvent(editor, event)


async def load_user_texts(engine, chat_id):
    branch = await engine._database.run_read(lambda store: store.messages.load_branch(chat_id))
    return [message.text for message in branch if message.role == "user"]


async def test_enter_sends_and_shift_enter_inserts_a_newline(window, engine, fake, wait_until):
    type_text("one")
    press_keys("Shift+Return")
    window.composer.editor.insertPlainText("two\u00a0three")
    press_keys("Return")
    await wait_for_reply(window, fake, wait_until)
    assert await load_user_texts(engine, window.current.chat.id) == ["one\ntwo\u00a0three"]
    assert window.composer.editor.text == ""
    assert window.transcript.isVisible()


async def test_blank_text_is_not_sent(window):
    type_text("  ")
    press_keys("Return")
    assert not window.composer.send_button.isEnabled()
    assert window.composer.editor.text == "  "


@pytest.mark.parametrize("candidate", ["にほん", "你好", "ni hao"])
async def test_enter_on_an_input_method_candidate_only_commits_it(window, candidate):
    submissions = []
    window.composer.editor.submitted.connect(lambda: submissions.append(True))
    send_input_method_event(window.composer.editor, "", candidate)
    press_keys("Return")
    assert (window.composer.editor.text, submissions) == (candidate, [])


@pytest.mark.parametrize("trigger", ["key", "button"])
async def test_korean_preedit_syllable_is_sent_once(window, engine, fake, wait_until, trigger):
    editor = window.composer.editor
    send_input_method_event(editor, "안녕하세", "요")
    if trigger == "key":
        press_keys("Return")
    else:
        QTest.mouseClick(window.composer.send_button, Qt.MouseButton.LeftButton)
    await wait_for_reply(window, fake, wait_until)
    assert await load_user_texts(engine, window.current.chat.id) == ["안녕하세요"]
    assert editor.text == editor.textCursor().block().layout().preeditAreaText() == ""


async def test_preedit_text_stays_with_its_own_chat(window, engine):
    first, second = await add_chat(engine, "First"), await add_chat(engine, "Second")
    await window.open_chat(first.id)
    send_input_method_event(window.composer.editor, "안", "녕")
    await window.open_chat(second.id)
    assert window.composer.editor.text == ""
    await window.open_chat(first.id)
    assert window.composer.editor.text == "안녕"


async def test_each_chat_keeps_its_own_draft(window, engine):
    other = await add_chat(engine, "Other")
    type_text("for the new chat")
    await window.open_chat(other.id)
    type_text("for the other")
    await window.save_drafts()
    assert (await engine.chats.get_chat(other.id)).draft == "for the other"
    await window.open_new_chat()
    assert window.composer.editor.text == "for the new chat"
    assert (await engine.chats.get_chat(window.current.chat.id)).draft == "for the new chat"


async def test_new_chat_after_sending_creates_another_chat(window, engine, fake, wait_until):
    type_text("first")
    press_keys("Return")
    await window.open_new_chat()
    type_text("second")
    press_keys("Return")
    await wait_for_reply(window, fake, wait_until, 2)
    chats = await engine._database.run_read(lambda store: store.chats.list_chats())
    assert sorted([await load_user_texts(engine, chat.id) for chat in chats]) == [
        ["first"],
        ["second"],
    ]


async def test_unused_new_chat_is_not_stored(window, engine):
    await window.open_new_chat()
    await window.save_drafts()
    assert await engine._database.run_read(lambda store: store.chats.list_chats()) == []


async def start_hanging_reply_and_queue(window, fake, wait_until):
    fake.queue_responses(FakeReply(["Thinking", " on"], failure="hang", fail_after_chunks=1))
    type_text("first")
    press_keys("Return")
    await wait_until(fake.stream_blocked.is_set)
    type_text("second")
    press_keys("Return")
    await wait_until(window.composer.queue_view.isVisible)


async def test_queued_message_is_saved_and_restored_after_stop(window, engine, fake, wait_until):
    await start_hanging_reply_and_queue(window, fake, wait_until)
    type_text("third")
    await window.save_drafts()
    assert (await engine.chats.get_chat(window.current.chat.id)).draft == "second\n\nthird"
    press_keys("Escape")
    await wait_until(lambda: not window.current.run_state)
    assert window.composer.editor.text == "second\n\nthird"
    assert not window.composer.queue_view.isVisible()


async def test_queued_message_can_be_moved_back_to_the_input(window, fake, wait_until):
    await start_hanging_reply_and_queue(window, fake, wait_until)
    find_visible(window.composer.queue_view, QToolButton).click()
    assert window.composer.editor.text == "second"
    assert window.current.run_state.queued_messages == []


async def test_queued_message_is_removed_from_the_draft_once_stored(
    window, engine, fake, wait_until
):
    await start_hanging_reply_and_queue(window, fake, wait_until)
    await window.save_drafts()
    fake.unblock_streams()
    await wait_for_reply(window, fake, wait_until, 2)
    await window.save_drafts()
    assert await load_user_texts(engine, window.current.chat.id) == ["first", "second"]
    assert (await engine.chats.get_chat(window.current.chat.id)).draft == ""


async def test_text_stays_in_the_input_when_the_store_write_fails(
    window, engine, monkeypatch, wait_until
):
    async def raise_disk_full(operation):
        raise LeanchatError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(engine._database, "run_write", raise_disk_full)
        type_text("precious")
        press_keys("Return")
        assert (await wait_until(lambda: find_visible(window, Toast))).text == "The disk is full."
        assert window.composer.editor.text == "precious"


async def test_composer_grows_with_its_text_up_to_its_maximum_height(window, wait_until):
    await wait_until(lambda: window.composer.height() == 92)
    window.composer.editor.insertPlainText("line\n" * 200)
    await wait_until(lambda: window.composer.height() == round(window.height() * 0.4))
