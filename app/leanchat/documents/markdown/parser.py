"""Renders untrusted Markdown as HTML that runs no script and loads no resource."""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from leanchat.documents.markdown.autolink_rules import add_autolink_rules
from leanchat.documents.markdown.fence_rules import add_fence_rules
from leanchat.documents.markdown.file_links import parse_file_link
from leanchat.documents.markdown.footnote_rules import add_footnote_rules
from leanchat.documents.markdown.inline_rules import add_inline_rules
from leanchat.documents.markdown.math_rules import add_math_rules
from leanchat.documents.markdown.table_rules import add_table_rules

MAX_NESTING = 16
"""Quotes and lists that are nested deeper are rendered as text. A list takes two levels."""


class AllLinksParser(MarkdownIt):
    """Parses every link, so that its label is rendered. The caller must omit an unsafe URL."""

    def validateLink(self, url: str) -> bool:
        return True


def render_html(text: str) -> str:
    """Render `text`. Raw HTML is escaped, an image becomes a link, and math is shown as TeX."""
    return str(_get_shared_parser().render(text))


def render_tokens(parser: MarkdownIt, tokens: Sequence[Token], env: dict[str, Any]) -> str:
    """Render block `tokens` whose inline content is not parsed yet. They are left unchanged."""
    parsed = [
        parser.parseInline(token.content, env)[0] if token.type == "inline" else token
        for token in tokens
    ]
    return str(parser.renderer.render(parsed, parser.options, env))


def parse_blocks(text: str) -> list[Token]:
    """Return the block tokens of `text`, without parsing their inline content."""
    parser, tokens = _get_shared_parser(), list[Token]()
    parser.block.parse(text, parser, {}, tokens)
    return tokens


def find_quoted_lines(text: str) -> set[int]:
    """Return the indexes of the lines of `text` that are in a code block or a block quote."""
    blocks = (block for block in parse_blocks(text) if block.tag in ("code", "blockquote"))
    return {index for block in blocks if block.map for index in range(*block.map)}


def is_safe_link(url: str) -> bool:
    return url.lower().startswith(("http://", "https://", "mailto:"))


def create_parser(*, links_files: bool = False) -> MarkdownIt:
    """Return a new parser like that of `render_html`, to which the caller can add rules.

    With `links_files`, a link to a file gets its path as `href`, which the caller must resolve.
    """
    options = {"html": False, "breaks": True, "tasklists": True, "maxNesting": MAX_NESTING + 4}
    parser = AllLinksParser("commonmark", options).enable(["table", "strikethrough"])
    parser.options["links_files"] = links_files
    parser.use(add_fence_rules).use(add_table_rules).use(add_footnote_rules)
    parser.use(add_autolink_rules).use(add_math_rules).use(add_inline_rules)
    parser.block.ruler.before("table", "too_deep", _parse_too_deep)
    parser.add_render_rule("link_open", _render_link_open)
    parser.add_render_rule("link_close", _render_link_close)
    parser.add_render_rule("image", _render_image)
    parser.add_render_rule("list_item_open", _render_list_item)
    parser.add_render_rule("math", _render_math)
    parser.add_render_rule("math_block", _render_math_block)
    return parser


_get_shared_parser = cache(create_parser)


def _parse_too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a deeply nested block as a paragraph. markdown-it drops what exceeds `maxNesting`."""
    return state.level >= MAX_NESTING and paragraph(state, start, end, silent)


def _get_href(url: str, options: Any) -> str:
    if is_safe_link(url):
        return url
    return parse_file_link(url) if options["links_files"] else ""


def _render_link_open(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    href = _get_href(str(tokens[index].attrs["href"]), options)
    env.setdefault("links", []).append(bool(href))
    return f'<a href="{escape(href)}" rel="noreferrer">' if href else ""


def _render_link_close(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return "</a>" if env["links"].pop() else ""


def _render_image(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    url = str(tokens[index].attrs["src"])
    address = "data:…" if url.startswith("data:") else url
    label = escape(f"🖼 {tokens[index].content} ({address})".replace("  ", " "))
    if (href := _get_href(url, options)) and not env.get("links"):
        return f'<a href="{escape(href)}" rel="noreferrer">{label}</a>'
    return label


def _render_list_item(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    is_checked = tokens[index].meta.get("checked")
    if is_checked is None:
        return "<li>"
    return '<li class="task">' + ("☑ " if is_checked else "☐ ")


def _render_math(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return f'<code class="math">{escape(tokens[index].content)}</code>'


def _render_math_block(
    renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any
) -> str:
    return f"<p>{_render_math(renderer, tokens, index, options, env)}</p>\n"
