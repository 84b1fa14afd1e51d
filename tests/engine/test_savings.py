"""The recorded saving, against the fake provider's billing of the same chat without management."""

import time

import pytest

from tests.engine.support import (
    create_read_calls,
    every_api,
    format_cache_prices,
    format_model_settings,
    get_summary_requests,
)
from tests.support.chat_driver import ChatDriver
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.fake_provider.provider import FakeProvider

SMALL_TRIGGER = "trigger = 6000\nkeep = 1"


async def get_totals(driver):
    return await driver.engine.usage.get_chat_totals(driver.chat_id)


async def list_savings(driver):
    records = await driver.engine._database.run_read(
        lambda store: store.usage.list_records(driver.chat_id)
    )
    return [record.saving for record in records]


async def read_notes(driver, fake, count=24):
    fake.queue_responses(*create_read_calls(count))
    await driver.send_message("Read")


async def create_unmanaged_chat(engine):
    driver = ChatDriver(engine, (await engine.chats.create_chat()).id)
    await engine.chats.update_options(driver.chat_id, context={"enabled": False})
    return driver


async def assert_saving_matches_billing(managed, unmanaged):
    totals, baseline = await get_totals(managed), await get_totals(unmanaged)
    assert (baseline.saved_tokens, baseline.saved_usd) == (0, 0)
    assert totals.saved_tokens == pytest.approx(baseline.usage.input - totals.usage.input, rel=0.1)
    assert totals.cost_usd + totals.saved_usd == pytest.approx(baseline.cost_usd, rel=0.05)


@every_api
async def test_saving_matches_the_billing_without_management(api, fake, start_chat):
    fake.token_scale = 1.5
    managed = await start_chat(
        api, settings=format_cache_prices(api), context_settings=SMALL_TRIGGER
    )
    unmanaged = await create_unmanaged_chat(managed.engine)

    for driver in (managed, unmanaged):
        await read_notes(driver, fake)

    await assert_saving_matches_billing(managed, unmanaged)


async def test_saving_matches_the_billing_when_every_request_misses_the_cache(
    fake, start_chat, monkeypatch
):
    count_prompt_tokens = FakeProvider._count_prompt_tokens

    def count_without_cache(self, received):
        count_prompt_tokens(self, received)
        received.cached_tokens = 0

    monkeypatch.setattr(FakeProvider, "_count_prompt_tokens", count_without_cache)
    managed = await start_chat(
        "compatible", settings=format_cache_prices("compatible"), context_settings=SMALL_TRIGGER
    )
    unmanaged = await create_unmanaged_chat(managed.engine)

    for driver in (managed, unmanaged):
        await read_notes(driver, fake)

    await assert_saving_matches_billing(managed, unmanaged)


async def test_saving_matches_the_billing_across_a_model_switch_and_a_retry(fake, start_chat):
    settings = format_cache_prices("compatible") + format_cache_prices("compatible", "fake-other")
    managed = await start_chat("compatible", settings=settings, context_settings=SMALL_TRIGGER)
    unmanaged = await create_unmanaged_chat(managed.engine)

    for driver in (managed, unmanaged):
        await read_notes(driver, fake)
        await driver.engine.chats.update_options(driver.chat_id, model="compatible/fake-other")
        await driver.send_message("Thanks")
        driver.runs.retry_message(driver.chat_id, (await driver.load_history())[-1].id)
        await driver.wait_for_run()

    await assert_saving_matches_billing(managed, unmanaged)


async def test_extract_and_retrieval_after_the_cache_has_expired(fake, start_chat, monkeypatch):
    settings, get_time = format_cache_prices("anthropic"), time.time
    managed = await start_chat(settings=settings, context_settings='saving = "thrifty"')
    unmanaged = await create_unmanaged_chat(managed.engine)

    for pause_count, driver in enumerate((managed, unmanaged), 1):
        await read_notes(driver, fake)
        fake._cache.clear()
        monkeypatch.setattr(time, "time", lambda hours=pause_count: get_time() + 3600 * hours)
        await driver.send_message("What is the locker code of room 2?")

    assert {"extract", "retrieved"} <= {edit.kind for edit in await managed.load_edits()}
    await assert_saving_matches_billing(managed, unmanaged)


async def test_summary_and_recall_requests_are_deducted(fake, start_chat):
    managed = await start_chat("compatible", settings=format_cache_prices("compatible"))
    unmanaged = await create_unmanaged_chat(managed.engine)

    await read_notes(managed, fake, 8)
    await managed.send_message("Thanks")
    managed.runs.summarize_history(managed.chat_id)
    await managed.wait_for_run()
    fake.queue_responses(FakeCall("recall", {"ref": "m3"}))
    await managed.send_message("Thanks")
    await read_notes(unmanaged, fake, 8)
    for _ in range(2):
        await unmanaged.send_message("Thanks")

    assert len(get_summary_requests(fake)) == 1
    totals, baseline = await get_totals(managed), await get_totals(unmanaged)
    assert totals.saved_tokens < 0
    assert totals.saved_usd == pytest.approx(baseline.cost_usd - totals.cost_usd, rel=0.1)


async def test_first_request_after_clearing_loses_money_to_the_cache(fake, start_chat):
    driver = await start_chat(
        "compatible", settings=format_cache_prices("compatible"), context_settings=SMALL_TRIGGER
    )

    await read_notes(driver, fake, 10)

    first_saving = next(saving for saving in await list_savings(driver) if saving.tokens > 0)
    assert first_saving.usd < 0


async def test_chat_without_tools_or_clearing_saves_exactly_nothing(fake, start_chat):
    driver = await start_chat(settings=format_cache_prices("anthropic", tools="false"))

    for _ in range(3):
        await driver.send_message("Hello")

    totals = await get_totals(driver)
    assert (totals.saved_tokens, totals.saved_usd, totals.unmeasured_count) == (0, 0, 0)


async def test_baseline_is_capped_at_the_window(fake, start_chat):
    settings = format_model_settings("compatible", context_window=8000)
    driver = await start_chat("compatible", settings=settings)

    await read_notes(driver, fake)

    assert (await list_savings(driver))[-1].tokens == 8000 - fake.requests[-1].tokens


async def test_unpriced_model_saves_only_tokens(fake, start_chat):
    driver = await start_chat(context_settings=SMALL_TRIGGER)

    await read_notes(driver, fake)

    last_saving = (await list_savings(driver))[-1]
    assert last_saving.tokens > 10_000
    assert last_saving.usd is None


async def test_failed_stream_keeps_the_saving_of_server_clearing(fake, start_chat):
    driver = await start_chat(
        settings=format_cache_prices("anthropic"), context_settings=SMALL_TRIGGER
    )
    await read_notes(driver, fake)
    fake.queue_responses(FakeReply("One two three", failure="cut"))

    await driver.try_send_message("Thanks")

    *_, before, last = await list_savings(driver)
    assert last.tokens == pytest.approx(before.tokens, rel=0.01)
