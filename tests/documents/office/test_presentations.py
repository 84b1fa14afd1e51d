import datetime

import pptx
import pytest
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import PP_PLACEHOLDER

from leanchat.documents.readers import extract_attachment
from tests.documents.office.builders import FILES_DIRECTORY, edit_part, read_zip
from tests.documents.samples import save_to_bytes


def read_slide(fill_shapes):
    presentation = pptx.Presentation()
    fill_shapes(presentation.slides.add_slide(presentation.slide_layouts[6]).shapes)
    return extract_attachment("a.pptx", save_to_bytes(presentation.save))


@pytest.mark.parametrize("suffix", ["pptx", "ppt", "odp"])
def test_features_are_kept_in_every_format(read_features, suffix):
    file = read_features(suffix)
    first_slide, second_slide = file.text.split("## Slide 2 (hidden)")
    assert "10<sup>6</sup> at 50 µg, see [the site](https://example.com/p)" in first_slide
    assert first_slide.endswith("> Notes: Speak slowly\n\n")
    assert "Backup" in second_slide
    assert "[Image 1" in second_slide
    assert "Hidden slides are included, marked as hidden: 2." in file.notices


def test_gap_in_a_series_does_not_shift_its_values(read_features):
    assert "| May | June | July |\n|---|---|---|---|\n| Sold | 3 |  | 5 |" in (
        read_features("pptx").text
    )
    assert "| May | 3 |\n| June |  |\n| July | 5 |" in read_features("odp").text


def test_chart_of_an_old_presentation_is_reported(read_features):
    assert read_features("ppt").notices[0].startswith("Some drawings")


def test_error_value_in_a_chart_is_kept(feature_files):
    path = next(path for path in read_zip(feature_files["pptx"]) if "charts/chart" in path)
    data = edit_part(feature_files["pptx"], path, lambda xml: xml.replace(b">5<", b">#N/A<"))
    assert "| Sold | 3 |  | #N/A |" in extract_attachment("a.pptx", data).text


def test_chart_keeps_its_titles_dates_and_number_format():
    def add_chart(shapes):
        data = CategoryChartData(number_format="0%")
        data.categories = [datetime.date(2026, 1, 1)]
        data.add_series("Share", [0.3])
        chart = shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data).chart
        chart.chart_title.text_frame.text = "Sales"
        chart.value_axis.axis_title.text_frame.text = "Of all"

    expected = "[Chart: Sales; Of all]\n\n|  | 2026-01-01 |\n|---|---|\n| Share | 30% |"
    assert read_slide(add_chart).text.endswith(expected)


def test_scatter_chart_keeps_its_points():
    data = XyChartData()
    data.add_series("Load").add_data_point(1.5, 2)
    file = read_slide(lambda shapes: shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, data))
    assert file.text.endswith("|  | 1.5 |\n|---|---|\n| Load | 2 |")


def test_hidden_group_and_struck_table_cell_are_marked():
    def add_shapes(shapes):
        group = shapes.add_group_shape()
        group.shapes.add_textbox(0, 0, 9, 9).text = "Old price"
        group._element.nvGrpSpPr.cNvPr.set("hidden", "1")
        cell = shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0)
        cell.text = "Free"
        cell.text_frame.paragraphs[0].runs[0]._r.get_or_add_rPr().set("strike", "sngStrike")

    file = read_slide(add_shapes)
    assert "[hidden: Old price]\n\n| ~~Free~~ |" in file.text
    assert file.notices == ("Hidden text is included, marked as hidden.",)


def test_diagram_keeps_its_hierarchy():
    data = (FILES_DIRECTORY / "diagram.pptx").read_bytes()
    path = next(path for path, xml in read_zip(data).items() if b"dataModel" in xml[:300])
    points = "".join(
        f'<pt modelId="{name}"><t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></t></pt>'
        for name in ("Sales", "Head", "Legal")
    )
    xml = (
        '<dataModel xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
        f'{points}<cxn srcId="Head" destId="Sales" srcOrd="1"/>'
        '<cxn srcId="Head" destId="Legal" srcOrd="0"/></dataModel>'
    )
    text = extract_attachment("a.pptx", edit_part(data, path, lambda _: xml)).text
    assert text.endswith("- Head\n  - Legal\n  - Sales")


def test_footer_and_layout_text_are_given_once():
    presentation = pptx.Presentation()
    layout = presentation.slide_layouts[6]
    for _ in range(2):
        shapes = presentation.slides.add_slide(layout).shapes
        footer = shapes._spTree.add_placeholder(
            9, "Footer", PP_PLACEHOLDER.FOOTER, "horz", "full", 9
        )
        footer.get_or_add_txBody().p_lst[0].append_text("Draft")
    box = shapes.add_textbox(0, 0, 9, 9)
    box.text = "Internal use"
    layout.shapes._spTree.append(box._element)
    text = extract_attachment("a.pptx", save_to_bytes(presentation.save)).text
    assert text == "## Slide 1\n\n[Footer] Draft\n\n[Template] Internal use\n\n## Slide 2"


def test_ppt_table_keeps_its_columns_around_empty_and_merged_cells():
    data = read_zip((FILES_DIRECTORY / "irregular_tables.zip").read_bytes())["tables.ppt"]
    header = "Sales\n\n|  | May | June |\n|---|---|---|\n| North | 1 | 2 |"
    assert extract_attachment("a.ppt", data).text == (
        f"## Slide 1\n\n{header}\n| South |  | 4 |\n| Total | 7 |  |\n\n"
        f"## Slide 2\n\n{header}\n|  |  | 4 |\n| Total | 7 |  |"
    )
