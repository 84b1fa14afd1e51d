"""Creates sample documents, where possible with a library other than the one that reads them."""

import io

import docx
import PIL.Image
import pptx
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.pdfgen.canvas import Canvas


def save_to_bytes(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def create_pdf(pages, encrypt=None):
    canvas = Canvas(io.BytesIO(), encrypt=encrypt)
    for page in pages:
        text = canvas.beginText(40, 800)
        text.textLines(page)
        canvas.drawText(text)
        canvas.showPage()
    return canvas.getpdfdata()


def create_word_document():
    document = docx.Document()
    document.add_heading("회의록", 2)
    document.add_paragraph("Before the table.")
    table = document.add_table(2, 2)
    for index, text in enumerate(["Item", "Price", "a|b", "4"]):
        table.cell(*divmod(index, 2)).text = text
    document.add_paragraph("After it", "List Bullet")
    document.sections[0].footer.paragraphs[0].text = "Confidential"
    return document


def create_excel_file():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet("Sales")
        sheet.write_row(0, 0, ["Day", "Amount", "Twice"])
        sheet.write(1, 0, 46_024, workbook.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write(1, 1, 0.1 + 0.2)
        sheet.write_formula(1, 2, "=B2*2", value=0.6)
        workbook.add_worksheet("Notes").write(4, 1, "late")
    return buffer.getvalue()


def create_powerpoint_file():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = "Plan"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Cell"
    chart = CategoryChartData()
    chart.categories = ["May", "June"]
    chart.add_series("Sold", (3, 5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, chart)
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    return save_to_bytes(presentation.save)


def create_image(image_format="PNG", size=(8, 4), mode="RGB", color="red", **options):
    return save_to_bytes(
        lambda buffer: PIL.Image.new(mode, size, color).save(buffer, image_format, **options)
    )
