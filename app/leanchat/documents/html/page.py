"""Parses a page, selects its content and converts that."""

import re
from typing import Any

import lxml.etree
import lxml.html
import webencodings
from bs4.dammit import EncodingDetector

from leanchat.documents.html.cleanup import count_characters, normalize_tree, remove_navigation
from leanchat.documents.html.converter import convert_element
from leanchat.documents.html.main_content import select_main_content
from leanchat.documents.html.tables import flatten_tables
from leanchat.documents.text_encoding import decode_text

MAX_PAGE_BYTES = 5_000_000

_OMISSION_NOTE = "[Navigation and text around the main content are left out: see whole_page.]"
# lxml parses these control characters, literal or as entities, but rejects them on assignment.
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_ENTITY = re.compile(
    r"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)"
    r"|(?i:x0*(?:[1-8bcef]|1[0-9a-f]|fff[ef])(?![0-9a-f])));?"
)
_DOCUMENT_END_TAG = re.compile(r"</(?i:body|html)\s*>")
"""libxml2 discards what follows these tags, but a browser displays it."""


def convert_page(page: bytes | str, url: str, *, is_whole_page: bool, includes_title: bool) -> str:
    tree, title, notes = _parse_page(page, url)
    if not is_whole_page:
        character_count = count_characters(tree)
        remove_navigation(tree)
        tree = select_main_content(tree)
        if count_characters(tree) < character_count:
            notes.append(_OMISSION_NOTE)
    if not (text := convert_element(tree)):
        return ""
    heading = [f"# {title}"] if includes_title and title and f"# {title}\n" not in text else []
    return "\n\n".join([*heading, text, *notes])


def _parse_page(page: bytes | str, url: str) -> tuple[Any, str, list[str]]:
    """Return the normalized tree, the title, and a note for each limit that `page` exceeds."""
    source = (page if isinstance(page, str) else _decode_page(page, url))[:MAX_PAGE_BYTES]
    for pattern in (_CONTROL_CHARACTER, _CONTROL_ENTITY, _DOCUMENT_END_TAG):
        source = pattern.sub(" ", source)
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        tree = lxml.html.document_fromstring(source.encode(errors="replace"), parser)
    except lxml.etree.ParserError:
        tree = lxml.html.Element("html")
    notes = []
    if len(page) > MAX_PAGE_BYTES:
        notes.append(f"[Only the first {MAX_PAGE_BYTES // 1_000_000} MB of the page were read.]")
    if parser.error_log.filter_from_fatals():
        notes.append("[The rest of the page is left out: its elements are nested too deeply.]")
    title = " ".join(tree.xpath("string(/html/head/title | /html/body/title)").split())
    normalize_tree(tree, url)
    flatten_tables(tree)
    return tree, title, notes


def _decode_page(data: bytes, url: str) -> str:
    """The page's `<meta charset>` decides between code pages. It is often stale in UTF-8 files."""
    decoded = decode_text(url or "The page", data)
    label = EncodingDetector.find_declared_encoding(data, is_html=True) or ""
    if decoded.encoding.startswith("utf") or not (encoding := webencodings.lookup(label)):
        return decoded.text
    return (
        decoded.text
        if encoding.name.startswith("utf")
        else str(webencodings.decode(data, encoding)[0])
    )
