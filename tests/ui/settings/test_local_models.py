import pytest

from leanchat.ui.widgets.toast import Toast
from tests.support.web_server import start_web_server
from tests.ui.controls import (
    choose_path,
    click_button,
    find_control,
    get_table_cells,
    open_settings_page,
    wait_for_dialog,
    wait_for_text,
)
from tests.ui.interactions import find_visible
from tests.ui.settings.model_hub import MODEL_DATA, start_model_hub

pytest.importorskip("xllamacpp", reason="xllamacpp has no wheel for this computer")


async def test_download_can_be_canceled_resumed_used_and_deleted(
    window, engine, monkeypatch, wait_until
):
    file = engine.directories.models / "tiny.gguf"
    with start_model_hub(monkeypatch) as resume_event:
        page = open_settings_page(window, "local")
        await click_button(page, "Download")
        await wait_for_text(page, "2 MB of 3 MB")
        await click_button(page, "Cancel")
        await wait_until(lambda: find_control(page, "Resume"))
        assert not file.exists()
        resume_event.set()
        await click_button(page, "Resume")
        await wait_until(lambda: "built-in" in engine.settings.value.connections)
    assert file.read_bytes() == MODEL_DATA
    assert engine.settings.value.model == "anthropic/fake-model"
    await click_button(page, "Use")
    await wait_until(lambda: find_control(page, "In use"))
    assert engine.settings.value.model == "built-in/tiny"
    await click_button(page, "Delete Tiny")
    await click_button(await wait_for_dialog(window), "Delete")
    await wait_until(
        lambda: (
            find_control(page, "Download") and "built-in" not in engine.settings.value.connections
        )
    )
    assert not file.exists() and engine.settings.value.model is None


async def test_failed_download_shows_http_status(window, monkeypatch, wait_until):
    with (
        start_model_hub(monkeypatch),
        start_web_server(lambda http: http.send_body(status=403)) as forbidden_url,
    ):
        monkeypatch.setenv("HF_ENDPOINT", forbidden_url)
        page = open_settings_page(window, "local")
        await click_button(page, "Download")
        await wait_for_text(page, "answered 403")
    await wait_until(lambda: find_control(page, "Download"))


async def test_added_gguf_file_is_listed_and_not_deleted_on_removal(
    window, engine, model_file, wait_until
):
    page = open_settings_page(window, "local")
    await click_button(page, "Add file")
    await choose_path(window, model_file)
    await wait_for_text(page, str(model_file))
    assert f"built-in/{model_file}" in [model.ref for model in await engine.models.list_models()]
    connections_page = open_settings_page(window, "connections")
    name = f"built-in/{model_file.stem}"
    await wait_until(
        lambda: name in [row[0] for row in get_table_cells(connections_page, "Models")]
    )
    await engine.settings.update_values({("model",): f"built-in/{model_file}"})
    await wait_for_text(connections_page, name)
    await click_button(open_settings_page(window, "local"), "Remove from the list")
    await wait_for_text(page, "No file yet.")
    assert model_file.exists()


async def test_invalid_gguf_file_is_rejected(window, engine, tmp_path, wait_until):
    (file := tmp_path / "notes.gguf").write_text("Dear diary")
    await click_button(open_settings_page(window, "local"), "Add file")
    await choose_path(window, file)
    assert "notes.gguf" in (await wait_until(lambda: find_visible(window, Toast))).text
    assert "built-in" not in engine.settings.value.connections
