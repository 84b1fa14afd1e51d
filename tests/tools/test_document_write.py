import json

import docx
import openpyxl
import PIL.Image

from leanchat.core.approval import ApprovalDecision


def create_chart_block(data, field="total"):
    encoding = {"y": {"field": field, "type": "quantitative"}}
    return f"```vega-lite\n{json.dumps({'data': data, 'mark': 'bar', 'encoding': encoding})}\n```\n"


async def test_a_memo_has_charts_of_a_query_and_of_a_file_and_a_granted_image(harness):
    harness.create_file("sales.csv", "region;total\nNorth;1.234,50\nSouth;2,25\n")
    PIL.Image.new("RGB", (40, 30)).save(harness.granted_directory / "logo.png")
    text = await harness.call_expecting_success(
        "run_sql", sql="select sum(total) as amount from 'sales.csv'"
    )
    query_name = text.partition("[Result ")[2].partition(":")[0]
    markdown = "# Memo\n\n![Logo](logo.png)\n\n" + create_chart_block({"url": "sales.csv"})
    markdown += create_chart_block({"name": query_name}, "amount")
    await harness.call_expecting_success("write_file", path="Memo.DOCX", content=markdown)
    assert "+# Memo" in harness.prompts[-1].body
    document = docx.Document(harness.granted_directory / "Memo.DOCX")
    assert (document.paragraphs[0].text, len(document.inline_shapes)) == ("Memo", 3)


async def test_nothing_is_written_if_a_chart_or_image_cannot_be_drawn(harness, tmp_path):
    harness.create_file(".env.csv", "total\n1\n")
    (tmp_path / "outside.csv").write_text("total\n1\n")
    harness.decision = ApprovalDecision("deny")
    for markdown, expected in (
        (create_chart_block({"name": "q1"}), "No query's result is named q1"),
        (create_chart_block({"url": "https://example.org/a.csv"}), "nothing is fetched"),
        (create_chart_block({"url": str(tmp_path / "outside.csv")}), "outside the granted"),
        (create_chart_block({"url": ".env.csv"}), "may hold a secret"),
        ("![Logo](missing.png)", "does not exist"),
    ):
        error = await harness.call_expecting_error("write_file", path="a.pdf", content=markdown)
        assert expected in error
    assert not (harness.granted_directory / "a.pdf").exists()


async def test_a_document_is_replaced_only_if_the_model_knows_it(harness):
    path = harness.granted_directory / "a.xlsx"
    for value in (1, 2):
        content = f"| A |\n|---|\n| {value} |"
        await harness.call_expecting_success("write_file", path="a.xlsx", content=content)
    harness.history.clear()
    error = await harness.call_expecting_error("write_file", path="a.xlsx", content="x")
    assert "choose another name" in error
    error = await harness.call_expecting_error(
        "edit_file", path="a.xlsx", old_text="2", new_text="3"
    )
    assert "from Markdown" in error
    assert openpyxl.load_workbook(path).active["A2"].value == 2


async def test_a_new_csv_cell_never_becomes_a_formula(harness):
    path = harness.create_file("a.csv", "=1+1,old\n")
    text = await harness.call_expecting_success(
        "edit_file", path="a.csv", old_text="old", new_text="=A1,-5"
    )
    assert "formulas" in text
    await harness.call_expecting_success("write_file", path="b.csv", content="@A1\n")
    assert (path.read_text(), path.with_stem("b").read_text()) == ("=1+1,'=A1,-5\n", "'@A1\n")
