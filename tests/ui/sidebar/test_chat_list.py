from PySide6.QtWidgets import QFileDialog, QLineEdit

from leanchat.core.approval import ApprovalDecision
from leanchat.ui.sidebar.project_dialog import ProjectForm
from leanchat.ui.widgets.dialogs import Dialog
from leanchat.ui.widgets.toast import Toast
from tests.support.fake_provider import FakeCall, FakeReply
from tests.ui.interactions import (
    add_chat,
    choose_menu_item,
    click_row,
    find_visible,
    get_item_titles,
    press_keys,
    type_text,
    wait_for_reply,
)


async def choose_row_action(window, wait_until, title, *path):
    await wait_until(lambda: title in get_item_titles(window.sidebar.chat_list))
    click_row(window.sidebar.chat_list, title, on_button=True)
    choose_menu_item(window, *path)


def get_dot_colors(window):
    return {item.value: item.dot_color for item in window.sidebar.chat_list.items if item.dot_color}


async def test_chat_can_be_renamed_pinned_and_archived(window, engine, wait_until):
    chat_list = window.sidebar.chat_list
    await add_chat(engine, "Old name")
    await choose_row_action(window, wait_until, "Old name", "Rename…")
    dialog = await wait_until(lambda: find_visible(window, Dialog))
    dialog.findChild(QLineEdit).setText(" <b>New</b> & name ")
    dialog.accept_button.click()
    await choose_row_action(window, wait_until, "<b>New</b> & name", "Pin")
    await wait_until(lambda: get_item_titles(chat_list) == ["Pinned", "<b>New</b> & name"])
    await choose_row_action(window, wait_until, "<b>New</b> & name", "Archive")
    await wait_until(lambda: get_item_titles(chat_list) == ["Archived"])
    click_row(chat_list, "Archived")
    assert get_item_titles(chat_list) == ["Archived", "<b>New</b> & name"]


async def test_deleting_the_open_chat_can_be_undone(window, engine, wait_until):
    chat = await add_chat(engine, "Plans")
    await window.open_chat(chat.id)
    type_text("half a thought")
    await choose_row_action(window, wait_until, "Plans", "Delete")
    await wait_until(
        lambda: not get_item_titles(window.sidebar.chat_list) and window.current.chat.id == ""
    )
    (await wait_until(lambda: find_visible(window, Toast))).action_button.click()
    await wait_until(
        lambda: (
            window.current.chat.id == chat.id
            and "Plans" in get_item_titles(window.sidebar.chat_list)
        )
    )
    assert window.composer.editor.text == "half a thought"


async def test_the_list_works_from_the_keyboard(window, engine, wait_until):
    older, newer = await add_chat(engine, "Older"), await add_chat(engine, "Newer")
    await engine.chats.update_chat(newer.id, pinned=True)
    await wait_until(
        lambda: get_item_titles(window.sidebar.chat_list) == ["Pinned", "Newer", "Today", "Older"]
    )
    press_keys("Ctrl+Tab")
    await wait_until(lambda: window.current.chat.id == newer.id)
    window.sidebar.chat_list.setFocus()
    press_keys("Up")
    assert window.sidebar.chat_list.current_value == newer.id
    press_keys("Down")
    press_keys("Return")
    await wait_until(
        lambda: window.current.chat.id == older.id and window.composer.editor.hasFocus()
    )


async def test_a_project_shares_its_options_with_a_new_chat(window, engine, fake, wait_until):
    window.action_registry.run_command("new_project")
    dialog = await wait_until(lambda: find_visible(window, Dialog))
    form = dialog.findChild(ProjectForm)
    assert not dialog.accept_button.isEnabled()
    form.name_field.setText("Thesis")
    form.instructions_field.setPlainText("Cite everything.")
    form.update_options(model="compatible/fake-model")
    dialog.accept_button.click()
    await wait_until(lambda: window.header.project_label.text() == "Thesis /")
    window.composer.editor.insertPlainText("Hello")
    window.composer.send_message()
    request = await wait_for_reply(window, fake, wait_until)
    assert (request.api, "Cite everything." in request.system) == ("compatible", True)

    await choose_row_action(window, wait_until, "Thesis", "Delete project…")
    (await wait_until(lambda: find_visible(window, Dialog))).accept_button.click()
    await wait_until(lambda: get_item_titles(window.sidebar.chat_list) == ["Today", "Hello"])


async def test_background_run_status_is_shown_and_notified(window, engine, fake, wait_until):
    await engine.settings.update_values({("tools", "run_command"): True})
    fake.queue_responses(
        FakeCall("run_command", {"command": "echo hi"}),
        FakeReply(["a", "b"], failure="hang", fail_after_chunks=1),
    )
    chat = await add_chat(engine, "Errand")
    engine.runs.send_message(chat.id, "Go")
    await wait_until(lambda: get_dot_colors(window) == {chat.id: "warning"})
    assert (
        await wait_until(lambda: find_visible(window, Toast))
    ).text == "“Errand” needs your answer."

    engine.runs.resolve_input(
        chat.id, engine.runs.get_state(chat.id).input_requests[0].id, ApprovalDecision("deny")
    )
    await wait_until(
        lambda: fake.stream_blocked.is_set() and get_dot_colors(window) == {chat.id: "accent"}
    )
    fake.unblock_streams()
    await wait_until(lambda: get_dot_colors(window) == {chat.id: "success"})
    await wait_until(lambda: find_visible(window, Toast).text == "“Errand” has a reply.")
    find_visible(window, Toast).action_button.click()
    await wait_until(lambda: window.current.chat.id == chat.id and not get_dot_colors(window))


async def test_a_chat_is_exported_from_its_menu(window, engine, tmp_path, wait_until):
    await add_chat(engine, "Plans", "Buy a boat")
    await choose_row_action(window, wait_until, "Plans", "Export", "Markdown…")
    dialog = await wait_until(lambda: find_visible(window, QFileDialog))
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "out"))
    dialog.accept()
    await wait_until(lambda: find_visible(window, Toast))
    assert "Buy a boat" in (tmp_path / "out.md").read_text()


async def test_scroll_position_is_kept_among_thousands_of_chats(window, engine, wait_until):
    def create_chats(store):
        with store.pool.begin_write():
            return [store.chats.create_chat(f"Chat {number}") for number in range(5000)]

    chats, chat_list = await engine._database.run_write(create_chats), window.sidebar.chat_list
    await chat_list.load_chats()
    chat_list.verticalScrollBar().setValue(50_000)
    await engine.chats.update_chat(chats[7].id, title="Renamed")
    await wait_until(lambda: "Renamed" in get_item_titles(chat_list))
    assert chat_list.verticalScrollBar().value() == 50_000


async def test_list_scrolls_only_when_the_active_chat_moves(window, engine, fake, wait_until):
    chat_list, scroll_bar = window.sidebar.chat_list, window.sidebar.chat_list.verticalScrollBar()
    oldest, other, *_ = [await add_chat(engine, f"Chat {number}") for number in range(50)]
    await wait_until(lambda: len(chat_list.chats) == 50)
    await window.open_chat(oldest.id)
    engine.runs.send_message(other.id, "Elsewhere")
    await engine.runs.wait_for_run(other.id)
    await wait_until(lambda: get_item_titles(chat_list)[1] == other.title)
    assert scroll_bar.value() > 0

    type_text("Go on")
    press_keys("Return")
    await wait_for_reply(window, fake, wait_until, request_count=2)
    await wait_until(lambda: get_item_titles(chat_list)[1] == oldest.title)
    assert scroll_bar.value() == 0
