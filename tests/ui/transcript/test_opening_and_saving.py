"""Opening a file change in a dialog, and saving a code block."""

import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.widgets.code import CodeWidget
from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget
from leanchat.ui.widgets.text_views import PagedTextView
from tests.support.fake_provider import FakeCall
from tests.ui.interactions import find_visible
from tests.ui.transcript.transcript_driver import create_reply, create_user_message


async def open_file_change(transcript, call):
    """Approve `call`, click Open on its step, and return the dialog's panes by name."""
    transcript.start_run("Change it", call, "Done.")
    transcript.click_on((await transcript.wait_for_widget(InputRequestWidget)).allow_once_button)
    await transcript.wait_for_run()
    transcript.click_on(transcript.find_step("a.txt"))
    (await transcript.wait_for_widget(ToolDetailWidget)).open_button.click()
    await transcript.wait_until(lambda: find_visible(transcript.view, PagedTextView))
    return {
        pane.view.accessibleName(): pane for pane in transcript.view.findChildren(PagedTextView)
    }


async def test_open_on_an_edit_shows_its_colored_diff(transcript):
    (transcript.directory / "a.txt").write_text("one\ntwo\n")
    arguments = {"path": "a.txt", "old_text": "two", "new_text": "three"}
    pane = (await open_file_change(transcript, FakeCall("edit_file", arguments)))["Changes"]
    assert " one\n-two\n+three" in pane.text
    [added] = pane.view.document().find("+three").block().layout().formats()
    assert added.format.foreground().color() == get_theme().colors.success


async def test_open_on_a_write_with_a_truncated_diff_also_shows_the_full_content(transcript):
    content = "".join(f"line {index}\n" for index in range(3000))
    panes = await open_file_change(
        transcript, FakeCall("write_file", {"path": "a.txt", "content": content})
    )
    assert "+line 0\n" in panes["Changes"].text
    assert content in panes["Arguments"].text


@pytest.mark.parametrize(
    ("language", "expected_name"),
    [
        ("svg", "code.svg"),
        ("CSV", "code.csv"),
        ("python", "code.py"),
        ("plaintext", "code.txt"),
        ("", "code.txt"),
        ("../x", "code.txt"),
    ],
)
async def test_saved_code_is_named_after_its_language(transcript, language, expected_name):
    await transcript.show_messages(
        create_user_message("Draw"), create_reply(f"```{language}\nx\n```")
    )
    (await transcript.wait_for_widget(CodeWidget)).save_button.click()
    dialog = await transcript.wait_until(lambda: find_visible(transcript.view, QFileDialog))
    assert dialog.findChild(QLineEdit, "fileNameEdit").text() == expected_name
