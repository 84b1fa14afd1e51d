"""The transcript on replies that are empty, repetitive, mislabeled or hold an image."""

import io

import PIL.Image
from PySide6.QtCore import QPoint, QSize
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from leanchat.core.parts import ImagePart
from leanchat.ui.transcript.widgets.attachments import AttachmentsWidget
from leanchat.ui.transcript.widgets.run_end import RunEndWidget
from tests.support.fake_provider import FakeCall, FakeReply
from tests.ui.interactions import find_visible
from tests.ui.transcript.transcript_driver import create_reply, create_user_message


async def get_run_end_message(transcript):
    await transcript.wait_until_idle()
    return (await transcript.wait_for_widget(RunEndWidget)).message_label.text()


async def test_empty_reply_is_explained_also_after_a_restart(transcript):
    transcript.start_run("Hi", FakeReply(), FakeReply())
    assert await get_run_end_message(transcript) == "The model gave no answer."
    await transcript.recreate_view()
    assert await get_run_end_message(transcript) == "The model gave no answer."


async def test_loop_pauses_with_an_explanation(transcript):
    transcript.start_run("Hi", *[FakeCall("read_file", {"path": "missing.txt"})] * 5)
    assert "kept repeating the same steps" in await get_run_end_message(transcript)
    assert "You are repeating" not in transcript.get_visible_text()


async def test_streamed_text_moves_to_the_reasoning_at_a_closing_tag(transcript):
    transcript.start_run("Hi", FakeReply(["A sum.", "\n</think>", "It is"], failure="hang"))
    await transcript.wait_for_text("It is")
    assert "A sum." not in transcript.get_visible_text()
    transcript.fake.unblock_streams()
    await transcript.wait_for_run()


async def test_footnotes_and_cell_line_breaks_are_rendered_while_streaming(transcript):
    text = "| a |\n|-|\n| `b|c`<br>d[^src] |\n\n[^src]: The note"
    transcript.start_run("Hi", FakeReply(text, failure="hang"))
    await transcript.wait_for_text("src The note")
    assert "b|c" in transcript.get_visible_text()
    assert not any(markup in transcript.get_visible_text() for markup in ("[^", "<br>"))
    transcript.fake.unblock_streams()
    await transcript.wait_for_run()


async def test_generated_image_can_be_copied_and_saved(transcript):
    buffer = io.BytesIO()
    PIL.Image.new("RGB", (900, 600)).save(buffer, "PNG")
    image = ImagePart("image/png", buffer.getvalue(), "image-1.png", 900, 600)
    await transcript.show_messages(create_user_message("Draw"), create_reply(image))
    [tile] = (await transcript.wait_for_widget(AttachmentsWidget)).grid.tiles

    tile.customContextMenuRequested.emit(QPoint())
    menu = find_visible(transcript.view, QMenu)
    copy_action, save_action = menu.actions()
    copy_action.trigger()
    await transcript.wait_until(lambda: QApplication.clipboard().image().size() == QSize(900, 600))
    save_action.trigger()
    menu.close()
    dialog = await transcript.wait_until(lambda: find_visible(transcript.view, QFileDialog))
    assert dialog.findChild(QLineEdit, "fileNameEdit").text() == "image.png"
