"""The checklist panel and delegated tasks, in the main window."""

import pytest

from leanchat.ui.main_window.checklist_panel import ChecklistPanel
from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from leanchat.ui.transcript.widgets.run_end import RunEndWidget
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.polling import wait_until
from tests.ui.controls import click_button, find_control, get_visible_text
from tests.ui.interactions import find_visible, get_item_titles, press_keys, wait_for_reply

DELEGATE_CALL = FakeCall("delegate_task", {"task": "Find the code", "title": "Code"})
OPEN_LABEL = "Open the task's chat"


@pytest.fixture(autouse=True)
def grant_directory(loop, window, tmp_path):
    (directory := tmp_path / "granted").mkdir()
    loop.run_until_complete(window.current.set_options(directories=(str(directory),)))
    loop.run_until_complete(wait_until(lambda: window.is_startup_finished))


def create_plan_call(*statuses):
    steps = [{"text": f"Step {index}", "status": status} for index, status in enumerate(statuses)]
    return FakeCall("update_plan", {"steps": steps})


def send_message(window, text="Go"):
    window.composer.editor.set_text(text)
    window.composer.send_message()


def get_plan_line(window):
    panel = find_visible(window, ChecklistPanel)
    return panel and panel.header.accessibleName()


async def open_child_chat(window):
    await click_button(window, OPEN_LABEL)
    await wait_until(lambda: window.transcript.model.is_read_only)


async def test_checklist_follows_updates_the_branch_and_the_chat(window, engine, fake):
    window.resize(1000, 800)
    first, second = create_plan_call("in_progress", "pending"), create_plan_call("done", "pending")
    fake.queue_responses(first, second, "Half done.", "No plan.")
    send_message(window)
    await wait_for_reply(window, fake, wait_until, 3)
    chat_id = window.current.chat.id
    assert get_plan_line(window) == "Plan · 1 of 2 done"
    assert get_visible_text(find_visible(window, ChecklistPanel)) == "Step 0\nStep 1"

    reply_id = window.transcript.model.messages[1].id
    engine.runs.retry_message(chat_id, reply_id)
    await wait_for_reply(window, fake, wait_until, 4)
    await wait_until(lambda: not get_plan_line(window))

    await engine.chats.switch_branch(chat_id, reply_id)
    await wait_until(lambda: get_plan_line(window))
    await window.open_new_chat()
    assert not get_plan_line(window)
    await window.open_chat(chat_id)
    await wait_until(lambda: get_plan_line(window) == "Plan · 1 of 2 done")


async def test_long_checklist_leaves_room_in_the_smallest_window(window, fake):
    window.resize(640, 480)
    fake.queue_responses(create_plan_call("done", "in_progress", *["pending"] * 18))
    send_message(window)
    await wait_for_reply(window, fake, wait_until, 2)
    assert get_plan_line(window) == "Plan Step 1 · 1 of 20 done"

    panel = find_visible(window, ChecklistPanel)
    panel.header.setFocus()
    press_keys("Return")

    await wait_until(lambda: panel.step_list.verticalScrollBar().maximum() > 0)
    assert window.height() == 480
    assert window.transcript.height() > 150


async def test_task_is_watched_from_its_step_and_stays_out_of_the_sidebar(window, fake):
    fake.queue_responses(DELEGATE_CALL, FakeReply("So far", failure="hang"))
    send_message(window, "Parent")
    parent_id = window.current.chat.id
    await wait_until(fake.stream_blocked.is_set)

    await open_child_chat(window)

    assert window.current.run_state
    assert not window.composer.isVisible()
    assert (window.header.project_label.text(), window.header.title_label.text()) == (
        "Parent /",
        "Code",
    )
    assert "Code" not in get_item_titles(window.sidebar.chat_list)
    assert window.sidebar.chat_list.active_value == parent_id
    press_keys("Escape")
    await wait_until(window.composer.hasFocus)
    assert window.current.chat.id == parent_id
    assert len(fake.requests) == 2, "Going back does not stop the task."

    await open_child_chat(window)
    await click_button(window, "Stop this task")
    await wait_until(lambda: len(fake.requests) == 3)
    assert "stopped this task" in fake.requests[-1].results[0]
    await wait_until(lambda: find_visible(window, RunEndWidget))
    assert not any(find_control(window, name) for name in ("Continue", "Retry", "Edit"))
    await click_button(window, "Back")
    await wait_until(lambda: window.current.chat.id == parent_id)


async def test_approval_of_a_task_is_answered_in_the_parent(window, fake, tmp_path):
    fake.queue_responses(DELEGATE_CALL, FakeCall("write_file", {"path": "a.txt", "content": "a"}))
    send_message(window)
    card = await wait_until(lambda: find_visible(window, InputRequestWidget))
    assert card.reason_label.text() == "For the task “Code” · In Ask mode, every change asks."

    card.allow_once_button.click()

    await wait_for_reply(window, fake, wait_until, 4)
    assert (tmp_path / "granted" / "a.txt").read_text() == "a"


async def test_message_that_denies_a_tasks_call_reaches_the_parent_too(window, fake):
    fake.queue_responses(DELEGATE_CALL, FakeCall("write_file", {"path": "a.txt", "content": "a"}))
    send_message(window)
    await wait_until(lambda: find_visible(window, InputRequestWidget))
    send_message(window, "no, use London instead")

    await click_button(window, "Deny with this message")

    parent_request = await wait_for_reply(window, fake, wait_until, 4)
    assert "use London" in fake.requests[2].results[0]
    assert parent_request.prompt == "no, use London instead"


async def test_deleting_the_parent_closes_its_open_task(window, engine, fake):
    fake.queue_responses(DELEGATE_CALL)
    send_message(window)
    await wait_for_reply(window, fake, wait_until, 3)
    await open_child_chat(window)

    await engine.chats.delete_chat(window.current.chat.parent_id)

    await wait_until(lambda: window.current.is_empty and window.composer.isVisible())
