"""The clipboard formats of a reply, a selection and a table, and the list of pages read."""

from PySide6.QtWidgets import QApplication

from leanchat.ui.transcript.widgets.footer import FooterWidget
from leanchat.ui.transcript.widgets.prose import SourcesWidget
from leanchat.ui.transcript.widgets.table import TableWidget
from tests.support.fake_provider import FakeCall
from tests.support.web_server import start_web_server
from tests.ui.controls import choose_path
from tests.ui.transcript.transcript_driver import (
    create_reply,
    create_user_message,
    get_clipboard_text,
)

TABLE = "| Name | Sum |\n|---|--:|\n| **Zoë**, B. | -1,200.50 |\n| =1+1 | 007 |\n"


def get_clipboard_html():
    return QApplication.clipboard().mimeData().html()


async def test_reply_is_copied_as_markdown_and_html_and_a_user_message_as_text(transcript):
    reply = f"## Totals\n\nSee <img src=x> and [this](https://example.com).\n\n{TABLE}"
    await transcript.show_messages(create_user_message("**Go**"), create_reply(reply))
    user_footer, reply_footer = transcript.find_widgets(FooterWidget)
    reply_footer.copy_button.click()
    assert get_clipboard_text() == reply
    html = get_clipboard_html()
    assert "<h2>Totals</h2>" in html
    assert 'See &lt;img src=x&gt; and <a href="https://example.com"' in html
    assert '<table border="1"' in html
    assert 'sdnum="0;0;@">=1+1</td>' in html
    user_footer.copy_button.click()
    assert (get_clipboard_text(), get_clipboard_html()) == ("**Go**", "")


async def test_selection_is_copied_with_its_structure_and_without_theme_colors(transcript):
    reply = "One **bold** `x<y`\n\n3. [link](https://example.com)\n4. two\n\n```\na < b\n```"
    await transcript.show_messages(create_user_message("Go"), create_reply(reply))
    transcript.drag_mouse(transcript.locate_text("bold"), transcript.locate_text("a <", end=True))
    transcript.view.selection.copy_to_clipboard()
    assert get_clipboard_html() == (
        '<meta charset="utf-8"><p><b>bold</b> <code>x&lt;y</code></p><ol start="3">'
        '<li><a href="https://example.com">link</a></li><li>two</li></ol>'
        '<pre style="margin:0">a &lt;</pre>'
    )


async def test_table_is_copied_as_cells_and_saved_as_csv_without_formulas(transcript, tmp_path):
    await transcript.show_messages(create_user_message("Go"), create_reply(TABLE))
    [table] = transcript.find_widgets(TableWidget)
    transcript.click_on(table.copy_button)
    assert get_clipboard_text() == "Name\tSum\nZoë, B.\t-1,200.50\n'=1+1\t007"
    assert "<td>Zoë, B.</td><td>-1,200.50</td></tr><tr><td>&#x27;=1+1</td>" in get_clipboard_html()
    transcript.click_on(table.save_button)
    await choose_path(transcript.view, path := tmp_path / "sums.csv")
    await transcript.wait_until(path.exists)
    expected = '\ufeffName,Sum\r\n"Zoë, B.","-1,200.50"\r\n\'=1+1,007\r\n'
    assert path.read_bytes().decode() == expected


async def test_long_table_is_copied_whole(transcript):
    rows = [f"row {index}\t{index}" for index in range(600)]
    markdown = "a\tb\n-\t-\n" + "\n".join(rows)
    await transcript.show_messages(
        create_user_message("Go"), create_reply(markdown.replace("\t", "|").replace("-", "---"))
    )
    transcript.row_list.scroll_to(0, 0)
    transcript.click_on(transcript.find_widgets(TableWidget)[0].copy_button)
    await transcript.wait_until(lambda: get_clipboard_text().split("\n") == ["a\tb", *rows])


async def test_pages_that_were_read_are_listed_once_with_their_titles(transcript):
    def send_page(http):
        page = f"<title>Page &lt;{http.path[1:]}&gt;</title><p>Some text.</p>"
        http.send_body(page, 404 if http.path == "/gone" else 200, {"content-type": "text/html"})

    with start_web_server(send_page) as origin:
        await transcript.write_settings(tools=f"fetch_url = true\nprivate_hosts = {[origin]}")
        urls = [f"{origin}/{name}" for name in ("a", "b", "gone")]
        await transcript.send_message(
            f"Read {' '.join(urls)}",
            [FakeCall("fetch_url", {"url": url}) for url in (urls[0], urls[2])],
            FakeCall("run_python", {"code": f"for u in {urls[:2]}:\n    fetch_url(url=u)"}),
            "Done.",
        )
    await transcript.recreate_view()
    view = (await transcript.wait_for_widget(SourcesWidget)).text_view
    assert view.toPlainText() == "Sources\nPage <a> · 127.0.0.1\nPage <b> · 127.0.0.1"
    assert f'href="{urls[1]}"' in view.toHtml()
