"""Builds documents for the tests.

`python -m tests.documents.office.builders` saves the three feature documents in the other formats,
with LibreOffice, as `files/features.zip`.
"""

import io
import subprocess
import tempfile
import zipfile
from pathlib import Path

import docx
import pptx
import xlsxwriter
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.documents.samples import create_image, save_to_bytes

FILES_DIRECTORY = Path(__file__).with_name("files")
SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'


def format_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def append_xml(paragraph, *fragments):
    namespaces = f'{nsdecls("w", "m", "r")} xmlns:v="urn:schemas-microsoft-com:vml"'
    paragraph._p.extend(parse_xml(f"<w:p {namespaces}>{''.join(fragments)}</w:p>"))


def create_docx(*fragments):
    document = docx.Document()
    append_xml(document.add_paragraph(), *fragments)
    return save_to_bytes(document.save)


def create_xlsx(fill_sheet):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        fill_sheet(workbook.add_worksheet("Data"), workbook.add_format)
    return buffer.getvalue()


def create_zip(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in parts.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def edit_part(data, path, edit):
    parts = read_zip(data)
    return create_zip(parts | {path: edit(parts[path])})


def create_feature_docx():
    document = docx.Document()
    run = format_run

    def add_paragraph(*fragments):
        append_xml(document.add_paragraph(), *fragments)

    subscript = '<w:vertAlign w:val="subscript"/>'
    add_paragraph(run("2 × 10"), run("6", SUPERSCRIPT), run(" in H"), run("2", subscript), run("O"))
    document.styles.add_style("Raised", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    power_style = document.styles.add_style("Power", WD_STYLE_TYPE.CHARACTER)
    power_style.base_style = document.styles["Raised"]
    document.add_paragraph("Styled m").add_run("3", "Power")
    document.styles.add_style("Internal", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.add_paragraph("Draft wording", "Internal")
    add_paragraph(
        run("Dose 50 "),
        '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>',
        run("g in 20 "),
        run("m", '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'),
        run("l"),
    )
    add_paragraph(run("It is "), run("not", "<w:strike/>"), run(" due"), run(" yet", "<w:vanish/>"))
    revision = 'w:author="Editor" w:date="2026-01-01T00:00:00Z"'
    add_paragraph(
        run("Pay "),
        f'<w:del w:id="1" {revision}><w:r><w:delText>10</w:delText></w:r></w:del>',
        f'<w:ins w:id="2" {revision}>{run("20")}</w:ins>',
    )
    document.add_comment(document.add_paragraph().add_run("The sum"), "Too high?", "Reviewer")
    link_id = document.part.relate_to("https://example.com/x", RELATIONSHIP_TYPE.HYPERLINK, True)
    add_paragraph(f'<w:hyperlink r:id="{link_id}">{run("our form")}</w:hyperlink>')
    table = document.add_table(3, 2)
    table.cell(0, 0).text, table.cell(0, 1).text, table.cell(2, 0).text = "Area", "Unit", "5"
    append_xml(table.cell(2, 1).paragraphs[0], run("m"), run("2", SUPERSCRIPT))
    document.add_picture(io.BytesIO(create_image(size=(80, 60))))
    section = document.sections[0]
    append_xml(section.header.paragraphs[0], run("Scale 10"), run("3", SUPERSCRIPT))
    section.footer.paragraphs[0].text = "Confidential"
    return save_to_bytes(document.save)


def create_feature_pptx():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text = "Plan"
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    for text in ("10", "6", " at 50 ", "m", "g, see ", "the site"):
        paragraph.add_run().text = text
    paragraph.runs[1]._r.get_or_add_rPr().set("baseline", "30000")
    paragraph.runs[3].font.name = "Symbol"
    paragraph.runs[5].hyperlink.address = "https://example.com/p"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = "Backup"
    slide._element.set("show", "0")
    slide.shapes.add_picture(io.BytesIO(create_image(size=(80, 60))), 0, 0)
    chart = CategoryChartData()
    chart.categories = ["May", "June", "July"]
    chart.add_series("Sold", (3, None, 5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 2_000_000, 4_000_000, 3_000_000, chart)
    return save_to_bytes(presentation.save)


def create_feature_xlsx():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet("Loan")
        sheet.write_row(0, 0, ["Rate", "Fee", "Cost", "Account", "Time"])
        codes = ("0.0%", "£#,##0.00", "0.00", "000000", "[h]:mm:ss")
        for column, value in enumerate((0.035, 250, 3.14159, 4711, 37.5 / 24)):
            sheet.write(1, column, value, workbook.add_format({"num_format": codes[column]}))
        sheet.write_comment("B2", "Estimate", {"author": ""})
        sheet.write_row(2, 0, ["Old", 1])
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(2, 2, options={"hidden": True})
        sheet.write("A4", "Paid", workbook.add_format({"font_strikeout": True}))
        sheet.write_rich_string("B4", "10", workbook.add_format({"font_script": 1}), "6")
        sheet.write_url("D4", "https://example.com/s", string="Site")
        sheet.write("E4", 46_024, workbook.add_format({"num_format": "dd/mm/yy"}))
        sheet.write("A5000", "a|b")
        sheet.set_header('&L&"Arial,Bold"Offer')
        hidden_sheet = workbook.add_worksheet("Internal")
        hidden_sheet.write_row(0, 0, ["Roof", 6500])
        hidden_sheet.hide()
    return buffer.getvalue()


FEATURE_DOCUMENTS = {
    "docx": (create_feature_docx, ("doc", "odt", "rtf")),
    "pptx": (create_feature_pptx, ("ppt", "odp")),
    "xlsx": (create_feature_xlsx, ("xls", "ods")),
}


def main():
    converted = {}
    with tempfile.TemporaryDirectory() as directory:
        for source_suffix, (create_document, suffixes) in FEATURE_DOCUMENTS.items():
            source = Path(directory, f"features.{source_suffix}")
            source.write_bytes(create_document())
            for suffix in suffixes:
                command = ["soffice", "--headless", "--convert-to", suffix, source.name]
                subprocess.run(command, cwd=directory, check=True)
                converted[f"features.{suffix}"] = source.with_suffix(f".{suffix}").read_bytes()
    (FILES_DIRECTORY / "features.zip").write_bytes(create_zip(converted))


if __name__ == "__main__":
    main()
