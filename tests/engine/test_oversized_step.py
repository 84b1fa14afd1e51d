"""A reply whose results exceed the window even when each is shortened."""

from tests.engine.support import create_read_calls, every_api, format_model_settings
from tests.support.fake_provider import FakeCall


@every_api
async def test_oversized_round_is_summarized_and_its_files_count_as_unread(
    api, fake, start_chat, notes_directory
):
    fake.window_tokens = 16_384
    (notes_directory / "short.txt").write_text("Keep this.")
    driver = await start_chat(api, settings=format_model_settings(api, context_window=16_384))
    write_call = FakeCall("write_file", {"path": "short.txt", "content": "Replaced."})
    fake.queue_responses(
        [FakeCall("read_file", {"path": "short.txt"}), *create_read_calls(399)], write_call
    )

    await driver.send_message("Read everything")
    await driver.send_message("Thanks")

    assert fake.rejections == []
    assert "Read everything" in fake.requests[-1].text
    assert (notes_directory / "short.txt").read_text() == "Keep this."
