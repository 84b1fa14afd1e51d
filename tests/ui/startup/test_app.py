"""Startup and shutdown, tested both in this process and in subprocesses."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
from datetime import datetime

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from leanchat.core.messages import Message
from leanchat.core.parts import TextPart
from leanchat.core.store_errors import BackupFile, DamagedStoreError
from leanchat.store.store import Store
from leanchat.system.directories import AppDirectories
from leanchat.ui.base.theme import get_theme
from leanchat.ui.base.window_state import WindowState
from leanchat.ui.main_window.frame import WindowFrame
from leanchat.ui.main_window.window import MainWindow
from leanchat.ui.startup.single_instance import SingleInstance
from leanchat.ui.startup.store_error_page import StoreErrorPage
from leanchat.ui.widgets.toast import Toast
from tests.support.fake_provider import FakeReply
from tests.ui.app_launcher import launch_app
from tests.ui.controls import get_visible_text
from tests.ui.interactions import find_visible, get_item_titles

TYPING_SCRIPT = """
import asyncio, sys
from PySide6.QtTest import QTest
from leanchat.ui import app
from leanchat.ui.main_window import window

show = window.MainWindow.showEvent

def show_and_type(self, event):
    show(self, event)
    self.pending_task = asyncio.ensure_future(asyncio.sleep(3600))  # Shutdown must cancel it.
    QTest.keyClicks(self.composer.editor, sys.argv[1])
    print(self.composer.editor.text, flush=True)

window.MainWindow.showEvent = show_and_type
app.main()
"""


def open_store():
    directories = AppDirectories.from_environment()
    directories.create_directories()
    return contextlib.closing(Store.open_store(directories.database_file, directories.backups))


def read_drafts():
    with open_store() as store:
        return [chat.draft for chat in store.chats.list_chats()]


@contextlib.contextmanager
def launch_and_type(text):
    """Start the application as a subprocess, and type `text` when its window is shown."""
    command = [sys.executable, "-c", TYPING_SCRIPT, text]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


async def test_draft_survives_sigkill_and_sigterm(fake, home, wait_until):
    fake.write_settings(home)
    assert read_drafts() == []
    with launch_and_type("half a"):
        await wait_until(lambda: read_drafts() == ["half a"])
    with launch_and_type(" thought") as (process, text):
        assert text == "half a thought"
        if sys.platform != "win32":
            process.terminate()
            assert process.wait(60) == 0
            assert read_drafts() == ["half a thought"]
    assert not (home / "logs" / "leanchat.log").exists()


async def test_quitting_during_a_reply_exits_cleanly_and_keeps_the_message(fake, home, wait_until):
    fake.write_settings(home)
    fake.queue_responses(FakeReply(["So far", " so good"], failure="hang", fail_after_chunks=1))
    with launch_and_type("first\r") as (process, _):
        await wait_until(lambda: fake.stream_blocked.is_set())
        process.terminate()
        assert process.wait(60) == 0 or sys.platform == "win32"
    with open_store() as store:
        [chat] = store.chats.list_chats()
        assert (store.messages.load_branch(chat.id)[0].text, chat.draft) == ("first", "")
    assert not (home / "logs" / "leanchat.log").exists()


async def test_second_launch_raises_the_first_window_and_exits(wait_until):
    first, raise_calls = SingleInstance(AppDirectories.from_environment()), []
    assert first.acquire_lock()
    first.start_listening(lambda: raise_calls.append(True))
    with subprocess.Popen([sys.executable, "-m", "leanchat"]) as second:
        try:
            await wait_until(lambda: raise_calls and second.poll() == 0)
        finally:
            second.kill()
    first.stop_listening()
    first.release_lock()


def test_first_paint_imports_no_slow_module():
    code = """
import sys
import leanchat.ui.app, leanchat.ui.main_window.frame, leanchat.ui.startup.single_instance
print(*sys.modules)
"""
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "pydantic", "sqlite3", "httpx", "PySide6.QtNetwork"} & set(module_names)


async def test_size_chat_and_theme_are_restored(fake, home, wait_until):
    fake.write_settings(home, extra_toml='[window]\ntheme = "dark"')
    with open_store() as store:
        chat = store.chats.create_chat("Plans")
        store.chats.create_chat("Newer")
    async with launch_app() as frame:
        await (await wait_until(lambda: find_visible(frame, MainWindow))).open_chat(chat.id)
        frame.resize(700, 500)
        await asyncio.sleep(0)
    assert WindowState(AppDirectories.from_environment()).theme == "dark"
    async with launch_app() as frame:
        await wait_until(lambda: frame.windowTitle() == "Plans – Leanchat")
        assert frame.size().toTuple() == (700, 500)


@pytest.mark.parametrize(
    "content",
    ["", "[1]", "null", "\udcff", json.dumps({"geometry": "é!", "sidebar_width": "x", "save": 1})],
)
def test_invalid_state_file_falls_back_to_the_defaults(qtbot, home, content):
    (home / "window.json").write_bytes(os.fsencode(content))
    state = WindowState(AppDirectories.from_environment())
    qtbot.addWidget(frame := WindowFrame(state))
    state.save_state()
    assert state.sidebar_width == 264
    assert frame.height() == min(780, QApplication.primaryScreen().availableSize().height())


@pytest.mark.parametrize(("button_index", "expected_titles"), [(0, ["Precious"]), (1, [])])
async def test_damaged_store_is_preserved_and_its_backup_offered(
    home, wait_until, button_index, expected_titles
):
    with open_store() as store:
        chat = store.chats.create_chat("Precious")
        store.messages.append_message(chat.id, None, Message("user", (TextPart("Hello"),)), ())
        store.backups.create_backup()
    damaged = b"not a database at all" * 500
    (home / "chats.db").write_bytes(damaged)
    async with launch_app() as frame:
        error_page = await wait_until(lambda: find_visible(frame, StoreErrorPage))
        assert "damaged" in error_page.message_label.text()
        assert (home / "chats.db").read_bytes() == damaged
        error_page.buttons[button_index].click()
        chats = (await wait_until(lambda: find_visible(frame, MainWindow))).sidebar.chat_list
        await chats.load_chats()
        assert [chat.title for chat in chats.chats.values()] == expected_titles
    assert [path.read_bytes() for path in home.glob("set-aside-*/chats.db")] == [damaged]


async def test_damage_detected_after_opening_offers_recovery(home, wait_until):
    with open_store() as store:
        chat = store.chats.create_chat("Precious")
        store.messages.append_message(chat.id, None, Message("user", (TextPart("Hello"),)), ())
        store.backups.create_backup()
        with store.pool.begin_read() as db:
            [page] = db.execute(
                "SELECT rootpage FROM sqlite_master WHERE name = 'chats'"
            ).fetchone()
            [size] = db.execute("PRAGMA page_size").fetchone()
    with (home / "chats.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    async with launch_app() as frame:
        (await wait_until(lambda: find_visible(frame, Toast))).action_button.click()
        await wait_until(lambda: find_visible(frame, StoreErrorPage))
    async with launch_app() as frame:
        (await wait_until(lambda: find_visible(frame, StoreErrorPage))).buttons[-1].click()
        (await wait_until(lambda: find_visible(frame, Toast))).action_button.click()
        (await wait_until(lambda: find_visible(frame, StoreErrorPage))).buttons[0].click()
        chats = (await wait_until(lambda: find_visible(frame, MainWindow))).sidebar.chat_list
        await wait_until(lambda: "Precious" in get_item_titles(chats))


@pytest.mark.parametrize("in_settings", [False, True])
async def test_language_change_keeps_the_draft_and_the_page(fake, home, wait_until, in_settings):
    fake.write_settings(home)
    async with launch_app() as frame:
        first = await wait_until(lambda: find_visible(frame, MainWindow))
        await wait_until(lambda: first.is_startup_finished)
        first.composer.editor.insertPlainText("half a thought")
        if in_settings:
            first.open_settings("general")
        fake.write_settings(home, extra_toml='[window]\nlanguage = "ko"')
        QApplication.sendEvent(first, QEvent(QEvent.Type.WindowActivate))
        second = await wait_until(
            lambda: (window := find_visible(frame, MainWindow)) is not first and window
        )
        assert second.composer.isVisible() != in_settings
        assert second.composer.editor.accessibleName() == "메시지"
        assert second.composer.editor.text == "half a thought"


async def test_recovery_buttons_fit_the_minimum_window_at_200_percent(wait_until):
    get_theme().set_appearance("light", 200)
    directories = AppDirectories.from_environment()
    error = DamagedStoreError(directories.database_file, "")
    error.attach_backup(
        BackupFile(directories.backups, datetime(2020, 3, 4, 9, 30).astimezone().timestamp(), 0)
    )
    frame = WindowFrame(WindowState(directories))
    frame.set_content(error_page := StoreErrorPage(directories, error))
    frame.resize(640, 480)
    frame.show()
    assert "4 Mar 2020, 09:30" in get_visible_text(error_page)
    await wait_until(lambda: len({button.y() for button in error_page.buttons}) == 3)
    for button in error_page.buttons:
        assert button.sizeHint().width() <= button.width()
        assert button.mapTo(frame, button.rect().topRight()).x() < frame.width() == 640


async def test_language_changed_between_launches_is_applied(fake, home, wait_until):
    fake.write_settings(home, extra_toml='[window]\nlanguage = "ko"')
    with open_store() as store:
        chat = store.chats.create_chat("Plans")
        store.messages.append_message(chat.id, None, Message("user", (TextPart("Hello"),)))
        store.key_values.set("window/last-chat", chat.id)
    state = WindowState(AppDirectories.from_environment())
    state.language = "en"
    state.save_state()
    async with launch_app() as frame:
        await wait_until(lambda: "메시지" in get_placeholder_text(frame))
    assert WindowState(AppDirectories.from_environment()).language == "ko"


def get_placeholder_text(frame):
    window = find_visible(frame, MainWindow)
    return window.composer.editor.placeholderText() if window else ""
