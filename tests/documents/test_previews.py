"""The content of the results pane, and the links that name a file."""

import io

import docx
import openpyxl
import PIL.Image
import pytest

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import ImagePart
from leanchat.documents import previews
from leanchat.documents.markdown.file_links import list_linked_paths, parse_file_link
from leanchat.documents.result_file import ResultFile
from leanchat.tools.file_names import create_file_name


def create_preview(name, data):
    return previews.create_preview(ResultFile(name, len(data), data=data))


@pytest.mark.parametrize(
    ("url", "expected_path"),
    [
        ("out/my%20memo.docx", "out/my memo.docx"),
        ("main.py:12:3", "main.py"),
        ("/src/main.py#L10-L20", "/src/main.py"),
        ("file:///home/a.txt", "/home/a.txt"),
        ("file:///C:/a.txt", "C:/a.txt"),
        ("sandbox:/mnt/data/a.png", "/mnt/data/a.png"),
        *(
            (url, "")
            for url in (
                *("https://example.com/a.pdf", "www.example.com", "#section", "tel:123", "here"),
                *("javascript:a.b", "file://host/a.txt", "//host/a.txt", "%5C%5Chost%5Ca.txt"),
            )
        ),
    ],
)
def test_link_is_parsed_to_a_path(url, expected_path):
    assert parse_file_link(url) == expected_path


def test_inline_and_reference_links_are_listed():
    markdown = '[a](<a b.txt>) ![b](b(1).png "Title") [c](https://example.com)\n\n[d]: d.csv'
    assert list_linked_paths(markdown) == ["a b.txt", "b(1).png", "d.csv"]


@pytest.mark.parametrize(
    ("path", "expected_name"),
    [("..\\a/b.md", "b.md"), ("..", "file"), ("NUL.txt", "_NUL.txt"), ("a\u202eb:c", "a_b_c")],
)
def test_stored_file_gets_a_portable_name(path, expected_name):
    assert create_file_name(path) == expected_name


def test_code_that_contains_a_fence_stays_one_block():
    assert create_preview("a.py", b"```\n# x\n").blocks == ["````python\n```\n# x\n````"]


def test_long_text_is_truncated_with_a_notice():
    preview = create_preview("a.md", b"word " * 50_000)
    assert len(preview.blocks[0]) == previews.MAX_TEXT_CHARACTERS
    assert preview.notices == ["Only the first 200,000 characters are shown."]


def test_delimited_file_is_padded_and_truncated():
    [sheet] = create_preview("a.csv", b'a;b\n"1;5";2\n3\n' + b"4;5\n" * 3000).sheets
    assert sheet.rows[:3] == [["a", "b"], ["1;5", "2"], ["3", ""]]
    assert (len(sheet.rows), sheet.is_truncated) == (previews.MAX_ROW_COUNT + 1, True)


def test_workbook_has_a_table_for_each_sheet_with_cells():
    workbook = openpyxl.Workbook()
    workbook.create_sheet("Rates").append(["a|b", "*c*", 0.25])
    workbook["Rates"]["C1"].number_format = "0%"
    workbook.create_sheet("Other").append(["x"])
    workbook.save(buffer := io.BytesIO())
    sheets = create_preview("a.xlsx", buffer.getvalue()).sheets
    assert sheets == [("Rates", [["a|b", "*c*", "25%"]], False), ("Other", [["x"]], False)]


def test_picture_of_a_document_replaces_its_marker():
    PIL.Image.new("RGB", (200, 100), "red").save(picture := io.BytesIO(), "PNG")
    document = docx.Document()
    document.add_paragraph("Before")
    document.add_picture(picture)
    document.add_paragraph("After")
    document.save(buffer := io.BytesIO())
    before, image, after = create_preview("a.docx", buffer.getvalue()).blocks
    assert (before.strip(), type(image), after.strip()) == ("Before", ImagePart, "After")


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xlsx", "a.png"])
def test_damaged_file_raises_an_error_that_names_it(name):
    with pytest.raises(LeanchatError, match=name):
        create_preview(name, b"\0\1\2" * 100)
