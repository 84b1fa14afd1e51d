"""Describes the DrawingML objects of Word, Excel and PowerPoint: pictures, charts and diagrams.

anydoc omits scatter charts, shifts the values after a gap in a series, and flattens diagrams.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from leanchat.core.i18n import TranslatableString
from leanchat.documents.office.annotations import (
    Annotator,
    Mark,
    format_chart_caption,
    mark_text,
)
from leanchat.documents.office.number_formats import format_numbers, format_plain_number
from leanchat.documents.office.package import Element, Package, R, Relationship
from leanchat.documents.office.workbook import format_table
from leanchat.documents.symbol_fonts import PRIVATE_USE_SYMBOL, decode_symbol_font

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_NUMBER = re.compile(r"-?\d+(\.\d+)?([Ee][+-]?\d+)?")


def describe_graphic(
    element: Element,
    package: Package,
    relationships: Mapping[str, Relationship],
    annotator: Annotator,
) -> str:
    """Return a placeholder for a `blip`, `imagedata` or `graphicData` element, or "" for none."""
    if element.tag != f"{A}graphicData":
        return _describe_picture(element, package, relationships, annotator)
    for child in element:
        if relationship := relationships.get(child.get(f"{R}id") or child.get(f"{R}dm")):
            if relationship.kind == "chart":
                chart = package.load_xml(relationship.target)
                is_in_workbook = relationship.target.startswith("xl/")
                return annotator.insert_markdown(_format_chart(chart, is_in_workbook))
            if relationship.kind == "diagramData":
                diagram = package.load_xml(relationship.target)
                return annotator.insert_markdown(_format_diagram(diagram))
            annotator.report_embedded_object()
    return ""


def annotate_run(run: Element, is_hidden: bool = False) -> None:
    """Mark the text of an `a:r` element. Its text body may give it default properties."""
    paragraph = run.getparent()
    level = int(next((e.get("lvl", 0) for e in paragraph.iterfind(f"{A}pPr")), 0)) + 1
    attributes: dict[str, str] = {}
    fonts: dict[str, str] = {}
    defaults = paragraph.getparent().findall(f"{A}lstStyle/{A}lvl{level}pPr/{A}defRPr")
    for properties in (*defaults, *run.iterfind(f"{A}rPr")):
        attributes.update(properties.attrib)
        fonts.update((child.tag, child.get("typeface", "")) for child in properties)
    baseline = float(attributes.get("baseline", "0").rstrip("%"))
    marks: set[Mark | None] = {"hidden" if is_hidden else None}
    marks.add("superscript" if baseline > 0 else "subscript" if baseline < 0 else None)
    if attributes.get("strike", "noStrike") != "noStrike":
        marks.add("struck")
        for properties in run.iterfind(f"{A}rPr"):
            properties.set("strike", "noStrike")
    for text in run.iterfind(f"{A}t"):
        decoded = PRIVATE_USE_SYMBOL.sub(
            lambda match: decode_symbol_font(match[0], fonts.get(f"{A}sym", "")), text.text or ""
        )
        is_decoded = decoded != (text.text or "")
        text.text = mark_text(decoded, marks, "" if is_decoded else fonts.get(f"{A}latin", ""))


def get_drawing_text(element: Element) -> str:
    """Return the paragraphs within `element`, as one line."""
    for run in element.iter(f"{A}r"):
        annotate_run(run)
    pieces = element.iter(f"{A}p", f"{A}br", "{*}t")
    return " ".join("".join(e.text or "" if e.tag.endswith("}t") else " " for e in pieces).split())


def _describe_picture(
    element: Element,
    package: Package,
    relationships: Mapping[str, Relationship],
    annotator: Annotator,
) -> str:
    # An SVG picture has its reference in a descendant.
    ids = (e.get(R + name) for e in element.iter() for name in ("embed", "link", "id"))
    relationship = relationships.get(next(filter(None, ids), ""))
    if relationship is None:
        return ""
    descriptions = element.xpath(
        "ancestor::*[position() < 3]/*/*[local-name() = 'cNvPr']/@descr"
        " | ancestor::*/*[local-name() = 'docPr']/@descr | ../@alt"
    )
    description = " ".join(next(filter(None, descriptions), "").split())
    if relationship.is_external:
        annotator.extraction.add_notice(TranslatableString("Linked images are not fetched."))
        return annotator.insert_markdown(f"![{description}]({relationship.target})")
    return annotator.insert_image(package.read_media(relationship.target), description)


def _format_chart(root: Element, is_in_workbook: bool) -> str:
    """A workbook has the data of its charts in its cells, so only refer to those."""
    labels = [get_drawing_text(element) for element in root.iter(f"{_C}rich")]
    labels += (element.text for element in root.iterfind(f".//{_C}title//{_C}v"))
    tables: list[list[list[str]]] = []
    for series in root.iter(f"{_C}ser"):
        name = " ".join(element.text or "" for element in series.iterfind(f"{_C}tx//{_C}v"))
        categories = _read_points(series, "cat") or _read_points(series, "xVal")
        values = _read_points(series, "val") or _read_points(series, "yVal")
        if is_in_workbook or not values:
            references = (element.text or "" for element in series.iter(f"{_C}f"))
            labels.append(" ".join([name, *references]).replace("$", "").strip())
            continue
        indexes = sorted(categories or values)
        indexes += sorted(values.keys() - indexes)
        header = ["", *(categories.get(index, str(index + 1)) for index in indexes)]
        if not tables or tables[-1][0] != header:
            tables.append([header])
        for label, points in ((name, values), ("Size", _read_points(series, "bubbleSize"))):
            if points:
                tables[-1].append([label, *(points.get(i, "") for i in indexes)])
    return "\n\n".join([format_chart_caption(labels), *map(format_table, tables)])


def _read_points(series: Element, tag: str) -> dict[int, str]:
    """Return the cached points by index. Multilevel categories have one point for each level."""
    points: dict[int, str] = {}
    numbers = {}
    code = series.findtext(f"{_C}{tag}//{_C}formatCode")
    for point in series.iterfind(f"{_C}{tag}//{_C}pt"):
        index, text = int(point.get("idx", len(points))), point.findtext(f"{_C}v", "")
        if point.getparent().tag.startswith(f"{_C}num") and _NUMBER.fullmatch(text):
            if code and code != "General":
                numbers[index] = (code, float(text))
            text = format_plain_number(float(text))
        points[index] = f"{text} {points.get(index, '')}"
    points.update(zip(numbers, format_numbers(list(numbers.values())), strict=True))
    return {index: text.strip() for index, text in points.items()}


def _format_diagram(root: Element) -> str:
    """Return a nested list, since the hierarchy is the meaning of an organization chart."""
    texts = {
        point.get("modelId", str(index)): get_drawing_text(point)
        for index, point in enumerate(root.iter("{*}pt"))
    }
    children = defaultdict(list)
    for connection in sorted(root.iter("{*}cxn"), key=lambda e: int(e.get("srcOrd", 0))):
        if connection.get("type", "parOf") == "parOf":
            children[connection.get("srcId")].append(connection.get("destId"))
    child_ids = {child_id for ids in children.values() for child_id in ids}

    def iterate_items(point_id: str, depth: int) -> Iterator[str]:
        if point_id in texts:
            if text := texts.pop(point_id):
                yield f"{'  ' * depth}- {text}"
            for child_id in children[point_id]:
                yield from iterate_items(child_id, depth + bool(text))

    point_ids = sorted(texts, key=child_ids.__contains__)
    return "\n".join(["[Diagram]", *(item for key in point_ids for item in iterate_items(key, 0))])
