import io
import re

import openpyxl
import pytest

from leanchat.documents import attachments
from leanchat.documents.office import opendocument, workbook
from leanchat.documents.office.number_formats import append_exact_value, format_numbers
from leanchat.documents.readers import extract_attachment
from tests.documents.office.builders import create_xlsx, edit_part
from tests.documents.samples import create_image, save_to_bytes

FEATURE_TABLE = """\
| Rate | Fee | Cost [hidden column] | Account | Time |
|---|---|---|---|---|
| 3.5% | £250.00 [Comment: Estimate] | 3.14 (=3.14159) | 004711 | 37:30:00 |
| [hidden row] Old | 1 |  |  |  |
| ~~Paid~~ | 10<sup>6</sup> |  | [Site](https://example.com/s) | 2026-01-02 |
| a\\|b |  |  |  |  |

[Header] Offer
"""


def read_sheet(fill_sheet):
    return extract_attachment("a.xlsx", create_xlsx(fill_sheet))


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_features_are_kept_in_every_format(read_features, suffix):
    file = read_features(suffix)
    assert f"## Loan\n\n{FEATURE_TABLE}" in file.text
    assert "## Internal (hidden)\n\n| Roof | 6500 |" in file.text
    assert file.notices == (
        "Hidden rows or columns of Loan are included, marked as hidden.",
        "The hidden sheet Internal is included, marked as hidden.",
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: re.sub(rb'<c (r="\w+") ([^>/]*)', rb"<c \2 \1", xml),
        lambda xml: re.sub(rb'<c r="[A-E][125]+"', b"<c", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b"><", b">\n  <"),
    ],
    ids=["attribute order", "no references", "namespace prefix", "indented"],
)
def test_text_is_independent_of_the_xml_serialization(feature_files, read_features, edit):
    data = edit_part(feature_files["xlsx"], "xl/worksheets/sheet1.xml", edit)
    assert extract_attachment("a.xlsx", data).text == read_features("xlsx").text


@pytest.mark.parametrize(
    ("number_format", "value", "expected"),
    [
        ("0%", 0.07, "7%"),
        ("0%", 0.075, "8% (=0.075)"),
        ("#,##0.00 €", 1234.5, "1,234.50 €"),
        ("#,##0;(#,##0)", -1200, "(1,200)"),
        ("0;[Red]0", -3, "3 (=-3)"),
        ('#,##0,"k"', 5000, "5k (=5000)"),
        ("0.00E+00", 1230, "1.23E+03"),
        ("000-0000", 5550100, "555-0100"),
        ("# ?/?", 1.5, "1 1/2 (=1.5)"),
        (";;;", 5, "(=5)"),
        ('"$"0" *"', 5, "$5 *"),
        (10, 0.125, "12.50%"),
    ],
)
def test_number_is_displayed_without_losing_its_value(number_format, value, expected):
    assert format_numbers([(number_format, value)]) == [expected]


@pytest.mark.parametrize(
    ("displayed", "value", "expected"),
    [("1.234,50 €", 1234.5, "1.234,50 €"), ("1 235", 1234.5, "1 235 (=1234.5)")],
)
def test_exact_value_is_compared_in_any_locale(displayed, value, expected):
    assert append_exact_value(displayed, value) == expected


def test_format_with_too_many_numbers_is_reported(monkeypatch):
    def fill_sheet(sheet, add_format):
        sheet.write_column(0, 0, [0.1, 0.2, 0.3], add_format({"num_format": "0%"}))
        sheet.write_column(0, 1, [7, 7, 7], add_format({"num_format": "000"}))

    monkeypatch.setattr(workbook, "MAX_FORMATTED_NUMBER_COUNT", 2)
    file = read_sheet(fill_sheet)
    assert "| 0.2 | 007 |" in file.text
    assert "0.3 stands for 30%" in file.notices[0]


def test_distant_cells_cost_no_space():
    def fill_sheet(sheet, add_format):
        sheet.write("A1", "near")
        sheet.write("XFD1048576", 0.5, add_format({"num_format": "0%"}))

    assert read_sheet(fill_sheet).text == "## Data\n\n| near |  |\n|---|---|\n|  | 50% |"


def test_formula_without_a_saved_value_is_shown_with_cell_labels():
    book = openpyxl.Workbook()
    book.active["B3"], book.active["C3"] = 2, '=IF(B3<3,"a","b")'
    file = extract_attachment("a.xlsx", save_to_bytes(book.save))
    assert file.text.endswith('|  | B | C |\n|---|---|---|\n| 3 | 2 | =IF(B3<3,"a","b") |')
    assert file.notices == ("Formulas without a saved value are shown as formulas.",)


def test_placeholder_zero_of_an_uncalculated_formula_is_not_a_value():
    def fill_sheet(sheet, _):
        sheet.write_row(0, 0, [2, "=A1*2"])
        sheet.write_formula("C1", "=1/0", value="#DIV/0!")
        sheet.write_formula("D1", '=HYPERLINK("https://example.com","Go")', value="Go")

    assert "| 2 | =A1*2 | #DIV/0! | [Go](https://example.com) |" in read_sheet(fill_sheet).text


def test_drawings_follow_the_cells():
    def fill_sheet(sheet, _):
        options = {"image_data": io.BytesIO(create_image()), "description": "Logo"}
        sheet.insert_image("A1", "logo.png", options)
        sheet.insert_textbox("A9", "Net\nof tax")

    file = read_sheet(fill_sheet)
    assert (file.text, len(file.images)) == ("## Data\n\n[Image 1: Logo]\n\nNet of tax", 1)


def test_large_opendocument_spreadsheet_gives_values_with_a_notice(read_features, monkeypatch):
    monkeypatch.setattr(opendocument, "MAX_ANNOTATED_SPREADSHEET_BYTES", 0)
    file = read_features("ods")
    assert "| 0.035 | 250 | 3.14159 | 4711 | PT37H30M00S |" in file.text
    assert file.notices[0].startswith("Only cell values are read.")


def test_integer_of_16_digits_is_exact():
    file = read_sheet(lambda sheet, _: sheet.write_row(0, 0, [1234567890123456, 0.1 + 0.7]))
    assert "| 1234567890123456 | 0.8 |" in file.text


def test_concurrent_summary_equals_the_sequential_one(monkeypatch):
    data = create_xlsx(lambda sheet, _: sheet.write_column(0, 0, ["Amount", *range(20_000)]))
    expected = attachments.parse_attachment("a.xlsx", data)
    monkeypatch.setattr(attachments, "LARGE_WORKBOOK_BYTES", 0)
    assert attachments.parse_attachment("a.xlsx", data) == expected
    assert expected.table_row_count == 20_000
