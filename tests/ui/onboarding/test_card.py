import json

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from leanchat.providers.endpoints import load_presets
from leanchat.ui.main_window.window import MainWindow
from tests.support.web_server import start_web_server
from tests.ui.controls import (
    click_button,
    confirm_discard,
    fill_input,
    find_control,
    get_visible_text,
    wait_for_text,
)
from tests.ui.interactions import press_keys, type_text, wait_for_reply
from tests.ui.settings.model_hub import start_model_hub


@pytest.fixture
def open_window(engine, fake, monkeypatch, wait_until):
    """Return a function that opens a window whose Anthropic preset points at the fake provider."""
    # Use "localhost", or every server on 127.0.0.1 would match the Anthropic preset.
    base_url = fake.get_base_url("anthropic").replace("127.0.0.1", "localhost")
    fake_preset = replace(load_presets()["anthropic"], base_url=base_url)
    monkeypatch.setitem(load_presets(), "anthropic", fake_preset)
    windows = []

    async def open_window():
        windows.append(window := MainWindow(engine))
        await window.current.open_last_chat()
        window.show()
        window.activateWindow()
        await wait_until(lambda: window.isActiveWindow() and window.chat_area.onboarding)
        return window

    yield open_window
    for window in windows:
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


async def send_first_message(window, fake, wait_until):
    await wait_until(lambda: not window.chat_area.onboarding)
    type_text("Hello")
    press_keys("Return")
    request = await wait_for_reply(window, fake, wait_until)
    assert not request.rejection
    return request


async def test_two_clicks_and_a_pasted_key_reach_the_first_reply(open_window, fake, wait_until):
    fake.models = ["claude-haiku-5", "claude-sonnet-4", "claude-sonnet-5"]
    window = await open_window()
    await click_button(window, "Anthropic")
    QApplication.clipboard().setText(f"{fake.key}\n")
    press_keys("Ctrl+V")
    await wait_for_text(window, "Connected")
    await click_button(window, "Start chatting")
    assert (await send_first_message(window, fake, wait_until)).model == "claude-sonnet-5"


async def test_workspace_id_field_appears_when_the_key_requires_it(open_window, fake, wait_until):
    fake.workspace_id = "wrkspc_01Example"
    window = await open_window()
    await click_button(window, "Anthropic")
    assert "Workspace ID" not in get_visible_text(window)
    await fill_input(window, "API key", fake.key, enter=False)
    await wait_for_text(window, "is not tied to one workspace")
    await fill_input(window, "Workspace ID", fake.workspace_id, enter=False)
    await wait_for_text(window, "Connected")
    await click_button(window, "Start chatting")
    request = await send_first_message(window, fake, wait_until)
    assert request.headers["anthropic-workspace-id"] == fake.workspace_id


async def test_key_from_the_environment_needs_no_input(
    open_window, engine, fake, monkeypatch, wait_until
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", fake.key)
    window = await open_window()
    await click_button(window, "Anthropic, with ANTHROPIC_API_KEY")
    press_keys("Return")
    await send_first_message(window, fake, wait_until)
    assert engine.settings.value.connections["anthropic"].key_env == "ANTHROPIC_API_KEY"


async def test_a_running_server_is_offered(open_window, engine, fake, monkeypatch, wait_until):
    fake.key = None
    monkeypatch.setenv("LEANCHAT_DISCOVERY_PORTS", fake.url.rpartition(":")[2])
    window = await open_window()
    server_titles = await wait_until(
        lambda: [
            name for name in window.chat_area.onboarding.provider_step.buttons if "running" in name
        ]
    )
    await click_button(window, server_titles[0])
    await click_button(window, "Start chatting")
    assert (await send_first_message(window, fake, wait_until)).model == "fake-model"


async def test_invalid_key_saves_nothing_and_can_be_corrected(
    open_window, engine, fake, wait_until
):
    window = await open_window()
    await click_button(window, "Anthropic")
    await fill_input(window, "API key", "sk-wrong-123456")
    await wait_until(lambda: window.chat_area.onboarding.step.form.has_failed)
    assert "sk-wrong" not in get_visible_text(window)
    assert engine.settings.value.connections == {}
    await fill_input(window, "API key", fake.key)
    await send_first_message(window, fake, wait_until)


async def test_a_key_does_not_carry_over_to_another_provider(open_window):
    window = await open_window()
    await click_button(window, "A server's address")
    await fill_input(window, "API key", "mine-123456", enter=False)
    press_keys("Esc")
    await confirm_discard(window)
    await click_button(window, "Anthropic")
    assert find_control(window, "API key").text() == ""


async def test_server_without_a_model_list_accepts_a_typed_model(open_window, engine, wait_until):
    empty_model_list = json.dumps({"data": []})
    with start_web_server(lambda http: http.send_body(empty_model_list)) as origin:
        window = await open_window()
        await click_button(window, "A server's address")
        await fill_input(window, "Address", origin)
        await click_button(window, "Start chatting")
        await wait_for_text(window, "Type the name of the model")
        type_text("org/own-7b")
        await click_button(window, "Start chatting")
        await wait_until(lambda: engine.settings.value.model == "compatible/org/own-7b")


async def test_two_clicks_download_the_built_in_model(open_window, engine, monkeypatch, wait_until):
    pytest.importorskip("xllamacpp", reason="xllamacpp has no wheel for this computer")
    with start_model_hub(monkeypatch) as is_download_released:
        window = await open_window()
        await click_button(window, "A built-in model")
        await wait_for_text(window, "3 MB")
        await click_button(window, "Download")
        await wait_for_text(window, "2 MB of 3 MB")
        is_download_released.set()
        await wait_until(lambda: not window.chat_area.onboarding)
    assert engine.settings.value.model == "built-in/tiny"
    assert window.composer.editor.hasFocus()


async def test_clicking_test_keeps_the_focus_in_the_key_field(open_window, fake, loop, wait_until):
    card = (await open_window()).chat_area.onboarding
    await click_button(card, "A server's address")
    await fill_input(card, "Address", fake.get_base_url("compatible"), enter=False)
    key_field = await fill_input(card, "API key", "wrong", enter=False)
    await wait_until(lambda: card.step.form.has_failed or card.step.form.probe_result)
    button, top_window = find_control(card, "Test"), card.window()
    top_window.grab()  # Forces a layout pass.
    click_position = button.mapTo(top_window, button.rect().center())
    clicks = []
    button.clicked.connect(lambda: clicks.append(1))
    # A click on the window handle processes other events, which is not allowed inside a task.
    loop.call_soon(
        lambda: QTest.mouseClick(
            top_window.windowHandle(), Qt.MouseButton.LeftButton, pos=click_position
        )
    )
    await wait_until(lambda: clicks)
    assert key_field.hasFocus()
