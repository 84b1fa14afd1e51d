"""A script's calls are steps beneath it, and a query's result is a table."""

from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget
from tests.support.fake_provider import FakeCall


async def test_nested_calls_are_steps_while_running_and_after_reopening(transcript):
    content = "word " * 200 + "last"
    (transcript.directory / "long.txt").write_text(content)
    code = "text = read_file(path='long.txt')\nwrite_file(path='copy.txt', content=text[:4])"
    transcript.start_run("Copy", FakeCall("run_python", {"code": code}), "Copied.")
    card = await transcript.wait_for_widget(InputRequestWidget)
    await transcript.wait_until_idle()
    _, read_label, write_label = transcript.get_step_labels()
    assert read_label.startswith("Read long.txt")
    assert "waiting for you" in write_label
    transcript.click_on(card.allow_once_button)
    await transcript.wait_for_run()

    await transcript.recreate_view()
    assert "2 tools" in transcript.get_step_labels()[0]
    transcript.click_on(transcript.find_step("Read long.txt"))
    detail = await transcript.wait_for_widget(ToolDetailWidget)
    await transcript.wait_until(lambda: detail.result_view.toPlainText() == content)
    assert detail.row.indent > 24
    assert "Only the script" in detail.note_label.text()
    assert not detail.clear_button.isVisible()


async def test_query_result_is_a_table_of_plain_text(transcript):
    (transcript.directory / "a.csv").write_text('name,amount\n"<b>x</b>, y","1,234"\n')
    await transcript.send_message("Sum", FakeCall("run_sql", {"sql": "from 'a.csv'"}), "Done.")
    transcript.click_on(transcript.find_step("Query from"))
    detail = await transcript.wait_for_widget(ToolDetailWidget)
    [table] = detail.table_view.document().rootFrame().childFrames()
    cells = [table.cellAt(row, column) for row in range(2) for column in range(2)]
    texts = [cell.firstCursorPosition().block().text() for cell in cells]
    assert texts == ["name", "amount", "<b>x</b>, y", "1234"]
    assert "Ambiguous" in detail.result_view.toPlainText()
