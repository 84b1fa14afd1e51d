"""Attached tables and scripts, from the request to the store."""

import io
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.documents.attachments import parse_attachment, read_attachment
from tests.support.fake_provider import FakeCall
from tests.support.polling import wait_until

ROW_COUNT = 1500
CSV = "id,amount\n" + "".join(f"{index},0.10\n" for index in range(ROW_COUNT))


def create_workbook():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Sales")
    for row in [("id", "amount"), *((index, 0.1) for index in range(ROW_COUNT))]:
        sheet.append(row)
    workbook.save(output := io.BytesIO())
    return output.getvalue()


async def test_attached_workbook_is_summarized_and_stays_queryable_in_a_fork(fake, home, open_chat):
    fake.write_settings(home)
    driver = await open_chat()
    fake.queue_responses("Hello.", "Seen.")
    await driver.send_message("Hi")
    assert "run_sql" not in fake.requests[-1].tools
    await driver.send_message("Look", [parse_attachment("book.xlsx", create_workbook())])
    body = str(fake.requests[-1].body)
    assert "book.xlsx#Sales" in body
    assert "has 1,500 rows" in body
    assert "1499" not in body
    preview = await driver.engine.context.preview_request(driver.chat_id)
    assert "run_sql" in [tool.name for tool in preview.request.tools]
    assert sum(message.tokens for message in preview.request.messages) < 500

    last_message = (await driver.load_history())[-1]
    assert last_message.reply.request.saved_estimate <= 0  # The summary is no saving.
    driver.chat_id = (await driver.engine.chats.fork_chat(driver.chat_id, last_message.id)).id
    sql = "select sum(amount) from 'book.xlsx#Sales'"
    fake.queue_responses([FakeCall("run_sql", {"sql": sql})], "150.")
    await driver.send_message("Total?")
    assert Decimal(fake.requests[-1].results[0].split("\n")[1]) == 150


async def test_chat_without_sql_gets_the_text_of_a_table(fake, home, open_chat):
    fake.write_settings(home)
    driver = await open_chat()
    fake.queue_responses("Seen.", "Seen again.")
    await driver.send_message("Look", [parse_attachment("a.csv", CSV.encode())])
    assert "1499,0.10" not in str(fake.requests[-1].body)
    summarized_size = (await driver.engine.context.create_report(driver.chat_id)).size.total
    await driver.engine.chats.update_options(driver.chat_id, disabled_tools=("run_sql",))
    report = await driver.engine.context.create_report(driver.chat_id)
    assert report.size.total > summarized_size + 4000
    await driver.send_message("And now?")
    assert "1499,0.10" in str(fake.requests[-1].body)


def test_parquet_attachment_keeps_all_rows(tmp_path):
    duckdb.sql("select i, i * 7 from range(3000) t(i)").write_parquet(
        str(path := tmp_path / "a.parquet")
    )
    file = read_attachment(path)
    assert (file.data, file.table_row_count) == (path.read_bytes(), 3000)
    assert file.text.endswith("\n1999,13993")
    assert "first 2000 rows" in file.notices[0]


@pytest.mark.parametrize("text", ['{"key": "' + "word " * 9000 + '"}', "[1, 2" * 9000])
def test_json_that_is_no_table_is_not_summarized(text):
    assert parse_attachment("a.json", text.encode()).table_summary == ""


async def test_nested_results_are_stored_and_recallable_but_not_sent(
    start_chat, fake, notes_directory
):
    (notes_directory / "long.txt").write_text(content := "filler " * 3000 + "needle")
    driver = await start_chat()
    code = "print(len(read_file(path='long.txt')))"
    fake.queue_responses([FakeCall("run_python", {"code": code})], "Done.")
    await driver.send_message("Count")
    assert fake.requests[-1].results == [str(len(content))]
    assert "filler" not in str(fake.requests[-1].body)
    [result] = await driver.load_tool_results()
    assert result.nested_calls[0].result.text == content

    code = "print(recall(ref='m3.1').count('needle'), recall(ref='m3'), recall(query='Count'))"
    fake.queue_responses([FakeCall("run_python", {"code": code})], "Done.")
    await driver.send_message("Again")
    assert fake.requests[-1].results[-1].startswith("1 ")
    assert "m3.1 to m3.1" in fake.requests[-1].results[-1]
    entries = await driver.engine.usage.list_tool_calls(10)
    assert [entry.call.name for entry in entries][-2:] == ["run_python", "read_file"]


async def test_stop_during_a_nested_approval_keeps_the_finished_calls(
    start_chat, fake, notes_directory
):
    driver = await start_chat()
    driver.decision = None
    code = "for name in 'ab':\n    write_file(path=name + '.txt', content='x')"
    fake.queue_responses([FakeCall("run_python", {"code": code})])
    driver.start_run("Write")
    await wait_until(lambda: driver.input_requests)
    driver.runs.resolve_input(driver.chat_id, driver.input_requests[0].id, ApprovalDecision("once"))
    await wait_until(lambda: len(driver.input_requests) == 2)
    script_id, nested_id = driver.run_state.calls
    assert driver.input_requests[1].call_id == nested_id == f"{script_id}.2"
    await driver.stop_run()
    [result] = await driver.load_tool_results()
    assert result.outcome == "interrupted"
    assert [nested.result.outcome for nested in result.nested_calls] == ["done"]
    assert [(notes_directory / f"{name}.txt").exists() for name in "ab"] == [True, False]
