"""Parses Markdown into a flat list of blocks, which each writer lays out."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from leanchat.documents.markdown.parser import create_parser, is_safe_link

_INVALID_XML_CHARACTERS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPAN_STYLES = {"strong": "is_bold", "em": "is_italic", "s": "is_struck"}


class Span(NamedTuple):
    """Text in one style. It may contain line breaks."""

    text: str
    is_bold: bool = False
    is_italic: bool = False
    is_struck: bool = False
    is_code: bool = False
    url: str = ""


class ListMarker(NamedTuple):
    """The bullet or number of a list item."""

    list_id: int
    number: int | None
    """None for a bullet."""


class Paragraph(NamedTuple):
    """Body text, a quotation, or a paragraph of a list item. Only an item's first has a marker."""

    spans: list[Span]
    list_depth: int = 0
    marker: ListMarker | None = None
    is_quoted: bool = False


class Heading(NamedTuple):
    """`level` is from 1 to 6."""

    spans: list[Span]
    level: int


class Code(NamedTuple):
    """A code block. It may be the source of a chart or diagram."""

    text: str
    language: str = ""


class Table(NamedTuple):
    """The first row is the header. An alignment is None where the source gives none."""

    rows: list[list[list[Span]]]
    alignments: list[str | None]


class ImageLink(NamedTuple):
    """A reference to an image file."""

    path: str
    description: str


class Picture(NamedTuple):
    """A PNG or JPEG, with its size in CSS pixels."""

    data: bytes
    width: int
    height: int
    description: str

    def fit_size(self, max_width: float, max_height: float) -> tuple[float, float]:
        """Return the size, reduced if necessary."""
        scale = min(1, max_width / self.width, max_height / self.height)
        return self.width * scale, self.height * scale


class Rule(NamedTuple):
    """A horizontal line, which also separates slides."""


Block = Paragraph | Heading | Code | Table | Picture | Rule


def parse_blocks(markdown: str) -> list[Block | ImageLink]:
    tokens = create_parser().parse(_INVALID_XML_CHARACTERS.sub("", markdown))
    return list(_convert_nodes(SyntaxTreeNode(tokens), Paragraph([]), itertools.count()))


def join_spans(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def _convert_nodes(
    parent: SyntaxTreeNode, template: Paragraph, list_ids: Iterator[int]
) -> Iterator[Block | ImageLink]:
    """`template` has the list depth and quoting of the paragraphs in `parent`."""
    for node in parent.children:
        match node.type:
            case "heading":
                yield Heading(_convert_inline(node), int(node.tag[1]))
            case "paragraph":
                yield from _convert_paragraph(node, template)
            case "bullet_list" | "ordered_list":
                yield from _convert_list(node, template, list_ids)
            case "blockquote":
                yield from _convert_nodes(node, template._replace(is_quoted=True), list_ids)
            case "fence" | "code_block" | "math_block":
                yield Code(node.content.removesuffix("\n"), next(iter(node.info.split()), ""))
            case "table":
                yield _convert_table(node)
            case "hr":
                yield Rule()
            case "footnote_reference":
                blocks = list(_convert_nodes(node, template, list_ids))
                yield from _prefix_blocks([Span(f"[{node.meta['label']}] ")], blocks, template)


def _convert_paragraph(
    node: SyntaxTreeNode, template: Paragraph
) -> Iterator[Paragraph | ImageLink]:
    """A local image becomes a block of its own, between the text before and after it."""
    for is_image, children in itertools.groupby(node.children[0].children, _is_local_image):
        if is_image:
            yield from (
                ImageLink(unquote(str(child.attrs["src"])), child.content) for child in children
            )
            continue
        spans = [span for child in children for span in _convert_inline(child)]
        if join_spans(spans).strip():
            yield template._replace(spans=spans)


def _is_local_image(node: SyntaxTreeNode) -> bool:
    return node.type == "image" and not is_safe_link(str(node.attrs["src"]))


def _convert_list(
    node: SyntaxTreeNode, template: Paragraph, list_ids: Iterator[int]
) -> Iterator[Block | ImageLink]:
    list_id, template = next(list_ids), template._replace(list_depth=template.list_depth + 1)
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        blocks = list(_convert_nodes(item, template, list_ids))
        checkbox = {True: [Span("☒ ")], False: [Span("☐ ")], None: []}[item.meta.get("checked")]
        marker = ListMarker(list_id, number if node.type == "ordered_list" else None)
        yield from _prefix_blocks(checkbox, blocks, template._replace(marker=marker))


def _prefix_blocks(
    prefix: list[Span], blocks: list[Block | ImageLink], template: Paragraph
) -> list[Block | ImageLink]:
    """Start `blocks` with a paragraph like `template`, which takes over their first text."""
    match blocks:
        case [Paragraph(spans=spans, marker=None), *rest]:
            return [template._replace(spans=prefix + spans), *rest]
    return [template._replace(spans=prefix), *blocks]


def _convert_table(node: SyntaxTreeNode) -> Table:
    rows = [row.children for section in node.children for row in section.children]
    alignments = [str(cell.attrs.get("style", "")).partition(":")[2] or None for cell in rows[0]]
    return Table([[_convert_cell(cell) for cell in row] for row in rows], alignments)


def _convert_cell(node: SyntaxTreeNode) -> list[Span]:
    """Markdown has no line break for a cell other than `<br>`."""
    return [
        span if span.is_code else span._replace(text=re.sub(r"<br ?/?>", "\n", span.text))
        for span in _convert_inline(node)
    ]


def _convert_inline(node: SyntaxTreeNode, style: Span = Span("")) -> list[Span]:  # noqa: B008
    match node.type:
        case "softbreak" | "hardbreak":
            return [style._replace(text="\n")]
        case "code_inline" | "math":
            return [style._replace(text=node.content, is_code=True)]
        case "footnote_ref":
            return [style._replace(text=f"[{node.meta['label']}]")]
        case "link" | "image":
            url = str(node.attrs.get("href") or node.attrs.get("src") or "")
            style = style._replace(url=url if is_safe_link(url) else "")
        case kind if kind in _SPAN_STYLES:
            style = style._replace(**{_SPAN_STYLES[kind]: True})  # type: ignore[arg-type]
    if node.children:
        return [span for child in node.children for span in _convert_inline(child, style)]
    return [style._replace(text=node.content)] if node.content else []
