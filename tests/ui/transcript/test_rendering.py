"""Rendering of Markdown, formulas, code, tables, attachments and usage figures."""

import io

import pytest
from PIL import Image as Pillow
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QDialog, QFileDialog

from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import (
    Citation,
    FilePart,
    ImagePart,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)
from leanchat.core.usage import Usage
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.rendering import formulas
from leanchat.ui.transcript.widgets.attachments import AttachmentsWidget
from leanchat.ui.transcript.widgets.code import CodeWidget
from leanchat.ui.transcript.widgets.footer import FooterWidget
from leanchat.ui.transcript.widgets.prose import ProseWidget, SourcesWidget
from leanchat.ui.transcript.widgets.table import TableWidget
from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget
from leanchat.ui.widgets.text_views import PagedTextView
from tests.support.fake_provider import FakeReply
from tests.support.web_server import start_web_server
from tests.ui.interactions import find_visible, press_keys
from tests.ui.transcript.transcript_driver import (
    create_read_step,
    create_reply,
    create_user_message,
    get_clipboard_text,
)

# ziamath loads its font with functions that Python 3.11 and 3.12 call deprecated.
pytestmark = pytest.mark.filterwarnings(
    "ignore:(path|open_binary|read_binary) is deprecated:DeprecationWarning"
)

PRICES_AND_FORMULAS = r"**$2.50** or $3, $HOME, $x^2$, \(y\)"


def create_image(width, height, mode="RGB"):
    file = io.BytesIO()
    Pillow.new(mode, (width, height), "red").save(file, "PNG")
    return ImagePart("image/png", file.getvalue(), "red.png", width, height)


def get_format_ranges(widget, line):
    ranges = widget.text_view.document().findBlockByNumber(line).layout().formats()
    return [(span.start, span.length, span.format.foreground().color().name()) for span in ranges]


@pytest.mark.parametrize("chunks", [[PRICES_AND_FORMULAS], list(PRICES_AND_FORMULAS)])
async def test_only_formulas_become_images(transcript, chunks):
    await transcript.send_message("Prices?", FakeReply(chunks, chunk_delay_s=0.002))
    text = (await transcript.wait_for_widget(ProseWidget)).text_view
    await transcript.wait_until(lambda: len(text.images) == 2)
    assert text.toPlainText() == "$2.50 or $3, $HOME, \ufffc, \ufffc"
    assert text.create_cursor((1, 2)).charFormat().fontWeight() >= 600
    assert text.get_plain_text((0, 100)) == "$2.50 or $3, $HOME, $x^2$, $y$"


INVALID_TEX = {
    "unfinished": r"\frac{1}",
    "unbalanced": "{" * 900,
    "endless macro": r"\newcommand{\a}[1]{\a{#1#1}}\a{x}",
    "too wide": r"\hspace{99999999em}x",
    "too deep": r"\sqrt{" * 40 + "x" + "}" * 40,
}


@pytest.mark.parametrize("tex", INVALID_TEX.values(), ids=INVALID_TEX)
async def test_invalid_tex_shows_its_source(transcript, tex, monkeypatch):
    monkeypatch.setattr(formulas, "MAX_CPU_S", 0.3)
    await transcript.show_messages(create_user_message("?"), create_reply(f"$${tex}$$"))
    await transcript.wait_until(lambda: formulas.is_typeset(formulas.Formula(tex, True)))
    assert tex in transcript.get_visible_text()


async def test_remote_and_local_images_are_not_loaded(transcript, opened_urls, tmp_path):
    requests, path = [], tmp_path / "secret.png"
    path.write_bytes(create_image(300, 300).data)
    with start_web_server(requests.append) as origin:
        images = f'![a]({origin}/a)\n\n![b][r]\n\n<img src="{origin}/c">\n\n![d]({path.as_uri()})'
        await transcript.show_messages(
            create_user_message("?"), create_reply(f"{images}\n\n```\ncode\n```\n\n[r]: {origin}/b")
        )
        transcript.view.grab()
        assert all(f"{origin}/{name}" in transcript.get_visible_text() for name in "abc")
        assert "\ufffc" not in transcript.get_visible_text()
        document = transcript.find_widgets(ProseWidget)[0].text_view.document()
        kind = QTextDocument.ResourceType.ImageResource
        assert document.resource(kind, QUrl.fromLocalFile(path)).width() == 1
        assert not opened_urls
        transcript.click_on(transcript.locate_text("secret.png"))
        transcript.click_on(transcript.locate_text(f"{origin}/b") + QPoint(9, 0))
    assert (requests, opened_urls) == ([], [f"{origin}/b"])


async def test_user_text_is_not_rendered_as_markdown(transcript):
    await transcript.show_messages(create_user_message("**a** <b>b</b>\n\n  # c"))
    assert transcript.get_visible_text() == "**a** <b>b</b>\n\n  # c"


async def test_copy_and_save_include_all_chunks_of_a_code_block(transcript, tmp_path):
    code = "".join(f"x_{index} = {index}\n" for index in range(100))
    await transcript.show_messages(create_user_message("?"), create_reply(f"```python\n{code}```"))
    transcript.row_list.scroll_to(0, 0)
    widget = transcript.find_widgets(CodeWidget)[0]
    transcript.click_on(widget.copy_button)
    assert get_clipboard_text() == code
    transcript.click_on(widget.save_button)
    dialog = await transcript.wait_until(lambda: find_visible(transcript.view, QFileDialog))
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    await transcript.wait_until((tmp_path / "code.py").exists)
    assert (tmp_path / "code.py").read_text() == code


async def test_multiline_string_keeps_its_color_across_chunks(transcript):
    await transcript.show_messages(
        create_user_message("?"),
        create_reply('```python\n"""\n' + "if x\n" * 45 + '"""\n"😀" or 1\n```'),
    )
    widget = await transcript.wait_for_widget(CodeWidget)
    await transcript.wait_until(lambda: get_format_ranges(widget, 0))
    assert (widget.content.index, get_format_ranges(widget, 0)) == (1, [(0, 4, "#17703a")])
    assert (5, 2, "#a3287a") in get_format_ranges(widget, 7)


async def test_chunks_of_wide_code_share_a_horizontal_offset(transcript):
    await transcript.show_messages(
        create_user_message("?"), create_reply("```\n" + "x" * 300 + "\n" + "y\n" * 42 + "```")
    )
    first, last = (
        widget.text_view.horizontalScrollBar() for widget in transcript.find_widgets(CodeWidget)
    )
    assert (first.value(), last.value()) == (0, 0)
    last.setValue(500)
    assert (first.value(), first.isVisible(), last.isVisible()) == (500, False, True)


async def test_table_chunks_align_under_one_header(transcript):
    rows = "".join(f"| {'wide ' * (index // 3)} | cell{index}. |\n" for index in range(14))
    await transcript.show_messages(
        create_user_message("?"), create_reply(f"| Head | B |\n|-|-|\n{rows}")
    )
    transcript.view.resize(820, 900)
    assert len(transcript.find_widgets(TableWidget)) == 2
    assert transcript.get_visible_text().count("Head") == 1
    assert transcript.locate_text("cell0.").x() == transcript.locate_text("cell13.").x()


async def test_selection_spans_messages_code_and_tables(transcript):
    reply = "Use `this`:\n\n- one\n\n```\nls -l\n```\n\na|b\n-|-\n1|2\n\nThe end of it"
    await transcript.show_messages(create_user_message("My own question"), create_reply(reply))
    transcript.drag_mouse(transcript.locate_text("end", end=True), transcript.locate_text("own"))
    press_keys("Ctrl+C")
    assert (
        get_clipboard_text() == "own question\n\nUse this:\n- one\n\nls -l\n\na\tb\n1\t2\n\nThe end"
    )


async def test_reasoning_is_expanded_while_streaming_and_collapsed_afterward(transcript):
    transcript.start_run(
        "?",
        FakeReply("Answer", reasoning=["Pondering", " on"], failure="hang", fail_after_chunks=2),
    )
    await transcript.wait_for_text("Pondering on")
    transcript.engine.runs.stop_run(transcript.chat_id)
    await transcript.wait_for_run()
    assert "Pondering" not in transcript.get_visible_text()
    transcript.click_on(transcript.find_step("Reasoning"))
    assert "Pondering on" in transcript.get_visible_text()


async def test_text_split_at_citations_is_joined_and_lists_its_sources(transcript, opened_urls):
    source = Citation("https://example.com/a", "<b>A study</b>")
    cited_part = TextPart("rises**", (source, Citation("file:///x", "Local")))
    await transcript.show_messages(
        create_user_message("?"),
        create_reply(ReasoningPart(""), "It **", cited_part, TextPart(" daily.", (source,))),
    )
    assert (
        await transcript.wait_for_widget(ProseWidget)
    ).text_view.toPlainText() == "It rises daily."
    sources = (await transcript.wait_for_widget(SourcesWidget)).text_view.toPlainText()
    assert sources == "Sources\n<b>A study</b> · example.com\nLocal"
    assert transcript.get_step_labels() == []
    transcript.click_on(transcript.locate_text("study"))
    assert opened_urls == [source.url]


@pytest.mark.parametrize(
    ("cost", "expected_text"), [(0.0021, "$0.0042"), (1.5, "$3.00"), (None, "price unknown")]
)
async def test_footer_shows_tokens_cache_speed_and_cost(transcript, cost, expected_text):
    reply_info = {"usage": Usage(4000, 3000, 0, 100), "duration_s": 2, "cost_usd": cost}
    call, result = create_read_step("a.txt", "text")
    await transcript.show_messages(
        create_user_message("?"),
        create_reply(*call.parts, **reply_info),
        result,
        create_reply("Done.", **reply_info),
    )
    usage_text = (await transcript.wait_for_widget(FooterWidget)).usage_label.text()
    assert usage_text == f"fake-model · {expected_text} · 8k in · 75% cached · 200 out · 50 tok/s"


async def test_attachments_of_users_and_tools_are_shown_and_open(transcript):
    notes = FilePart("notes.txt", "text/plain", "line\n" * 5000 + "last")
    steps = create_read_step("a.png", "", images=(create_image(50, 50),))
    await transcript.show_messages(
        create_user_message("See", create_image(640, 200), notes), *steps, create_reply("Red.")
    )
    transcript.click_on(transcript.find_step("a.png"))
    image_tile, file = (await transcript.wait_for_widget(AttachmentsWidget)).grid.tiles
    for tile in (
        image_tile,
        *(await transcript.wait_for_widget(ToolDetailWidget)).image_grid.tiles,
    ):
        await transcript.wait_until(lambda tile=tile: not tile.thumbnail.isNull())
        assert tile.grab().toImage().pixelColor(20, 20).name() == "#ff0000"
    assert image_tile.size().toTuple() == (320, 100)
    transcript.click_on(file)
    pane = await transcript.wait_until(lambda: find_visible(transcript.view, PagedTextView))
    assert pane.view.toPlainText() == notes.text


@pytest.mark.parametrize(
    "create_part", [lambda: create_image(9000, 9000, "1"), lambda: ImagePart("x", b"no")]
)
async def test_huge_or_invalid_image_stays_within_its_tile(transcript, create_part):
    await transcript.show_messages(create_user_message("See", create_part()))
    [tile] = (await transcript.wait_for_widget(AttachmentsWidget)).grid.tiles
    assert tile.height() <= 200
    transcript.click_on(tile)
    dialog = await transcript.wait_until(lambda: find_visible(transcript.view, QDialog))
    assert dialog.height() <= transcript.view.height()


@pytest.mark.parametrize(
    "text",
    ["x" * 1_000_000, "> " * 10_000, "[" * 10_000, "```js\n" + "a=1;" * 250_000 + "\n```\n"],
    ids=["line", "quotes", "brackets", "code"],
)
async def test_pathological_text_lays_out_only_the_visible_rows(transcript, text):
    await transcript.show_messages(create_user_message(text), create_reply(text + " end"))
    assert "end" in transcript.get_visible_text()
    assert len(transcript.get_visible_text()) < 15_000


async def test_markup_in_a_tool_name_stays_plain_text(transcript):
    call = ToolCall("1", "<h1>x<h1>", {"a": "<img src=y>"})
    await transcript.show_messages(
        create_user_message("?"),
        create_reply(call),
        Message("tool", (ToolResult("1", call.name, "<hr>"),)),
    )
    transcript.click_on(transcript.find_step("<h1>x<h1> <img src=y>"))
    assert (await transcript.wait_for_widget(ToolDetailWidget)).result_view.toPlainText() == "<hr>"


async def test_view_follows_theme_and_zoom_changes(transcript):
    await transcript.show_messages(
        create_user_message("?"), create_reply("A [link](https://example.com)")
    )
    widget = await transcript.wait_for_widget(ProseWidget)
    height = widget.height()
    get_theme().set_appearance("dark", 200)
    assert widget.height() == 2 * height
    assert (
        widget.text_view.create_cursor((3, 4)).charFormat().foreground().color()
        == get_theme().colors.accent
    )


async def test_local_model_shows_its_name_and_no_price(transcript):
    reply_info = ReplyInfo(
        "local", "/models/small-1.5b.gguf", usage=Usage(10, output=5), cost_usd=0
    )
    await transcript.show_messages(
        create_user_message("?"), Message("assistant", (TextPart("Hi"),), reply_info)
    )
    assert (
        await transcript.wait_for_widget(FooterWidget)
    ).usage_label.text() == "small-1.5b · 10 in · 5 out"


async def test_right_to_left_table_starts_at_the_right_with_aligned_columns(transcript):
    await transcript.show_messages(create_reply("| الاسم | العدد |\n|--|--|\n| تفاح | 3 |"))
    text = (await transcript.wait_for_widget(TableWidget)).text_view

    def get_right_edge(cell):
        return max(
            text.cursorRect(text.create_cursor((offset, offset))).x()
            for offset in text.find_matches(cell)[0]
        )

    assert get_right_edge("الاسم") > get_right_edge("العدد")
    assert get_right_edge("الاسم") == pytest.approx(get_right_edge("تفاح"), abs=2)
    assert get_right_edge("العدد") == pytest.approx(get_right_edge("3"), abs=2)


async def test_bullet_and_inline_code_background_are_painted(transcript):
    await transcript.show_messages(
        create_reply("- Outer\n  - Inner `m    m` words\n    1. Counted")
    )
    screenshot = transcript.view.grab().toImage()
    start, end = transcript.locate_text("m    m"), transcript.locate_text("m    m", end=True)
    for x in (start.x() + 12, end.x() - 12):
        assert screenshot.pixelColor(x, start.y()) == get_theme().colors.bubble
    item = transcript.locate_text("Inner")
    column = [
        screenshot.pixelColor(item.x() - 12, item.y() + y_offset) for y_offset in range(-3, 4)
    ]
    assert get_theme().colors.secondary in column
    assert "1. Counted" in transcript.find_widget_with_text("Counted").text_view.get_plain_text(
        (0, 99)
    )
