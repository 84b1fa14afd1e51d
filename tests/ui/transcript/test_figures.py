import json

import docx
from PySide6.QtWidgets import QApplication

from leanchat.core.parts import FilePart
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.figure_rows import insert_figures
from leanchat.ui.transcript.models.rows import CodeContent, FigureContent
from leanchat.ui.transcript.models.text_rows import TextRowCache
from leanchat.ui.transcript.widgets import copy_and_save
from leanchat.ui.transcript.widgets.figure import FigureWidget
from leanchat.ui.transcript.widgets.footer import FooterWidget
from tests.ui.transcript.transcript_driver import create_reply, create_user_message

DIAGRAM = "```mermaid\nflowchart LR\n A --> B\n```"
SPEC = {
    "data": {"url": "sales.csv"},
    "mark": "bar",
    "encoding": {"y": {"field": "total", "type": "quantitative"}},
}
CHART = f"```vega-lite\n{json.dumps(SPEC)}\n```"


async def show_figure(transcript, text):
    await transcript.show_messages(create_user_message("Draw it."), create_reply(text))
    widget = await transcript.wait_for_widget(FigureWidget)
    await transcript.wait_until(
        lambda: (widget.result and widget.result.image is None) or widget.image
    )
    return widget


def test_a_block_is_one_figure_once_it_has_streamed():
    text = "```Mermaid\nflowchart LR\n" + "A --> B\n" * 500
    cache = TextRowCache()
    rows = insert_figures(cache.get_rows((1, "text", 0), text, is_streaming=True), {})
    assert {type(row.content) for row in rows} == {CodeContent}
    code_rows = cache.get_rows((1, "text", 0), text)
    [row] = insert_figures(code_rows, {})
    assert row.content == FigureContent(("diagram", text.partition("\n")[2]), is_expanded=False)
    assert len(insert_figures(code_rows, {row.key: True})) == len(code_rows) + 1 > 2


async def test_a_diagram_follows_the_theme_and_is_copied_on_white(transcript):
    widget = await show_figure(transcript, DIAGRAM)
    assert "flowchart" not in transcript.get_visible_text()
    transcript.click_on(widget.source_button)
    await transcript.wait_for_text("flowchart LR")
    get_theme().set_appearance("dark", 100)
    try:
        canvas = get_theme().colors.canvas
        await transcript.wait_until(
            lambda: widget.image and widget.image.pixelColor(1, 1) == canvas
        )
        QApplication.clipboard().clear()
        transcript.click_on(widget.copy_button)
        await transcript.wait_until(lambda: not QApplication.clipboard().image().isNull())
        assert QApplication.clipboard().image().pixelColor(1, 1).name() == "#ffffff"
    finally:
        get_theme().set_appearance("system", 100)


async def test_a_chart_that_fails_shows_its_source_and_the_reason(transcript):
    widget = await show_figure(transcript, CHART)
    await transcript.wait_for_text('"mark": "bar"')
    assert "sales.csv" in widget.message_label.text()
    assert not widget.save_button.isEnabled()


async def test_a_reply_is_saved_as_word_with_the_chart_of_an_attachment(
    transcript, monkeypatch, tmp_path
):
    async def choose_save_path(parent, title, name):
        return tmp_path / name

    monkeypatch.setattr(copy_and_save, "choose_save_path", choose_save_path)
    table = FilePart("sales.csv", "text/plain", "region,total\nNorth,5\n")
    await transcript.show_messages(
        create_user_message("Draw it.", table), create_reply(f"# Sales\n\n{CHART}")
    )
    footer = (await transcript.wait_until(lambda: transcript.find_widgets(FooterWidget)))[-1]
    transcript.click_on(footer.more_button)
    menu = await transcript.wait_until(QApplication.activePopupWidget)
    next(action for action in menu.actions() if "Word" in action.text()).trigger()
    menu.close()
    await transcript.wait_until((tmp_path / "reply.docx").exists)
    document = docx.Document(tmp_path / "reply.docx")
    assert (document.paragraphs[0].text, len(document.inline_shapes)) == ("Sales", 1)
