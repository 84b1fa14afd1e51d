"""Formats the links, comments and form values of a PDF page, which are not part of its text."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

_MARKUP_LABELS = {
    raw.FPDF_ANNOT_HIGHLIGHT: "Highlighted",
    raw.FPDF_ANNOT_UNDERLINE: "Underlined",
    raw.FPDF_ANNOT_SQUIGGLY: "Underlined",
    raw.FPDF_ANNOT_STRIKEOUT: "Struck out",
}


def iterate_annotations(
    form: Any, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, page_text: str
) -> Iterator[str]:
    """Yield one line per annotation. A link whose URL is in `page_text` is redundant."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            match raw.FPDFAnnot_GetSubtype(annotation):
                case raw.FPDF_ANNOT_LINK:
                    url = _read_url(page.pdf, annotation)
                    if url.removeprefix("mailto:").removesuffix("/") not in page_text:
                        label = _read_covered_text(annotation, text_page)
                        yield f"[Link “{label}”: {url}]" if label else f"[Link: {url}]"
                case raw.FPDF_ANNOT_WIDGET:
                    yield from _format_field(form, annotation)
                case raw.FPDF_ANNOT_POPUP:  # It repeats its parent's comment.
                    pass
                case subtype:
                    yield from _format_comment(subtype, annotation, text_page)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _format_field(form: Any, field: Any) -> Iterator[str]:
    if form:
        value = _read_string(raw.FPDFAnnot_GetFormFieldValue, form, field)
        label = _read_string(raw.FPDFAnnot_GetFormFieldAlternateName, form, field)
        label = label or _read_string(raw.FPDFAnnot_GetFormFieldName, form, field)
        is_radio = raw.FPDFAnnot_GetFormFieldType(form, field) == raw.FPDF_FORMFIELD_RADIOBUTTON
        # Each button of a group reports the group's value.
        value = "" if is_radio and not raw.FPDFAnnot_IsChecked(form, field) else value
    else:
        label, value = (_read_string(raw.FPDFAnnot_GetStringValue, field, k) for k in (b"T", b"V"))
    if value:
        yield f"[Field {label}: {value}]"


def _format_comment(
    subtype: int, annotation: Any, text_page: pypdfium2.PdfTextPage
) -> Iterator[str]:
    if label := _MARKUP_LABELS.get(subtype):
        yield f"[{label}: “{_read_covered_text(annotation, text_page)}”]"
    if comment := _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
        author = _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"T")
        yield f"[Comment by {author}: {comment}]" if author else f"[Comment: {comment}]"
    if subtype == raw.FPDF_ANNOT_FILEATTACHMENT:
        name = _read_string(raw.FPDFAttachment_GetName, raw.FPDFAnnot_GetFileAttachment(annotation))
        yield f"[A file attached to this page is left out: {name}]"


def _read_url(document: pypdfium2.PdfDocument, annotation: Any) -> str:
    """Return "" for a link to a page of the same document."""
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _read_covered_text(annotation: Any, text_page: pypdfium2.PdfTextPage) -> str:
    rectangle, points = raw.FS_RECTF(), raw.FS_QUADPOINTSF()
    areas = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, points)
        xs, ys = ([getattr(points, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
        areas.append((xs, ys))
    if not areas and raw.FPDFAnnot_GetRect(annotation, rectangle):
        areas.append(([rectangle.left, rectangle.right], [rectangle.bottom, rectangle.top]))
    texts = []
    for xs, ys in areas:
        inset = (max(ys) - min(ys)) / 4  # An area often touches the adjacent lines.
        texts.append(text_page.get_text_bounded(min(xs), min(ys) + inset, max(xs), max(ys) - inset))
    return " ".join(" ".join(texts).split())


def _read_string(get_string: Callable[..., int], *arguments: object) -> str:
    buffer = (ctypes.c_ushort * (get_string(*arguments, None, 0) // 2))()
    get_string(*arguments, buffer, ctypes.sizeof(buffer))
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").split())
