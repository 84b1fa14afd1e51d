"""The window beside concurrent commands, and on a full disk."""

import asyncio
import contextlib

from leanchat.core.events import RunFinished
from tests.store.factories import get_branch_texts
from tests.support.cli_runner import run_cli_json
from tests.support.fake_provider import FakeReply
from tests.ui.conftest import engine, loop, wait_until, window

__all__ = ["engine", "loop", "wait_until", "window"]


async def test_the_window_and_several_commands_run_concurrently(window, engine, fake, wait_until):
    fake.queue_responses(FakeReply("From the window", failure="hang"))
    window.composer.editor.setPlainText("First")
    window.composer.send_message()
    await wait_until(fake.stream_blocked.is_set)
    chat_id = window.current.chat.id

    async def run_ask(*arguments, status=0):
        return (await asyncio.to_thread(run_cli_json, "ask", *arguments, status=status))[-1]

    same, other = await asyncio.gather(
        run_ask("--chat", chat_id, "Butt in", status=1), run_ask("Other")
    )
    assert "another window or command" in same["message"]
    assert other["text"] == "Done."
    fake.unblock_streams()
    await engine.runs.wait_for_run(chat_id)
    await run_ask("--chat", chat_id, "Second")
    window.composer.editor.setPlainText("Third")
    window.composer.send_message()
    await wait_until(lambda: fake.requests[-1].prompt.endswith("Third"))
    await engine.runs.wait_for_run(chat_id)
    texts = await engine._database.run_read(lambda store: get_branch_texts(store, chat_id))
    assert texts == ["First", "From the window", "Second", "Done.", "Third", "Done."]


async def test_a_message_that_cannot_be_saved_returns_to_the_composer(
    window, engine, wait_until, monkeypatch
):
    chat = await engine.chats.create_chat()
    await window.open_chat(chat.id)
    pool = await engine._database.run_read(lambda store: store.pool)
    acquire_connection = pool.acquire_connection

    @contextlib.contextmanager
    def acquire_full_database(**options):
        with acquire_connection(**options) as db:
            db.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size
            yield db

    monkeypatch.setattr(pool, "acquire_connection", acquire_full_database)
    finished_events = []
    engine.add_listener(
        lambda event: isinstance(event, RunFinished) and finished_events.append(event)
    )
    window.composer.editor.setPlainText(text := "precious " * 1000 + "end")
    window.composer.send_message()
    [finished] = await wait_until(lambda: finished_events)
    assert "is full" in finished.error.message
    await wait_until(lambda: window.composer.editor.toPlainText() == text)
