"""Layout at the minimum window size and the maximum zoom."""

import asyncio

import pytest
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox

from leanchat.core.parts import ImagePart
from leanchat.ui.context.request_dialog import show_request_dialog
from leanchat.ui.onboarding.provider_step import ProviderStep
from leanchat.ui.transcript.widgets.viewer_dialogs import show_image_dialog, show_text_dialog
from tests.ui.controls import find_control, open_settings_page, wait_for_dialog


@pytest.fixture
def small_window(loop, window, engine):
    loop.run_until_complete(engine.settings.update_values({("window", "zoom"): 2.0}))
    window.resize(640, 480)
    return window


def open_text_dialog(window, engine):
    return show_text_dialog(
        window, "Read a", {"Stored": "one\n" * 99, "Sent": "two"}, "It was cleared."
    )


def open_request_dialog(window, engine):
    return show_request_dialog(engine, None, window)


def open_image_dialog(window, engine):
    image, buffer = QImage(900, 900, QImage.Format.Format_RGB32), QBuffer()
    image.fill(0)
    image.save(buffer, "png")
    return show_image_dialog(
        window, "a.png", ImagePart("image/png", bytes(buffer.data()), "a.png", 900, 900)
    )


@pytest.mark.parametrize("open_dialog", [open_text_dialog, open_request_dialog, open_image_dialog])
async def test_a_dialog_is_no_larger_than_the_window(small_window, engine, open_dialog):
    dialog_task = asyncio.create_task(open_dialog(small_window, engine))
    dialog = await wait_for_dialog(small_window)
    size = dialog.size()
    dialog.reject()
    await dialog_task
    assert size.width() <= 640
    assert size.height() <= 480


async def test_usage_period_selector_is_not_clipped(small_window, wait_until):
    period_choice = open_settings_page(small_window, "usage").period_choice
    await wait_until(
        lambda: period_choice.isVisible() and small_window.settings_pane.width() == 640
    )
    assert period_choice.width() >= QComboBox.sizeHint(period_choice).width()


async def test_detected_key_text_fits_its_button(small_window, engine, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    step = ProviderStep(engine)
    step.setFixedWidth(460)
    step.show()
    button = find_control(step, "Anthropic, with ANTHROPIC_API_KEY")
    assert button.text().strip().startswith("Anthropic")
    assert button.sizeHint().width() <= button.width()
