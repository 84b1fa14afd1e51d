import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls

from leanchat.core.errors import LeanchatError
from leanchat.documents.readers import extract_attachment
from tests.documents.office.builders import (
    FILES_DIRECTORY,
    SUPERSCRIPT,
    append_xml,
    create_docx,
    create_zip,
    edit_part,
    format_run,
    read_zip,
)
from tests.documents.samples import create_image, save_to_bytes

POWER = format_run("10") + format_run("9", SUPERSCRIPT)


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf"])
def test_features_are_kept_in_every_format(read_features, suffix):
    file = read_features(suffix)
    for expected in (
        "2 × 10<sup>6</sup> in H<sub>2</sub>O",
        "Styled m<sup>3</sup>",
        "[hidden: Draft wording]",
        "Dose 50 µg in 20 µl",
        "It is ~~not~~ due [hidden: yet]",
        "Pay <del>10</del><ins>20</ins>",
        "by Reviewer",
        "Too high?",
        "[our form](https://example.com/x)",
        "| Area | Unit |\n|---|---|\n| 5 | m<sup>2</sup> |\n\n[Image 1]",
        "[Header]\n\nScale 10<sup>3</sup>",
        "[Footer]\n\nConfidential",
    ):
        assert expected in file.text
    assert [(image.width, image.height) for image in file.images] == [(80, 60)]
    assert [notice.split(" are ")[0].split(" is ")[0] for notice in file.notices] == [
        "Hidden text",
        "Tracked changes",
    ]


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (POWER + format_run("9", SUPERSCRIPT), "10<sup>99</sup>"),
        (format_run("a", '<w:vanish w:val="0"/>'), "a"),
        (format_run("2", f"<w:vanish/>{SUPERSCRIPT}"), "[hidden: <sup>2</sup>]"),
        (format_run("6", '<w:position w:val="8"/>'), "<sup>6</sup>"),
        (
            "<m:oMath><m:r><w:del><m:t>a</m:t></w:del></m:r>"
            "<m:r><w:ins><m:t>b</m:t></w:ins></m:r></m:oMath>",
            "$b$",
        ),
        (f"{format_run('c')}<w:del><m:oMath><m:r><m:t>a</m:t></m:r></m:oMath></w:del>", "c"),
        ("<w:r><w:t>A</w:t><w:noBreakHyphen/><w:t>17</w:t></w:r>", "A-17"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
        (
            f"<w:r><w:ruby><w:rt>{format_run('かん')}</w:rt>"
            f"<w:rubyBase>{format_run('漢')}</w:rubyBase></w:ruby></w:r>",
            "漢",
        ),
        (
            "<w:r><w:pict><v:shape><v:textbox><w:txbxContent>"
            f"<w:p>{POWER}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
            "10<sup>9</sup>",
        ),
        ('<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>', "DRAFT"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox>'
            '</w:ffData></w:fldChar></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>',
            "☒",
        ),
    ],
)
def test_word_run_is_kept(xml, expected):
    assert extract_attachment("a.docx", create_docx(xml)).text.splitlines()[-1] == expected


def test_word_footnote_is_tied_to_its_sentence():
    document = docx.Document()
    reference = '<w:r><w:footnoteReference w:id="5"/></w:r>'
    append_xml(document.add_paragraph(), format_run("One."), reference, format_run(" Two."))
    xml = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="5"><w:p>{POWER}</w:p></w:footnote>'
    content = f"{xml}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, content)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    file = extract_attachment("a.docx", save_to_bytes(document.save))
    assert (file.text, file.notices) == ("One.[^1] Two.\n\n[^1]: 10<sup>9</sup>", ())


def test_word_footer_keeps_its_link():
    document = docx.Document()
    footer = document.sections[0].footer
    link_id = footer.part.relate_to("https://example.com/f", RELATIONSHIP_TYPE.HYPERLINK, True)
    append_xml(footer.paragraphs[0], f'<w:hyperlink r:id="{link_id}">{POWER}</w:hyperlink>')
    text = extract_attachment("a.docx", save_to_bytes(document.save)).text
    assert text == "[Footer]\n\n[10<sup>9</sup>](https://example.com/f)"


def test_word_table_row_in_a_content_control_is_kept(feature_files):
    def wrap_rows(xml):
        xml = xml.replace(b"<w:tr>", b"<w:sdt><w:sdtContent><w:tr>")
        return xml.replace(b"</w:tr>", b"</w:tr></w:sdtContent></w:sdt>")

    data = edit_part(feature_files["docx"], "word/document.xml", wrap_rows)
    assert "| 5 | m<sup>2</sup> |" in extract_attachment("a.docx", data).text


def test_word_embedded_object_is_reported():
    file = extract_attachment("a.docx", create_docx("<w:r><w:object/></w:r>"))
    assert file.notices == ("Embedded files, objects, audio or video are left out.",)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"10\super 6\nosupersub  m{\sub\'e9}", "10<sup>6</sup> m<sub>é</sub>"),
        (r"a{\super\chftn{\footnote\pard b}}", "a[^1]\n\n[^1]: b"),
        (r'{\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1\fs24}}g', "µg"),
        (r"{\listtext\pard 1.2\tab}\ilvl1\ls1 a\par", "1.2 a"),
        (r"{\listtext\pard \u31532?\u20108?\tab}\ls1 a\par", "第二 a"),
        (r"{\f1 W\'b1\u-3987?}", "Ω±µ"),
        (r"{\super\uc2\u54620\'c7\'d1}", "<sup>한</sup>"),
    ],
)
def test_rtf_text_is_kept(source, expected):
    header = r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\froman\fcharset2{\*\panose 05}Symbol;}}"
    assert extract_attachment("a.rtf", f"{header}{source}}}".encode()).text == expected


def test_truncated_rtf_is_reported():
    file = extract_attachment("a.rtf", rb"{\rtf1 It is {\b no")
    assert file.notices == ("The file ends early, so its end may be missing.",)
    assert file.text.endswith("It is **no**")


def create_epub(chapter, **extra_parts):
    parts = read_zip((FILES_DIRECTORY / "book.epub").read_bytes())
    path = next(path for path, content in parts.items() if b"left at dawn" in content)
    return create_zip(parts | {path: chapter} | extra_parts)


def test_epub_keeps_marks_entities_and_images():
    chapter = (
        "<html><head><style>.up { vertical-align: super } p.note { display: none }</style></head>"
        '<body><p>10<sup>6</sup>&nbsp;&times; m<span class="up">2</span> & more</p>'
        '<p class="note">Answer</p><img src="/map.png" alt="Map"/></body></html>'
    )
    file = extract_attachment("a.epub", create_epub(chapter, **{"map.png": create_image()}))
    assert file.text.endswith(
        "10<sup>6</sup> × m<sup>2</sup> & more\n\n[hidden: Answer]\n\n[Image 1: Map]"
    )
    assert len(file.images) == 1


@pytest.mark.parametrize(
    ("extra_parts", "cause"), [({}, "damaged"), ({"META-INF/encryption.xml": "<a/>"}, "DRM")]
)
def test_unreadable_epub_chapter_is_an_error(extra_parts, cause):
    with pytest.raises(LeanchatError, match=cause):
        extract_attachment("a.epub", create_epub("<html><body><p>It is no", **extra_parts))


def test_rtf_floating_picture_is_kept_without_its_fallback():
    picture = rf"{{\pict\pngblip {create_image().hex()}}}"
    shape = rf"{{\shp{{\*\shpinst{{\sp{{\sn pib}}{{\sv {picture}}}}}}}}}"
    source = rf"{{\rtf1 {shape}{{\nonshppict{{\pict\wmetafile8 0100}}}}}}"
    assert extract_attachment("a.rtf", source.encode()).text == "[Image 1]"


def test_word_clause_takes_its_level_from_its_style():
    def move_level_to_style(parts):
        level, style = b'<w:ilvl w:val="1"/>', b'<w:pStyle w:val="Clause"/>'
        parts["word/document.xml"] = parts["word/document.xml"].replace(
            b"<w:numPr>" + level, style + b"<w:numPr>"
        )
        assert level not in parts["word/document.xml"]
        definition = b'<w:style w:styleId="Clause"><w:pPr><w:numPr>%b</w:numPr></w:pPr></w:style>'
        end_tag = b"</w:styles>"
        styles = parts["word/styles.xml"].replace(end_tag, definition % level + end_tag)
        return parts | {"word/styles.xml": styles}

    parts = move_level_to_style(read_zip((FILES_DIRECTORY / "clause_numbers.docx").read_bytes()))
    assert "7.2 The landlord" in extract_attachment("a.docx", create_zip(parts)).text


def test_word_lists_with_one_definition_share_their_count():
    document = docx.Document()
    numbering = document.part.numbering_part.element
    first_list = numbering.num_having_numId(
        document.styles["List Number"].element.pPr.numPr.numId.val
    )
    second_list = numbering.add_num(first_list.abstractNumId.val)
    document.add_paragraph("Rent", "List Number")
    properties = document.add_paragraph("Notice")._p.get_or_add_pPr()
    properties.get_or_add_numPr().get_or_add_numId().val = second_list.numId
    assert extract_attachment("a.docx", save_to_bytes(document.save)).text == "1. Rent\n2. Notice"
