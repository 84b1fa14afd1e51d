"""Connections: key storage, cached model lists and learned capabilities."""

import json
import time

import pytest

from leanchat.core.errors import LeanchatError
from leanchat.providers.model_catalog import LEARNED_LIFETIME_S
from leanchat.providers.options import ConnectionOptions
from tests.engine.support import (
    load_texts,
)
from tests.providers.local.test_model_manager import write_gguf_header
from tests.support.cli_runner import run_cli
from tests.support.fake_provider import FakeProvider
from tests.support.settings_file import write_settings

MODEL_REF = "work/fake-model"


async def save_connection(driver, fake, key):
    options = ConnectionOptions(api="anthropic", base_url=fake.get_base_url("anthropic"))
    probe = await driver.engine.models.probe_connection("work", options, key)
    is_key_stored = await driver.engine.models.save_connection("work", options, key, probe)
    await driver.engine.settings.update_values({("model",): MODEL_REF})
    return is_key_stored


def find_files_containing(home, text):
    return [
        path for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]


async def test_saved_key_is_only_in_the_keychain_and_works_in_the_cli(
    fake, secret_service, home, open_chat
):
    driver = await open_chat()
    assert await save_connection(driver, fake, f" {fake.key}\u200b\n")

    assert run_cli("ask", "Hello").stdout == "Done.\n"
    assert not find_files_containing(home, fake.key)

    await driver.engine.models.remove_connection("work")
    assert secret_service.list_secrets() == []
    assert (driver.engine.settings.value.model, await driver.engine.models.list_models()) == (
        None,
        [],
    )


async def test_without_a_keychain_the_key_lasts_until_exit(fake, home, open_chat):
    driver = await open_chat()
    assert not await save_connection(driver, fake, fake.key)

    await driver.send_message("Hello")

    assert not find_files_containing(home, fake.key)
    assert "key" in (await (await open_chat()).try_send_message("After a restart")).error.message


async def test_locked_keychain_is_reported_and_the_message_is_kept(fake, secret_service, open_chat):
    await save_connection(await open_chat(), fake, fake.key)
    secret_service.lock_collection()
    driver = await open_chat()

    assert "locked" in (await driver.try_send_message("Hello")).error.message
    assert await load_texts(driver) == ["Hello"]


async def test_key_is_not_sent_to_a_changed_base_url(fake, open_chat):
    driver = await open_chat()
    await save_connection(driver, fake, fake.key)
    with FakeProvider(key=None) as other_server:
        base_url = other_server.get_base_url("anthropic")
        await driver.engine.settings.update_values({("connections", "work", "base_url"): base_url})
        await driver.send_message("Hello")
    assert fake.key not in str(other_server.requests[0].headers)


async def test_cached_model_list_applies_only_to_its_server(fake, open_chat):
    fake.window_tokens = 64_000
    await save_connection(await open_chat(), fake, fake.key)
    engine = (await open_chat()).engine

    windows = [(model.ref, model.window_tokens) for model in await engine.models.list_models()]
    assert windows == [(MODEL_REF, 64_000), ("work/fake-other", 64_000)]

    await engine.settings.update_values(
        {("connections", "work", "base_url"): "https://example.invalid"}
    )
    assert [model.window_source for model in await engine.models.list_models()] == ["assumed"]


async def test_learned_window_expires_with_time_or_a_new_server_value(
    fake, start_chat, monkeypatch
):
    models, ref = (await start_chat()).engine.models, "anthropic/fake-model"

    async def get_window_tokens():
        return (await models.describe_model(ref, query_server=True)).window_tokens

    await models.learn_capabilities(
        await models.describe_model(ref, query_server=True), window_tokens=9000
    )
    assert await get_window_tokens() == 9000
    fake.window_tokens = 32_000
    assert await get_window_tokens() == 32_000

    await models.learn_capabilities(await models.describe_model(ref), window_tokens=9000)
    expiry_time = time.time() + LEARNED_LIFETIME_S
    monkeypatch.setattr(time, "time", lambda: expiry_time)
    assert (await get_window_tokens(), await models.get_learned(ref)) == (32_000, None)


async def test_unknown_connection_error_lists_the_configured_ones(start_chat):
    with pytest.raises(LeanchatError, match="“elsewhere”; there is anthropic"):
        await (await start_chat()).engine.models.describe_model("elsewhere/model")


async def test_custom_model_file_is_listed_with_its_window_and_counted(home, tmp_path, open_chat):
    existing_path, missing_path = tmp_path / "here.gguf", tmp_path / "gone.gguf"
    write_gguf_header(existing_path)
    favorites_setting = f"favourites = {json.dumps([f'own/{missing_path}', 'own/gemma-4-e2b'])}"
    write_settings(home, str(existing_path), {"own": {"builtin": True}}, favorites_setting)
    engine = (await open_chat()).engine

    sources = {model.id: model.window_source for model in await engine.models.list_models()}

    assert sources == {
        str(existing_path): "server",
        str(missing_path): "assumed",
        "gemma-4-e2b": "assumed",
    }
    assert "Built in. Models here: 1." in [check.text for check in await engine.run_doctor()]
