"""The usage, data and checks pages."""

import json
import threading
import time
import zipfile

from leanchat.core.usage import Saving, Usage
from leanchat.transfer import importer
from tests.ui.controls import (
    choose_path,
    click_button,
    fill_input,
    find_control,
    get_table_cells,
    get_visible_text,
    open_settings_page,
    select_option,
    wait_for_text,
)
from tests.ui.interactions import add_chat, press_keys

DAY_S = 24 * 3600


async def record_usage(engine, model, cost_usd, days_ago=0, saving=None):
    usage, timestamp = Usage(1000, 250, 0, 100), time.time() - days_ago * DAY_S
    await engine._database.run_write(
        lambda store: store.usage.record_usage(
            "c", "work", model, usage, cost_usd, timestamp, saving
        )
    )


async def test_usage_is_shown_by_day_and_model(window, engine, wait_until):
    for row in [("big", 2.0), ("big", 1.0, 3), ("small", 0.25), ("new", None), ("big", 9.0, 20)]:
        await record_usage(engine, *row)
    page = open_settings_page(window, "usage")
    await wait_for_text(page, "at least $12.25")
    await select_option(page, "Period", "Last 7 days")
    await wait_for_text(page, "at least $3.25")
    assert get_table_cells(page, "Usage by model") == [
        ["work/big", "2", "2k", "25%", "200", "$3.00", "–"],
        ["work/small", "1", "1k", "25%", "100", "$0.25", "–"],
        ["work/new", "1", "1k", "25%", "100", "unknown", "–"],
    ]
    assert len(page.chart.bars) == 7
    assert [bar.total for bar in page.chart.bars if bar.total] == [1.0, 2.25]
    await select_option(page, "Measure", "Tokens")
    await wait_for_text(page, "4.4k tokens")
    page.chart.setFocus()
    assert page.chart.accessibleDescription().endswith("3.3k tokens")
    press_keys("Left")
    assert page.chart.accessibleDescription().endswith(": 0 tokens")
    assert not page.grab().isNull()


async def test_usage_shows_the_net_saving_of_the_period(window, engine):
    await record_usage(engine, "big", 2.0, saving=Saving(900_000, 1.5))
    await record_usage(engine, "big", 2.0, days_ago=40, saving=Saving(900_000, 1.5))
    await record_usage(engine, "small", 1.0, saving=Saving(-100_000, -0.25))
    await record_usage(engine, "new", None, saving=Saving(20_000, None))
    page = open_settings_page(window, "usage")
    await wait_for_text(page, "Saved by context management: $1.25 and 820k tokens")
    assert [row[-1] for row in get_table_cells(page, "Usage by model")] == ["$1.50", "−$0.25", "–"]


async def test_an_unknown_price_is_never_shown_as_zero(window, engine):
    await record_usage(engine, "new", None)
    page = open_settings_page(window, "usage")
    await wait_for_text(page, "1.1k tokens")
    await select_option(page, "Measure", "Cost")
    await wait_for_text(page, "unknown")
    page.chart.setFocus()
    assert "$0" not in get_visible_text(page) + page.chart.accessibleDescription()


async def test_the_spending_cap_is_saved(window, engine, wait_until):
    await fill_input(open_settings_page(window, "usage"), "Spending cap", "0.5")
    await wait_until(lambda: engine.settings.value.spending_cap == 0.5)


def write_claude_export(path, chat_count):
    def create_chat(number):
        message = {"uuid": f"m{number}", "sender": "human", "text": f"Question {number}"}
        return {"uuid": f"c{number}", "name": f"Old {number}", "chat_messages": [message]}

    path.write_text(
        json.dumps([*map(create_chat, range(chat_count)), {"uuid": "x", "chat_messages": []}])
    )
    return path


async def import_file(window, path):
    page = open_settings_page(window, "data")
    await click_button(page, "Zip or file…")
    await choose_path(window, path)
    return page


async def test_import_reports_counts_and_skips_duplicates(window, tmp_path):
    export = write_claude_export(tmp_path / "conversations.json", 3)
    page = await import_file(window, export)
    await wait_for_text(page, "Imported 3 chats, with 3 messages.\nSkipped 1")
    await import_file(window, export)
    await wait_for_text(page, "Skipped 3: already here.")


async def test_import_shows_progress_and_can_be_canceled(window, tmp_path, monkeypatch, wait_until):
    import_path, resume_event = importer.import_path, threading.Event()

    def import_after_resume(store, path, progress, cancel_event):
        progress(0.4, 12)
        resume_event.wait()
        return import_path(store, path, progress, cancel_event)

    monkeypatch.setattr(importer, "import_path", import_after_resume)
    try:
        page = await import_file(window, write_claude_export(tmp_path / "conversations.json", 3))
        await wait_for_text(page, "Chats so far: 12")
        assert page.import_row.progress.bar.value() == 400
        await click_button(page, "Cancel")
    finally:
        resume_event.set()
    await wait_for_text(page, "Cancelled.")
    assert find_control(page, "Zip or file…") and not page.import_row.progress.isVisible()


async def test_invalid_import_file_error_names_the_file(window, tmp_path):
    (file := tmp_path / "photo.zip").write_bytes(b"\x89PNG not an export")
    page = await import_file(window, file)
    await wait_for_text(page.import_row.result_label.parentWidget(), "photo.zip is")
    assert find_control(page, "Zip or file…")


async def test_all_chats_are_exported_in_the_chosen_format(window, engine, tmp_path):
    await add_chat(engine, "Tea", "Green, please")
    await add_chat(engine, "Trains")
    page = open_settings_page(window, "data")
    await select_option(page, "Format of the export", "Markdown")
    await click_button(page, "Export…")
    await choose_path(window, tmp_path / "all.zip")
    await wait_for_text(window, "Exported to all.zip.")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        texts = [archive.read(name) for name in archive.namelist() if name.endswith(".md")]
    assert sorted(b"Green, please" in text for text in texts) == [False, True]


async def test_backup_is_created_and_listed(window, engine):
    await add_chat(engine, "Tea")
    page = open_settings_page(window, "data")
    await click_button(page, "Back up now")
    await wait_for_text(page.backup_list, "chats-")
    [backup] = engine.directories.backups.glob("*.db")
    assert backup.name in get_visible_text(page.backup_list)


async def test_restoring_backup_recovers_deleted_chat(window, engine):
    await add_chat(engine, "Tea")
    await engine._database.run_write(lambda store: store.backups.create_backup())
    [chat] = await engine._database.run_read(lambda store: store.chats.list_chats())
    await engine._database.run_write(
        lambda store: (store.chats.delete_chat(chat.id), store.chats.erase_deleted_chats(1e12))
    )
    page = open_settings_page(window, "data")
    for expected_text in ("Restored 1 chat", "All of its chats are here already."):
        await click_button(page, "Restore…")
        await click_button(window, "Restore")
        await wait_for_text(page.backup_list, expected_text)
    assert (
        await engine._database.run_read(lambda store: store.chats.get_chat(chat.id).title) == "Tea"
    )


async def test_checks_page_lists_the_failed_check(window, engine, tmp_path):
    await engine.settings.update_values({("tools", "folders"): [tmp_path / "gone"]})
    page = open_settings_page(window, "doctor")
    await click_button(page, "Run checks")
    await wait_for_text(page, "gone: failed")
    assert get_visible_text(page).count(": failed") == 1
    assert "Connection anthropic" in get_visible_text(page)


async def test_usage_table_shortens_gguf_path_to_model_name(window, engine, wait_until):
    await record_usage(engine, "/home/kim/models/tiny.gguf", 1.0)
    page = open_settings_page(window, "usage")
    [row] = await wait_until(lambda: get_table_cells(page, "Usage by model"))
    assert row[0] == "work/tiny"
