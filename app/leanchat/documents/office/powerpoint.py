"""Annotates a PPTX file with what anydoc drops, and converts it."""

from collections.abc import Iterator

from lxml import etree

from leanchat.documents.office.annotations import (
    Annotator,
    format_comment,
    format_slide_heading,
    label_speaker_notes,
    mark_text,
)
from leanchat.documents.office.drawings import A, annotate_run, describe_graphic, get_drawing_text
from leanchat.documents.office.package import Element, Package, R, is_true

_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_SHAPE_TAGS = [_P + name for name in ("sp", "cxnSp", "pic", "graphicFrame", "grpSp")]
_LABELS_BY_PLACEHOLDER = {"ftr": "Footer", "hdr": "Header", "dt": "Date"}


def convert_pptx(package: Package, annotator: Annotator) -> str:
    main_path = package.find_main_path("ppt/presentation.xml")
    relationships = package.load_relationships(main_path)
    authors = {
        author.get("id"): author.get("name")
        for path in package.find_related_paths(main_path, "commentAuthors", "authors")
        for author in package.load_xml(path)
    }
    slide_ids = package.load_xml(main_path).findall(f"{_P}sldIdLst/{_P}sldId")
    hidden_numbers = []
    seen_footers: set[str] = set()
    seen_paths: set[str] = set()
    for number, slide_id in enumerate(slide_ids, 1):
        path = relationships[slide_id.get(f"{R}id")].target
        shapes = _annotate_shapes(package, path, annotator)
        if is_hidden := not is_true(package.load_xml(path).get("show", "1")):
            hidden_numbers.append(number)
        for title in shapes.xpath("*[*/*/*[@type = 'title' or @type = 'ctrTitle']]")[:1]:
            shapes.insert(0, title)
        heading = format_slide_heading(number, is_hidden)
        shapes.insert(0, _create_text_shape(annotator.insert_markdown(heading)))
        # These repeat, so only the first slide with each gets it.
        texts = [*_iterate_footers(shapes), *_iterate_template_texts(package, path, seen_paths)]
        footers = [text for text in texts if text not in seen_footers]
        seen_footers.update(footers)
        for text in (*footers, *_iterate_comments(package, path, authors)):
            shapes.append(_create_text_shape(annotator.insert_markdown(text)))
        for notes_path in package.find_related_paths(path, "notesSlide"):
            _annotate_shapes(package, notes_path, annotator)
    package.remove_unloaded_parts()
    annotator.report_hidden_slides(hidden_numbers)
    if not slide_ids:
        return ""
    return label_speaker_notes(package.convert_to_markdown("pptx"))


def _create_text_shape(text: str) -> Element:
    element = shape = etree.Element(f"{_P}sp")
    for tag in (f"{_P}txBody", f"{A}p", f"{A}r", f"{A}t"):
        element = etree.SubElement(element, tag)
    element.text = text
    shape[0][0].insert(0, properties := etree.Element(f"{A}pPr"))
    etree.SubElement(properties, f"{A}buNone")
    return shape


def _is_hidden(element: Element) -> bool:
    return any(
        is_true(properties.get("hidden"))
        for shape in element.iterancestors(*_SHAPE_TAGS)
        for properties in shape.iterfind(f"*/{_P}cNvPr")
    )


def _annotate_shapes(package: Package, path: str, annotator: Annotator) -> Element:
    """Annotate the shape tree of a slide or a notes page, and return it."""
    shapes = package.load_xml(path).find(f"{_P}cSld/{_P}spTree")
    relationships = package.load_relationships(path)
    if any(
        item.kind in ("oleObject", "package", "video", "audio") for item in relationships.values()
    ):
        annotator.report_embedded_object()
    for body in shapes.iter("{*}txBody"):
        is_hidden = _is_hidden(body)
        for run in body.iter(f"{A}r"):
            annotate_run(run, is_hidden)
    for element in list(shapes.iter(f"{A}blip", f"{A}graphicData", f"{A}hlinkClick")):
        if element.tag != f"{A}hlinkClick":
            text = describe_graphic(element, package, relationships, annotator)
        else:
            link = relationships.get(element.get(f"{R}id", ""))
            is_shape_link = element.getparent().tag == f"{_P}cNvPr"
            url = link.target if link and link.is_external and is_shape_link else ""
            text = url and annotator.insert_markdown(f"[Link]({url})")
        # The preview picture of an object is inside that object's frame.
        anchors = list(element.iterancestors(*_SHAPE_TAGS[:-1]))
        if text and anchors:
            marked_text = mark_text(text, ["hidden"] if _is_hidden(element) else [])
            anchors[-1].addprevious(_create_text_shape(marked_text))
            element.clear()
    for picture in shapes.iter(f"{_P}pic"):
        picture.clear()
    return shapes


def _iterate_footers(shapes: Element) -> Iterator[str]:
    for placeholder in shapes.iterfind(f"{_P}sp/*/*/{_P}ph"):
        if label := _LABELS_BY_PLACEHOLDER.get(placeholder.get("type")):
            texts = next(placeholder.iterancestors(f"{_P}sp")).iter(f"{A}t")
            if text := "".join(element.text or "" for element in texts).strip():
                yield f"[{label}] {text}"


def _iterate_template_texts(package: Package, path: str, seen_paths: set[str]) -> Iterator[str]:
    """Yield the fixed text of a slide's layout and master. This also loads both for anydoc."""
    kind = "slideMaster" if package.load_xml(path).tag == f"{_P}sldLayout" else "slideLayout"
    for template_path in package.find_related_paths(path, kind):
        if template_path not in seen_paths:
            seen_paths.add(template_path)
            for shape in package.load_xml(template_path).iter(f"{_P}sp"):
                if shape.find(f"*/*/{_P}ph") is None and (text := get_drawing_text(shape)):
                    yield f"[Template] {text}"
            if kind == "slideLayout":
                yield from _iterate_template_texts(package, template_path, seen_paths)


def _iterate_comments(package: Package, slide_path: str, authors: dict[str, str]) -> Iterator[str]:
    for path in package.find_related_paths(slide_path, "comments"):
        for comment in package.load_xml(path).iter("{*}cm", "{*}reply"):
            texts = map(get_drawing_text, comment.iterfind("{*}txBody"))
            text = comment.findtext(f"{_P}text") or " ".join(texts)
            yield format_comment(authors.get(comment.get("authorId")), text)
