import asyncio

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from leanchat.ui.widgets.picker import Picker
from tests.ui.interactions import find_visible


@pytest.mark.parametrize(
    ("button", "loader"), [("model", "list_models"), ("tools", "list_toolsets")]
)
async def test_a_second_click_during_loading_opens_one_picker(
    window, engine, wait_until, monkeypatch, button, loader
):
    loader_owner = engine.models if button == "model" else engine
    load, is_released = getattr(loader_owner, loader), asyncio.Event()

    async def load_after_release(*arguments):
        await is_released.wait()
        return await load(*arguments)

    monkeypatch.setattr(loader_owner, loader, load_after_release)
    getattr(window.composer.option_buttons, f"{button}_button").click()
    [first_picker] = await wait_until(lambda: window.findChildren(Picker))
    getattr(window.composer.option_buttons, f"{button}_button").click()
    await wait_until(lambda: first_picker not in window.findChildren(Picker))
    is_released.set()
    picker = await wait_until(lambda: find_visible(window, Picker))
    assert window.findChildren(Picker) == [picker]


async def test_double_click_event_leaves_the_picker_open(window, wait_until):
    window.composer.option_buttons.model_button.click()
    picker = await wait_until(lambda: find_visible(window, Picker))
    QTest.mouseDClick(picker, Qt.MouseButton.LeftButton, pos=QPoint(2, 2))
    assert picker.isVisible()
