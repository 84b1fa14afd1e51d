"""Built-in models in the engine: files, diagnostics and reasoning."""

import contextlib

from tests.providers.local.test_model_manager import write_gguf_header
from tests.support.polling import wait_until
from tests.support.settings_file import write_settings

CONNECTIONS = {"own": {"builtin": True}}


async def test_doctor_counts_only_model_files_that_exist(home, open_chat):
    (home / "models").mkdir(parents=True)
    write_gguf_header(home / "models" / "present.gguf")
    overrides = "".join(
        f'[connections.own.models."{model_id}"]\ncontext_window = 4096\n'
        for model_id in ("present.gguf", "missing.gguf", "gemma-4-e2b")
    )
    write_settings(home, "gemma-4-e2b", CONNECTIONS, overrides)

    checks = {check.name: check for check in await (await open_chat()).engine.run_doctor()}

    assert checks["Connection own"].text == "Built in. Models here: 1."
    assert not checks["Default model"].has_passed
    assert "not downloaded yet" in checks["Default model"].text


async def test_reasoning_can_be_disabled_and_is_disabled_for_titles(
    fake, home, tmp_path, open_chat, monkeypatch
):
    @contextlib.asynccontextmanager
    async def serve_fake(model_id, window_tokens):
        yield fake.get_base_url("compatible"), fake.key

    model_path = write_gguf_header(
        tmp_path / "own.gguf", "{% if enable_thinking %}<think>{% endif %}"
    )
    write_settings(home, model_path, CONNECTIONS)
    driver = await open_chat(titles=True)
    monkeypatch.setattr(driver.engine.local_models, "serve_model", serve_fake)
    for model in driver.engine.local_models.get_catalog():
        assert (await driver.engine.models.describe_model(f"own/{model.id}")).efforts == (
            "none",
            "high",
        )

    await driver.send_message("Hi")
    await wait_until(lambda: fake.title_requests)
    await driver.engine.chats.update_options(driver.chat_id, effort="none")
    await driver.send_message("Hi again")

    assert [received.body.get("reasoning_effort") for received in fake.requests] == [None, "none"]
    assert fake.title_requests[0].body["reasoning_effort"] == "none"
