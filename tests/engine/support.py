"""Helpers that several engine test modules share."""

import pytest

from leanchat.core.messages import Message
from leanchat.core.parts import TextPart
from tests.support.fake_provider import APIS, FakeCall
from tests.support.sample_notes import generate_text

NOTE_COUNT = 30

every_api = pytest.mark.parametrize("api", APIS)


def create_read_call(index):
    """Return a call that reads one of the files of the `notes_directory` fixture."""
    return FakeCall("read_file", {"path": f"note{index % NOTE_COUNT}.txt"})


def create_read_calls(count):
    return [create_read_call(index) for index in range(count)]


def format_model_settings(api, model_id="fake-model", **options):
    """Return the TOML table that overrides `options` of one model."""
    lines = [f"{key} = {value}\n" for key, value in options.items()]
    return f'[connections.{api}.models."{model_id}"]\n{"".join(lines)}'


def format_cache_prices(api, model_id="fake-model", **options):
    """Return `format_model_settings` with prices at which a cache read costs a tenth."""
    prices = {"input_price": 3, "output_price": 15, "cache_read_price": 0.3}
    if api == "anthropic":  # The other formats report no cache writes.
        prices["cache_write_price"] = 3.75
    return format_model_settings(api, model_id, **prices, **options)


def get_summary_requests(fake):
    return [received for received in fake.requests if received.purpose == "summary"]


async def load_texts(driver):
    return [message.text for message in await driver.load_history()]


async def store_messages(driver, message_count):
    """Store `message_count` messages of about 200 tokens each, without any request."""

    def write_messages(store):
        parent_id = None
        with store.pool.begin_write():
            for index in range(message_count):
                role = "assistant" if index % 2 else "user"
                message = Message(role, (TextPart(generate_text(170, index)),))
                parent_id = store.messages.append_message(driver.chat_id, parent_id, message).id

    await driver.engine._database.run_write(write_messages)
