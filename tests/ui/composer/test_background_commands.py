"""The rows of a chat's background commands, above the text input."""

from PySide6.QtWidgets import QLabel, QPushButton

from tests.support.fake_provider import FakeCall
from tests.support.process_locks import HOLD_LOCK, is_locked


async def start_command(window, engine, fake, directory, command):
    await engine.settings.update_values({("tools", "run_command"): True})
    await window.current.set_options(directories=(str(directory),), permission_mode="auto")
    fake.queue_responses(FakeCall("run_command", {"command": command, "background": True}), "Done.")
    engine.runs.send_message(window.current.chat.id, "Start it", ())
    await engine.runs.wait_for_run(window.current.chat.id)
    return window.composer.background_commands


def find_button(rows, text):
    buttons = rows.findChildren(QPushButton)
    return next(
        (button for button in buttons if button.text() == text and button.isVisible()), None
    )


async def test_stop_button_ends_the_command(window, engine, fake, tmp_path, wait_until):
    rows = await start_command(window, engine, fake, tmp_path, f"{HOLD_LOCK}; sleep 300")
    await wait_until(lambda: is_locked(tmp_path / "lock"))
    chat_id = window.current.chat.id
    await window.current.open_chat((await engine.chats.create_chat()).id)
    assert not rows.isVisible()
    await window.current.open_chat(chat_id)
    (await wait_until(lambda: find_button(rows, "Stop"))).click()
    await wait_until(lambda: not rows.isVisible())
    assert not is_locked(tmp_path / "lock")


async def test_quarantined_files_are_reported_until_dismissed(
    window, engine, fake, tmp_path, wait_until
):
    rows = await start_command(window, engine, fake, tmp_path, "mkdir .idea .zed")
    dismiss_button = await wait_until(lambda: find_button(rows, "Dismiss"))
    [warning] = (label.text() for label in rows.findChildren(QLabel) if "appeared" in label.text())
    assert ".idea" in warning
    assert ".zed" in warning
    dismiss_button.click()
    assert not rows.isVisible()
