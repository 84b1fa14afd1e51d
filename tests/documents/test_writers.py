import csv
import io
import zipfile
from datetime import datetime

import docx
import openpyxl
import pptx
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leanchat.core.errors import LeanchatError
from leanchat.documents.writers.cells import escape_csv_formulas
from leanchat.documents.writers.conversion import (
    Resources,
    convert_markdown,
    list_resource_names,
)
from leanchat.system.worker import run_job

CHART = """```vega-lite
{"data": {"name": "q1"}, "mark": "bar", "encoding": {"y": {"field": "n", "type": "quantitative"}}}
```"""
MEMO = f"""# Sales

## 요약

Up **12%**, ~~not~~ as [planned](https://example.org/plan), <b>売上</b>.

3. Third
4. Fourth
   - Nested

| Region | Total |
|---|---|
| 서울 | 1,234.50 |

{CHART}
"""


def convert_to_file(suffix, markdown):
    resources = Resources(datasets={"q1": [{"n": 1}]})
    document = run_job(convert_markdown, suffix, markdown, resources, subject="The document")
    assert document.problems == []
    return io.BytesIO(document.data)


def convert_column(*cells):
    markdown = "| A |\n|---|\n" + "".join(f"| {cell} |\n" for cell in cells)
    data = convert_markdown(".xlsx", markdown, Resources()).data
    return openpyxl.load_workbook(io.BytesIO(data)).active["A"][1:]


def test_word_has_styles_lists_links_tables_and_pictures():
    file = convert_to_file(".docx", MEMO)
    document = docx.Document(file)
    title, heading, text, *items, _ = document.paragraphs
    assert (title.style.name, heading.style.name) == ("Heading 1", "Heading 2")
    assert text.text == "Up 12%, not as planned, <b>売上</b>."
    assert [run.text for run in text.runs if run.bold or run.font.strike] == ["12%", "not"]
    assert [link.url for link in text.hyperlinks] == ["https://example.org/plan"]
    assert [(item.text, item._p.pPr.numPr.ilvl.val) for item in items] == [
        ("Third", 0),
        ("Fourth", 0),
        ("Nested", 1),
    ]
    numbering = zipfile.ZipFile(file).read("word/numbering.xml")
    assert b'<w:start w:val="3"/><w:numFmt w:val="decimal"/>' in numbering
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["서울", "1,234.50"]
    assert len(document.inline_shapes) == 1
    assert document.core_properties.author == ""


def test_pdf_has_searchable_cjk_text_and_the_chart():
    [page] = pypdfium2.PdfDocument(convert_to_file(".pdf", MEMO))
    text = page.get_textpage().get_text_range()
    for expected in ("요약", "<b>売上</b>", "3.", "Fourth", "1,234.50"):
        assert expected in text
    assert sum(isinstance(item, pypdfium2.PdfImage) for item in page.get_objects()) == 1


def test_workbook_has_a_sheet_per_table_and_keeps_the_other_text():
    workbook = openpyxl.load_workbook(convert_to_file(".xlsx", MEMO))
    assert workbook.sheetnames == ["요약", "Notes"]
    assert list(workbook["요약"].values) == [("Region", "Total"), ("서울", 1234.5)]
    assert len(workbook["요약"]._images) == 1
    notes = [cell.value.strip() for cell in workbook["Notes"]["A"]]
    assert notes[2:4] == [
        "Up 12%, not as planned (https://example.org/plan), <b>売上</b>.",
        "3. Third",
    ]


def test_sheet_names_follow_the_rules_of_excel():
    headings = ["Q1/Q2: [a]", "q1 q2 a", "History", "x" * 40, "x" * 40, "''"]
    markdown = "".join(f"# {heading}\n| A |\n|---|\n| 1 |\n" for heading in headings)
    names = openpyxl.load_workbook(convert_to_file(".xlsx", markdown)).sheetnames
    assert names[:-1] == ["Q1 Q2 a", "q1 q2 a 2", "History 2", "x" * 31, "x" * 29 + " 2", "Sheet"]


@pytest.mark.parametrize(
    ("text", "expected_value", "expected_format"),
    [
        ("**1,234.50**", 1234.5, "#,##0.00"),
        ("−€200", -200, '"€"0'),
        ("12.5%", 0.125, "0.0%"),
        ("+3%", 0.03, "+0%;-0%"),
        ("1.234,5 €", 1234.5, '#,##0.0" €"'),
        ("2026-03-01", datetime.fromisoformat("2026-03-01"), "yyyy-mm-dd"),
    ],
)
def test_a_number_or_date_is_typed_and_looks_as_written(text, expected_value, expected_format):
    [cell] = convert_column(text)
    assert (cell.value, cell.number_format) == (expected_value, expected_format)


def test_other_cells_decide_between_thousands_and_decimals():
    assert convert_column("1,234", "2.5")[0].value == 1234
    assert convert_column("1,234", "2,5")[0].value == 1.234


def test_other_cells_stay_text():
    texts = ["=1+1", "{=A1}", "@SUM(A1)", "-A1", "007", "1234567890123456", "+442079460000"]
    texts += ["2026-02-30", "03/04/2026", "1e5", "nan"]
    assert [(cell.value, cell.data_type) for cell in convert_column(*texts)] == [
        (text, "s") for text in texts
    ]


def test_a_cell_over_the_limit_of_excel_is_refused():
    with pytest.raises(LeanchatError, match="32,767"):
        convert_column("x" * 32_768)


def test_slides_continue_instead_of_overflowing():
    items = [f"Item {number}" for number in range(30)]
    markdown = "# Deck\n\nSubtitle\n\n## List\n" + "".join(f"- {item}\n" for item in items)
    markdown += "\n## Table\n| Name |\n|---|\n" + "".join(f"| {item} |\n" for item in items)
    deck = pptx.Presentation(convert_to_file(".pptx", f"{markdown}\n## Chart\n{CHART}"))
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert titles == ["Deck", *["List"] * 3, *["Table"] * 3, "Chart"]
    assert deck.slides[0].slide_layout.name == "Title Slide"
    bodies = [slide.shapes[1] for slide in deck.slides]
    assert "\n".join(body.text for body in bodies[1:4]).split("\n") == items
    tables = [[cell.text for cell in body.table.iter_cells()] for body in bodies[4:7]]
    assert [table[0] for table in tables] == ["Name"] * 3
    assert [cell for table in tables for cell in table[1:]] == items
    assert all(body.top + body.height <= deck.slide_height for body in bodies)


def test_a_chart_or_image_that_fails_stays_as_text_with_its_reason():
    markdown = f"![The logo](my%20logo.png) ![Remote](https://example.org/a.png)\n\n{CHART}"
    assert list_resource_names(markdown) == (["my logo.png"], ["q1"])
    resources = Resources(errors={"my logo.png": "No logo.", "q1": "No data."})
    document = convert_markdown(".docx", markdown, resources)
    assert document.problems == ["No logo.", "No data."]
    texts = [paragraph.text for paragraph in docx.Document(io.BytesIO(document.data)).paragraphs]
    assert texts == ["The logo", " Remote", CHART.split("\n")[1]]


def test_a_footnote_keeps_its_label():
    document = docx.Document(convert_to_file(".docx", "It rose.[^1]\n\n[^1]: In euros."))
    assert [paragraph.text for paragraph in document.paragraphs] == ["It rose.[1]", "[1] In euros."]


MARKDOWN_FRAGMENTS = [
    *("# ", "- ", "0. ", "> ", "\n", "\n\n", "    ", "```", "---", "**", "~~", "`", "$$", "\x0b"),
    *("| a | b |\n|-|:-:|\n|", "|", "[a](https://e.org)", "[](https://e.org)", "- [x] ", "&#1;"),
    *("[^1]", "[^1]: ", "\ud800", "<br>", "=1", "말"),
]


@settings(max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(MARKDOWN_FRAGMENTS), max_size=20).map("".join))
def test_any_markdown_converts_and_keeps_its_text(markdown):
    for suffix in (".docx", ".xlsx", ".pptx"):
        data = convert_markdown(suffix, f"Sentinel\n\n{markdown}", Resources()).data
        archive = zipfile.ZipFile(io.BytesIO(data))
        assert any(b"Sentinel" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('=1+1,"@A1,x",-A1;+1-2\t=B', "'=1+1,\"'@A1,x\",'-A1;'+1-2\t'=B"),
        ("a;b\n-1,5+A1;-1,5\n=,;x", "a;b\n'-1,5+A1;-1,5\n'=,;x"),
        ("a,b\n-1,x\n-2,-3", "a,b\n-1,x\n-2,-3"),
        ('-5,+1.5e3,"-1,234.50",-3%,-,a=b,"a,=b"', '-5,+1.5e3,"-1,234.50",-3%,-,a=b,"a,=b"'),
    ],
)
def test_csv_formulas_are_escaped_and_numbers_are_not(text, expected):
    assert escape_csv_formulas(text) == expected


def test_a_formula_that_the_csv_already_had_is_kept():
    assert escape_csv_formulas("=A1,=B1", previous_text="x,=A1") == "=A1,'=B1"


@given(st.lists(st.text('=+-@"a1,;\n '), min_size=1), st.sampled_from(",;\t"))
def test_no_field_of_an_escaped_csv_is_a_formula(fields, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerow(fields)
    [row] = csv.reader(io.StringIO(escape_csv_formulas(file.getvalue())), delimiter=delimiter)
    assert [field.replace("'", "") for field in row] == fields
    assert not [field for field in row if len(field) > 1 and field[0] in "=@"]
