"""Rewrites a parsed page so that its text is what a reader of the rendered page would see."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin

from leanchat.documents.html.formulas import replace_formulas
from leanchat.documents.html.styles import Stylesheet, get_symbol_font, iterate_text_styles
from leanchat.documents.symbol_fonts import decode_symbol_font

MAX_DEPTH = 150
"""markdownify recurses, so the tags of deeper elements are removed. Their text is kept."""

_NON_TEXT_TAGS = ("script", "style", "title", "svg", "select", "datalist", "rp")
_HIDING_STYLE = re.compile(r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_VISIBLE_TEXT = re.compile(r"[^\s\ue000-\uf8ff]")
"""Icon fonts use the private use area."""
_FOOTER_OWNERS = ("main", "section", "blockquote", "figure")
_NAVIGATION_ROLES = ("navigation", "search", "dialog", "menu", "menubar")
_TAGS_BY_STYLE = {"struck": "del", "superscript": "sup", "subscript": "sub"}
_TAGS_BY_ROLE = {
    **dict.fromkeys(("table", "grid"), "table"),
    **dict.fromkeys(("cell", "gridcell"), "td"),
    **dict.fromkeys(("columnheader", "rowheader"), "th"),
    "row": "tr",
    "rowgroup": "tbody",
}
_BLOCK_STYLE = re.compile(r"display\s*:\s*block")
_CONTAINER_STYLE = re.compile(r"display\s*:\s*(inline-)?(flex|grid)")
_ICON_CLASS = re.compile(r"(?<!\S)(?:fa|bi|mdi|icon|glyphicon)-(check|times|xmark|x|close)\b")


def normalize_tree(tree: Any, url: str) -> None:
    replace_formulas(tree)
    _apply_styles(tree)
    _apply_table_roles(tree)
    _replace_embedded_content(tree)
    _replace_icons(tree)
    _insert_attribute_values(tree)
    for element in list(tree.iter(*_NON_TEXT_TAGS)):
        _clear_element(element)
    _remove_elements(tree, _list_hidden_elements(tree))
    _resolve_links(tree, url)
    for element in tree.xpath("/*" * MAX_DEPTH):
        text = " ".join(element.itertext())
        element.clear(keep_tail=True)
        element.text = text


def remove_navigation(tree: Any) -> None:
    """Remove the site's menus, dialogs and footer. Those of an article belong to its content."""
    elements = [
        *tree.iter("nav", "dialog"),
        *(item for item in tree.iter("footer") if not _has_ancestor(item, *_FOOTER_OWNERS)),
        *(role.getparent() for role in tree.xpath("//@role") if role in _NAVIGATION_ROLES),
    ]
    _remove_elements(tree, [item for item in elements if not _has_ancestor(item, "article")])


def count_characters(element: Any) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _has_ancestor(element: Any, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def _list_hidden_elements(tree: Any) -> list[Any]:
    """Exclude tab panels and collapsed sections, which the reader can open."""
    styles = filter(_HIDING_STYLE.search, tree.xpath("//@style"))
    elements = [value.getparent() for value in (*styles, *tree.xpath("//@hidden"))]
    controlled_ids = set(" ".join(tree.xpath("//@aria-controls")).split())
    return [
        *tree.xpath("//template[not(@shadowrootmode)] | //noscript"),
        *(
            element
            for element in elements
            if element.get("role") != "tabpanel"
            and element.get("hidden") != "until-found"
            and element.get("id") not in controlled_ids
        ),
    ]


def _remove_elements(tree: Any, elements: list[Any]) -> None:
    """Keep an element that wraps the content: a script reveals it, or it lacks an end tag."""
    if not elements:
        return
    total_count = count_characters(tree)
    for element in elements:
        character_count = count_characters(element)
        share = 0.5 if element.xpath("boolean(.//main | .//article | .//h1 | .//p)") else 0.9
        if character_count <= share * total_count:
            _clear_element(element)


def _clear_element(element: Any) -> None:
    """Leave an empty `span`. lxml would join the tails of removed siblings in quadratic time."""
    element.clear(keep_tail=True)
    element.tag = "span"


def _apply_styles(tree: Any) -> None:
    """Replace the CSS that changes the meaning of text with tags and characters."""
    stylesheet = Stylesheet()
    for style in tree.iter("style"):
        stylesheet.add_rules(style.text or "")
    values = (value for name in ("style", "class", "face") for value in tree.xpath(f"//@{name}"))
    for element in dict.fromkeys(value.getparent() for value in values):
        declarations = stylesheet.get_declarations(element, element.tag)
        if font := element.get("face") or get_symbol_font(declarations):
            for descendant in element.iter():
                descendant.text = descendant.text and decode_symbol_font(descendant.text, font)
        if not declarations:
            continue
        if element.tag == "span" and _BLOCK_STYLE.search(declarations):
            element.tag = "div"
        for child in element if _CONTAINER_STYLE.search(declarations) else ():
            child.tail = f" {child.tail or ''}"
        for tag in filter(None, map(_TAGS_BY_STYLE.get, iterate_text_styles(declarations))):
            _wrap_text(element, tag)


def _wrap_text(element: Any, tag: str) -> None:
    """Wrap the content of each cell, item or paragraph, since Markdown's marks cannot span them."""
    aliases = ("del", "s", "strike") if tag == "del" else (tag,)
    for block in list(element.iter("td", "th", "li", "p")) or [element]:
        if block.tag not in aliases and not _has_ancestor(block, *aliases):
            for nested_element in block.iterdescendants(*aliases):
                nested_element.tag = "span"
            wrapper = block.makeelement(tag)
            wrapper.text, block.text = block.text, None
            wrapper.extend(block)
            block.append(wrapper)


def _apply_table_roles(tree: Any) -> None:
    tables = [role.getparent() for role in tree.xpath("//@role") if role in ("table", "grid")]
    for table in tables:
        for element in table.iter():
            element.tag = _TAGS_BY_ROLE.get(element.get("role"), element.tag)


def _insert_attribute_values(tree: Any) -> None:
    """Add the dates and form values that a browser or a script displays."""
    for element in list(tree.iter("time", "input", "select")):
        if element.tag == "time" and not element.text_content().strip():
            element.text = element.get("datetime")
        elif element.tag == "select" or element.get("type", "text") in ("text", "number", "date"):
            value = element.xpath("string(self::input/@value | .//option[@selected])")
            if value:
                del element[:]
                element.tag, element.text = "span", f" {value} "


def _replace_embedded_content(tree: Any) -> None:
    """Replace a frame with a link to its page, and a drawing with its text."""
    for element in list(tree.iter("iframe", "frame", "svg")):
        if element.tag == "svg":
            texts = element.xpath("(.//text | .//foreignobject)[normalize-space()]")
            if not texts:
                continue
            labels = [element.findtext("title"), *(" ".join(text.itertext()) for text in texts)]
            element.tag, element.text = "span", f" [Drawing: {'; '.join(filter(None, labels))}] "
        else:
            label = ": ".join(filter(None, ("Embedded page left out", element.get("title"))))
            is_tracker = not {"0", "1"}.isdisjoint(map(element.get, ("width", "height")))
            element.attrib.pop("title", None)
            element.set("href", element.get("src") or element.get("data-src", ""))
            element.tag, element.text = "a", "" if is_tracker else f"[{label}]"
        del element[:]


def _replace_icons(tree: Any) -> None:
    """Replace each image, checkbox and labelled icon with text."""
    labeled_elements = (label.getparent() for label in tree.xpath("//@aria-label | //@title"))
    for element in dict.fromkeys([*tree.iter("img", "svg", "input", "i"), *labeled_elements]):
        if label := _get_icon_label(element):
            del element[:]
            element.text = f" {label} "
            if element.tag not in ("a", "td", "th", "li"):
                element.tag = "span"


def _get_icon_label(element: Any) -> str:
    """Return "" unless `element` is an image, or an icon in a table, list or paragraph."""
    label = element.get("alt") or element.get("aria-label") or element.get("title")
    label = " ".join((label or element.findtext("title") or "").split())
    if element.tag == "img":
        return (
            label if not label or _has_ancestor(element, "td", "th", "a") else f"[Image: {label}]"
        )
    if element.tag not in ("td", "th") and not _has_ancestor(element, "td", "th", "p", "dd", "li"):
        return ""
    if element.tag == "input" and element.get("type") == "checkbox":
        return "[x]" if "checked" in element.attrib else "[ ]"
    if not label and (icon := _ICON_CLASS.search(element.get("class", ""))):
        label = "✓" if icon[1] == "check" else "✗"
    is_picture = element.tag == "svg" or element.get("role") == "img"
    return label if is_picture or not _VISIBLE_TEXT.search(element.text_content()) else ""


def _resolve_links(tree: Any, url: str) -> None:
    """Make each link absolute. One that stays on the page or runs a script becomes plain text."""
    base_url = url
    with suppress(ValueError):
        base_url = urljoin(url, tree.xpath("string(//base/@href)"))
    page_url = urldefrag(url).url
    for anchor in tree.iter("a"):
        href = anchor.get("href", "").strip()
        anchor.attrib.clear()
        with suppress(ValueError):
            target = urljoin(base_url, href)
            is_external = href[:1] not in ("", "#") and urldefrag(target).url != page_url
            if is_external and not target.lower().startswith(("javascript:", "data:")):
                anchor.set("href", target.replace(" ", "%20"))
