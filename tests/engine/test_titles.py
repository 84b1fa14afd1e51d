"""Provisional and generated chat titles."""

import asyncio

from tests.support.fake_provider import FakeReply
from tests.support.polling import wait_until


async def load_title(driver):
    return (await driver.engine.chats.get_chat(driver.chat_id)).title


async def test_provisional_title_is_the_first_line(fake, start_chat):
    driver = await start_chat()
    await driver.send_message("\n  Plan   the trip\nto Seoul")
    assert (await load_title(driver), fake.title_requests) == ("Plan the trip", [])


async def test_title_is_requested_once_from_the_chat_model(fake, start_chat):
    driver = await start_chat("gemini", titles=True)
    fake.title = '"Trip to Seoul"'
    await driver.send_message("Plan the trip")
    event_count = len(driver.events)
    await wait_until(lambda: len(driver.events) > event_count)
    await driver.send_message("And back")

    assert await load_title(driver) == "Trip to Seoul"
    assert [(received.api, received.tools) for received in fake.title_requests] == [("gemini", {})]


async def test_title_set_by_the_user_is_not_overwritten(fake, start_chat):
    driver = await start_chat(titles=True)
    fake.title = FakeReply("Trip to Seoul", failure="hang")
    await driver.send_message("Plan the trip")
    await wait_until(fake.stream_blocked.is_set)
    [title_task] = [
        task for task in asyncio.all_tasks() if task.get_coro().__name__ == "_generate_title"
    ]

    await driver.engine.chats.update_chat(driver.chat_id, title="Mine")
    fake.unblock_streams()
    await title_task

    assert await load_title(driver) == "Mine"


async def test_long_provisional_title_is_cut_at_a_word_boundary(start_chat):
    driver = await start_chat()
    await driver.send_message("itinerary " * 50)
    assert await load_title(driver) == " ".join(["itinerary"] * 6) + "…"
