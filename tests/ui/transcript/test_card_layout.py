"""No card clips its contents on first display, at the minimum window width or when zoomed."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel

from leanchat.core.edits import ClearEdit, SummaryEdit
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.widgets.editor import EditorWidget
from leanchat.ui.transcript.widgets.form_request import FormRequestWidget
from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from leanchat.ui.transcript.widgets.run_end import RunEndWidget
from leanchat.ui.transcript.widgets.summary import SummaryWidget
from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget
from tests.support.fake_provider import ErrorResponse, FakeCall
from tests.ui.transcript.transcript_driver import (
    create_read_step,
    create_reply,
    create_turns,
    create_user_message,
)


async def show_error_card(transcript):
    await transcript.send_message("Hi", ErrorResponse(402, "Your credit balance is too low. " * 4))
    return await transcript.wait_for_widget(RunEndWidget)


async def show_approval_card(transcript):
    transcript.start_run(
        "Write", FakeCall("write_file", {"path": "a" * 120 + ".txt", "content": "one\n"})
    )
    return await transcript.wait_for_widget(InputRequestWidget)


async def show_question_card(transcript):
    arguments = {"question": "Which one? " * 20, "choices": ["a" * 120, "b " * 90]}
    transcript.start_run("Ask", FakeCall("ask_user", arguments))
    return await transcript.wait_for_widget(FormRequestWidget)


async def show_detail_card(transcript):
    await transcript.show_messages(
        create_user_message("?"),
        *create_read_step("a", "text"),
        create_reply("."),
        edits=[ClearEdit(3, "x", "server")],
    )
    transcript.find_step("Read a").line.click()
    return await transcript.wait_for_widget(ToolDetailWidget)


async def show_summary_card(transcript):
    await transcript.show_messages(
        *create_turns(1), edits=[SummaryEdit(2, "They met.", author="digest")]
    )
    (await transcript.wait_for_widget(SummaryWidget)).line.click()
    return await transcript.wait_for_widget(SummaryWidget)


async def show_editor_card(transcript):
    await transcript.show_messages(*create_turns(1))
    transcript.view.edit_last_user_message()
    return await transcript.wait_for_widget(EditorWidget)


async def test_approval_with_a_long_diff_fits_a_short_viewport(transcript):
    transcript.view.resize(640, 320)
    transcript.start_run(
        "Write", FakeCall("write_file", {"path": "a.txt", "content": "one\n" * 80})
    )
    card = await transcript.wait_for_widget(InputRequestWidget)
    assert transcript.row_list.rect().contains(card.geometry())
    assert card.open_button.isVisible()


@pytest.mark.parametrize("zoom_percent", [100, 200])
@pytest.mark.parametrize(
    "show_card",
    [
        show_error_card,
        show_approval_card,
        show_question_card,
        show_detail_card,
        show_summary_card,
        show_editor_card,
    ],
)
async def test_card_contains_all_its_labels_and_buttons(transcript, show_card, zoom_percent):
    get_theme().set_appearance("light", zoom_percent)
    transcript.view.resize(640, 900)
    widget = await show_card(transcript)
    await transcript.wait_until_idle()
    for child in [*widget.findChildren(QLabel), *widget.findChildren(QAbstractButton)]:
        if child.isVisible():
            name = child.text() or child.accessibleName()
            assert widget.rect().contains(child.mapTo(widget, child.rect().bottomRight())), name
            assert child.height() >= child.heightForWidth(child.width()), name
            assert child.width() >= child.minimumSizeHint().width(), name
