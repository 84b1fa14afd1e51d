"""Renders a branch as Markdown in which no viewer finds raw HTML, an image or an unsafe link."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, assert_never
from urllib.parse import quote

from leanchat.core.chats import Chat
from leanchat.core.messages import Message
from leanchat.core.parts import Citation, ImagePart
from leanchat.documents.markdown.formatting import format_code_block
from leanchat.documents.markdown.normalization import normalize_markdown
from leanchat.documents.markdown.parser import AllLinksParser, is_safe_link
from leanchat.transfer.writers.outline import (
    CitationsItem,
    DelegatedTask,
    LabeledItem,
    MarkdownItem,
    OutlineItem,
    PlainTextItem,
    iterate_turns,
    strip_control_characters,
)

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<&#|~]|(?<!\w)_|_(?!\w)")
_BLOCK_MARKUP_OR_MATH = re.compile(r"^(?:[ \t>+=:-]|\d+[.)])|\$.*\$", re.MULTILINE)
# Group 2 matches the start of an HTML tag or an image. Escapes and code spans are skipped.
_HTML_OR_IMAGE_START = re.compile(
    r"\\.|(?<!`)(`+)(?!`).{1,500}?(?<!`)\1(?!`)|(<(?!https?://)(?=[A-Za-z/!?])|!(?=\[))"
)
_SENTINEL = "\n\n# end"
"""Appended to a text. It is not parsed as a heading if the text leaves a block open."""
_PERMISSIVE_PARSERS = [AllLinksParser("commonmark"), AllLinksParser("commonmark").enable("table")]
"""These parse like a viewer that allows raw HTML and every link."""


def render_markdown(
    chat: Chat, messages: Sequence[Message], tasks: Sequence[DelegatedTask] = ()
) -> Iterator[str]:
    yield f"# {_escape_inline(chat.title) or 'Chat'}\n"
    for turn in iterate_turns(messages, tasks):
        yield f"\n## {_escape_inline(turn.heading)}\n"
        yield from (f"\n{_render_item(item)}\n" for item in turn.items)


def _render_item(item: OutlineItem) -> str:
    match item:
        case MarkdownItem():
            return _sanitize_markdown(normalize_markdown(item.markdown.rstrip()))
        case PlainTextItem(text=text):
            # A code fence keeps the text as typed in both the source and a viewer.
            has_markup = _INLINE_MARKUP.search(text) or _BLOCK_MARKUP_OR_MATH.search(text)
            return format_code_block(text) if has_markup else text.rstrip()
        case LabeledItem():
            label = f"**{_escape_inline(item.label)}**"
            if not item.text:
                return label
            return f"{label}\n\n{format_code_block(strip_control_characters(item.text))}"
        case CitationsItem():
            return "\n".join(["**Sources**\n", *map(_render_citation, item.citations)])
        case ImagePart():
            return f"**{_escape_inline(f'Image: {item.name or item.media_type}')}**"
    assert_never(item)


def _render_citation(citation: Citation) -> str:
    url = quote(citation.url, safe=":/?#@&=+%,;")
    return f"- [{_escape_inline(citation.title or citation.url)}]({url})"


def _escape_inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", " ".join(strip_control_characters(text).split()))


def _sanitize_markdown(markdown: str) -> str:
    """Escape HTML and images outside code. If that is insufficient, return one code block."""
    if _is_safe_markdown(markdown):
        return markdown
    blocks = AllLinksParser("commonmark", {"html": False}).parse(markdown)
    code_ranges = [range(*block.map) for block in blocks if block.tag == "code" and block.map]
    code_line_indexes = set(itertools.chain(*code_ranges))
    escaped = "\n".join(
        line if index in code_line_indexes else _HTML_OR_IMAGE_START.sub(_escape_match, line)
        for index, line in enumerate(markdown.split("\n"))
    )
    # An interrupted reply may end inside a code fence.
    closed = f"{escaped}\n{blocks[-1].markup}" if blocks else escaped
    return next(filter(_is_safe_markdown, (escaped, closed)), format_code_block(markdown))


def _escape_match(match: re.Match[str]) -> str:
    return f"\\{match[2]}" if match[2] else match[0]


def _is_safe_markdown(markdown: str) -> bool:
    if not re.search(r"[<\[]|```|~~~", markdown):
        return True
    for parser in _PERMISSIVE_PARSERS:
        env: dict[str, Any] = {}
        blocks = parser.parse(markdown + _SENTINEL, env)
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
        links += [reference["href"] for reference in env.get("references", {}).values()]
        if (
            any(token.type in ("html_block", "html_inline", "image") for token in tokens)
            or any(token.level >= parser.options.maxNesting - 2 for token in tokens)
            or any(re.match(r"[^/?#]*:|//", link) and not is_safe_link(link) for link in links)
            or not blocks
            or blocks[-1].type != "heading_close"
        ):
            return False
    return True
