import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.errors import LeanchatError
from leanchat.documents.office import package
from leanchat.documents.readers import extract_attachment
from tests.documents.office.builders import FILES_DIRECTORY, create_zip, edit_part, read_zip

EXPECTED_TEXTS = {
    "equation.docx": r"Each heir gets $\frac{1}{2}$ of ${10}^{4}$ euros.",
    "superscript.docx": "2 × 10<sup>6</sup> cells",
    "struck_word.docx": "The deposit is ~~not~~ refundable.",
    "clause_numbers.docx": "7.2 The landlord gives six.",
    "number_formats.xlsx": "| 3.5% | £250.00 | 004711 |",
    "hidden_sheet.xlsx": "## Sheet2 (hidden)\n\n| Item | Cost |\n|---|---|\n| Roof | 6500 |",
    "diagram.pptx": "How to join\n\n[Diagram]\n- Apply\n- Interview\n- Trial day",
    "3d_chart.pptx": "|  | Spring | Autumn |\n|---|---|---|\n| Amount | 320 | 410 |",
    "strict.docx": "The meeting is on the fifth floor.",
    "dangling_relationship.docx": "The budget was approved.",
    "irregular_styles.xlsx": "| A-17 | 88 |",
    "book.epub": "The ferry left at dawn.",
    "old_workbook.xls": "| Bakery | 7.8 |",
    "code_page.rtf": "Le café coûte 3 €.",
    "link.docx": "Sign up on [our form](https://example.com/signup)",
    "comment.xlsx": "| Paint | 120 [Comment: Estimate, without tax.] |",
}


@pytest.mark.parametrize(("name", "expected"), EXPECTED_TEXTS.items())
def test_file_keeps_its_meaning_without_a_suffix(name, expected):
    assert expected in extract_attachment("download", (FILES_DIRECTORY / name).read_bytes()).text


@pytest.mark.parametrize("suffix", ["docx", "pptx", "xlsx"])
def test_strict_file_equals_the_transitional_one(feature_files, read_features, suffix):
    pattern = rb"http://schemas.openxmlformats.org/(\w+ml|officeDocument)/2006/"
    strict_parts = {
        path: re.sub(pattern, rb"http://purl.oclc.org/ooxml/\1/", content)
        for path, content in read_zip(feature_files[suffix]).items()
    }
    strict_file = extract_attachment(f"a.{suffix}", create_zip(strict_parts))
    assert strict_file.text == read_features(suffix).text


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("docx", "word/document.xml"),
        ("docx", "word/comments.xml"),
        ("docx", "word/styles.xml"),
        ("pptx", "ppt/slides/slide2.xml"),
        ("pptx", "ppt/notesSlides/notesSlide1.xml"),
        ("xlsx", "xl/worksheets/sheet1.xml"),
        ("xlsx", "xl/sharedStrings.xml"),
        ("odt", "content.xml"),
        ("ods", "content.xml"),
    ],
)
def test_truncated_part_is_an_error(feature_files, suffix, path):
    data = edit_part(feature_files[suffix], path, lambda xml: xml[: len(xml) * 3 // 4])
    with pytest.raises(LeanchatError, match=f"^a.{suffix} is damaged"):
        extract_attachment(f"a.{suffix}", data)


def test_encrypted_opendocument_file_is_named_as_such(feature_files):
    entry = b"<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
    end_tag = b"</manifest:manifest>"
    data = edit_part(
        feature_files["odt"], "META-INF/manifest.xml", lambda x: x.replace(end_tag, entry + end_tag)
    )
    with pytest.raises(LeanchatError, match=r"^a.odt is encrypted"):
        extract_attachment("a.odt", data)


def test_part_above_the_size_limit_is_rejected(feature_files, monkeypatch):
    monkeypatch.setattr(package, "MAX_XML_BYTES", 1_000_000)
    data = edit_part(feature_files["docx"], "word/document.xml", lambda xml: xml + b" " * 10**6)
    with pytest.raises(LeanchatError, match="unpacks to more than the limit of 1 MB"):
        extract_attachment("a.docx", data)


@pytest.mark.parametrize(
    ("data", "expected"),
    [(b"<table><tr><th>Rent</th><th>7</th></tr></table>", "| Rent | 7 |"), (b"a\tb\r\n", "a\tb")],
)
def test_text_with_the_suffix_of_an_old_format_is_read(data, expected):
    assert expected in extract_attachment("export.xls", data).text


def test_old_document_that_cannot_be_upgraded_is_read_with_a_notice(feature_files, monkeypatch):
    def reject_file(*arguments):
        raise ValueError

    monkeypatch.setattr("doc2docx.convert", reject_file)
    file = extract_attachment("a.doc", feature_files["doc"])
    assert "It is ~~not~~ due" in file.text
    assert file.notices[0].startswith("Only the main text")


@given(
    st.sampled_from(["code_page.rtf", "old_workbook.xls", "book.epub"]),
    st.floats(0, 1),
    st.binary(min_size=1, max_size=8),
)
def test_corrupt_file_yields_text_or_an_error_with_its_name(name, fraction, noise):
    data = (FILES_DIRECTORY / name).read_bytes()
    offset = int(fraction * len(data))
    try:
        result = extract_attachment(name, data[:offset] + noise + data[offset + len(noise) :]).name
    except LeanchatError as error:
        result = error.message
    assert result.startswith(name)


def test_part_names_may_have_backslashes(feature_files, read_features):
    parts = {path.replace("/", "\\"): xml for path, xml in read_zip(feature_files["xlsx"]).items()}
    assert extract_attachment("a.xlsx", create_zip(parts)).text == read_features("xlsx").text


def read_opendocument(kind, body):
    names = ("office", "style", "text", "table", "drawing")
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names
    )
    content = (
        f"<office:document-content {namespaces}><office:automatic-styles>"
        '<style:style style:name="T" style:family="text">'
        '<style:text-properties style:text-line-through-type="single"/></style:style>'
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    parts = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    return extract_attachment("download", create_zip(parts)).text


@pytest.mark.parametrize(
    ("kind", "template", "expected"),
    [
        (
            "spreadsheet",
            '<table:table table:name="A"><table:table-row><table:table-cell>{}'
            "</table:table-cell></table:table-row></table:table>",
            "| is ~~not~~ |",
        ),
        ("text", "<text:p><office:annotation>{}</office:annotation></text:p>", ": is ~~not~~]"),
        ("text", "<text:p>It<drawing:rect>{}</drawing:rect></text:p>", "It is "),
        (
            "presentation",
            '<drawing:page><drawing:rect drawing:display="none">{}</drawing:rect></drawing:page>',
            "[hidden: is ",
        ),
    ],
)
def test_opendocument_text_keeps_its_meaning_in_each_container(kind, template, expected):
    paragraph = '<text:p>is <text:span text:style-name="T">not</text:span></text:p>'
    assert expected in read_opendocument(kind, template.format(paragraph))
