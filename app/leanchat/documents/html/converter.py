"""Converts a normalized element to Markdown with markdownify."""

import re
from typing import Any

import lxml.etree
import lxml.html
from markdownify import ATX, MarkdownConverter

from leanchat.documents.html.tables import format_table
from leanchat.documents.markdown.formatting import format_code_block

_BLOCK_TAGS = (
    *("address", "aside", "center", "details", "dialog", "fieldset", "figure", "footer", "form"),
    *("header", "hgroup", "legend", "main", "nav", "summary", "html", "head", "body"),
)
"""markdownify treats these as inline, which would join their text to the adjacent words."""
_TAG_ALIASES = dict.fromkeys(_BLOCK_TAGS, "div") | {"strike": "del", "menu": "ul"}
_IGNORED_TAGS = ("span", "font", "wbr", "source", "picture", "img", "button", "label")
_EMPTY_PARAGRAPH = re.compile(r"\n\n[ \xa0]+(?=\n\n)")
_INTEGER = re.compile(r"\s*-?[0-9]{1,9}\s*")
_LANGUAGE_CLASS = re.compile(r"\blang(?:uage)?-([\w+#-]+)")
_ROMAN_NUMERALS = (
    ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"),
    ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"),
)


def convert_element(element: Any) -> str:
    _simplify_tags(element)
    for ordered_list in element.iter("ol"):
        _number_items(ordered_list)
    converter = _Converter(
        bs4_options="lxml",
        heading_style=ATX,
        escape_asterisks=False,
        escape_underscores=False,
        sub_symbol="<sub>",
        sup_symbol="<sup>",
        wrap=True,  # With no width, this only joins the source lines of a paragraph.
        wrap_width=None,
    )
    text = converter.convert(lxml.html.tostring(element, encoding=str, with_tail=False))
    return _EMPTY_PARAGRAPH.sub("", text).strip()


class _Converter(MarkdownConverter):
    """markdownify calls `convert_TAG` with the converted `text` of the element's children."""

    def convert_flat_table(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{format_table(text)}\n\n"

    def convert_li(self, el: Any, text: str, parent_tags: set[str]) -> str:
        marker = el.get("data-marker", "-") + " "
        indented_text = re.sub(r"\n(?=.)", "\n" + " " * len(marker), text.strip())
        return f"{marker}{indented_text}\n" if indented_text else ""

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        classes = [*el.get_attribute_list("class"), *(el.code or el).get_attribute_list("class")]
        language = _LANGUAGE_CLASS.search(" ".join(filter(None, classes)))
        code = text.strip("\n").rstrip()
        return code and f"\n\n{format_code_block(code, language[1] if language else '')}\n\n"

    def convert_br(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return " " if "_inline" in parent_tags else "\n"

    def convert_rt(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"({text})"


def _simplify_tags(root: Any) -> None:
    """Reduce the tags under `root` to those that markdownify converts correctly."""
    for element in root.iter(*_TAG_ALIASES):
        element.tag = _TAG_ALIASES[element.tag]
    for element in root.iter("button", "label"):
        element.tail = f" {element.tail or ''}"
    for line in root.xpath(".//pre//div"):  # markdownify would remove its indentation.
        if not line.xpath("boolean(.//br)") and "\n" not in line.text_content() + (line.tail or ""):
            line.tail = f"\n{line.tail or ''}"
        line.tag = "span"
    lxml.etree.strip_tags(root, *_IGNORED_TAGS)


def _number_items(ordered_list: Any) -> None:
    """Apply `start`, `reversed`, `type` and `value`. markdownify numbers in quadratic time."""
    items = ordered_list.findall("li")
    step = -1 if "reversed" in ordered_list.attrib else 1
    number = _parse_integer(ordered_list.get("start", ""), len(items) if step < 0 else 1)
    for item in items:
        number = _parse_integer(item.get("value", ""), number)
        item.set("data-marker", f"{_format_number(number, ordered_list.get('type', '1'))}.")
        number += step


def _parse_integer(value: str, default: int) -> int:
    return int(value) if _INTEGER.fullmatch(value) else default


def _format_number(number: int, list_type: str) -> str:
    if list_type in ("a", "A") and 1 <= number <= 26:
        return chr(ord(list_type) + number - 1)
    if list_type in ("i", "I") and 1 <= number < 100:
        numeral = _ROMAN_NUMERALS[0][number // 10] + _ROMAN_NUMERALS[1][number % 10]
        return numeral.upper() if list_type == "I" else numeral
    return str(number)
