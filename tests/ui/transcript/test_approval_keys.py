"""Typing while an approval card has the focus never approves the call."""

import pytest
from PySide6.QtWidgets import QApplication

from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from tests.support.fake_provider import FakeCall
from tests.ui.interactions import get_focused_widget, press_keys, type_text

WRITE_CALL = FakeCall("write_file", {"path": "a.txt", "content": "one\n"})


@pytest.mark.parametrize("tab_count", range(4))
@pytest.mark.parametrize("text", ["no thanks", " no thanks"])
async def test_typing_on_any_button_goes_to_the_reason_field(transcript, tab_count, text):
    transcript.start_run("Write", WRITE_CALL, "Very well.")
    await transcript.wait_for_widget(InputRequestWidget)
    transcript.view.focus_input_request()
    for _ in range(tab_count):
        press_keys("Tab")
    type_text(text)
    press_keys("Return")
    await transcript.wait_for_run()
    assert transcript.fake.requests[-1].results == ["Error: The user denied this call. no thanks"]
    assert not (transcript.directory / "a.txt").exists()


async def test_paste_on_a_button_goes_to_the_reason_field(transcript):
    transcript.start_run("Write", WRITE_CALL, "Very well.")
    await transcript.wait_for_widget(InputRequestWidget)
    transcript.view.focus_input_request()
    QApplication.clipboard().setText("Use b.txt")
    press_keys("Ctrl+V")
    press_keys("Return")
    await transcript.wait_for_run()
    assert transcript.fake.requests[-1].results == ["Error: The user denied this call. Use b.txt"]


async def test_enter_without_typing_approves(transcript):
    transcript.start_run("Write", WRITE_CALL, "Written.")
    await transcript.wait_for_widget(InputRequestWidget)
    transcript.view.focus_input_request()
    press_keys("Return")
    await transcript.wait_for_run()
    assert (transcript.directory / "a.txt").exists()


async def test_typing_on_a_confirmation_does_not_confirm_it(transcript):
    await transcript.engine.settings.update_values(
        {("connections", "compatible", "models", "fake-model", "context_window"): 4096}
    )
    transcript.start_run("word " * 20_000, "Unexpected.")
    card = await transcript.wait_for_widget(InputRequestWidget)
    transcript.view.focus_input_request()
    type_text("no thanks")
    assert get_focused_widget() is card.deny_button
    press_keys("Return")
    await transcript.wait_for_run()
    assert transcript.fake.requests == []
