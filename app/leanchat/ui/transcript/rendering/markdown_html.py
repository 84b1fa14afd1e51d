"""Renders Markdown as the HTML subset that Qt's rich text supports."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PySide6.QtGui import QImage

from leanchat.documents.markdown.parser import create_parser, render_tokens
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.rendering.formulas import Formula, get_formula_image, is_typeset
from leanchat.ui.transcript.rendering.text_decorations import INLINE_CODE_PADDING, QUOTE_INDENT

_STYLE_SHEET_TEMPLATE = """
p, ul, ol, pre, blockquote table, hr { margin-top: 12px; margin-bottom: 0; }
p, li, td, th { line-height: 24px; }
li { margin-top: 4px; }
li p { margin-top: 4px; }
li ul, li ol { margin-top: 0; }
ul { list-style-type: none; }
ol { list-style-type: decimal; }
li.task { text-indent: -18px; }
.h1, .h2, .h3 { font-weight: 600; margin-top: 20px; }
.h1 { font-size: 22px; line-height: 30px; }
.h2 { font-size: 18px; line-height: 26px; }
.h3 { font-size: 16px; }
strong, th { font-weight: 600; }
a { color: $accent; text-decoration: none; }
code, pre { font-family: "$mono"; font-size: 13px; }
pre { white-space: pre-wrap; line-height: 20px; }
blockquote { margin: 0 0 0 ${quote}px; color: $secondary; }
hr { background-color: $bubble; }
table { border-collapse: collapse; }
td, th { border-bottom: 1px solid $border; padding: 4px 12px 8px 0; }
.muted, .muted p, .muted li { color: $secondary; font-size: 13px; line-height: 20px; }
.muted p { margin-top: 8px; }
.footnote { color: $secondary; font-size: 13px; line-height: 20px; margin-top: 8px; }
.footnote p, .footnote li { line-height: 20px; margin-top: 4px; }
.pending { color: $secondary; }
sup { font-size: 16px; }
"""


@dataclass
class FormulaCollector:
    """Receives the formulas of one rendering, and the images of those that are typeset."""

    pixel_ratio: float
    max_width: int
    formulas: list[Formula] = field(default_factory=list)
    images: dict[str, QImage] = field(default_factory=dict)
    """By the URL that the HTML uses."""


def render_markdown(
    markdown: str | Sequence[Token], link_definitions: str, collector: FormulaCollector
) -> str:
    """Return the HTML for `markdown`. A formula that is not typeset yet appears as TeX."""
    env: dict[str, Any] = {"collector": collector}
    env |= {key: copy(value) for key, value in _parse_definitions(link_definitions).items()}
    if isinstance(markdown, str):
        return str(_get_parser().render(markdown, env)).rstrip()
    return render_tokens(_get_parser(), markdown, env).rstrip()


def get_style_sheet() -> str:
    return _build_style_sheet(get_theme().is_dark, get_theme().zoom_percent)


@lru_cache(maxsize=1)
def _build_style_sheet(is_dark: bool, zoom_percent: int) -> str:
    """`zoom_percent` is only a cache key. Lengths of 1px are not scaled."""
    theme = get_theme()
    border = theme.colors.bubble.lighter(115) if is_dark else theme.colors.bubble.darker(106)
    variables = {"mono": theme.get_font("code").family(), "border": border.name()}
    css = _STYLE_SHEET_TEMPLATE.replace("${quote}", str(QUOTE_INDENT))
    css = re.sub(r"(\d\d+|[2-9])px", lambda match: f"{theme.scale_px(int(match[1]))}px", css)
    return re.sub(
        r"\$(\w+)", lambda match: variables.get(match[1]) or theme.get_color(match[1]).name(), css
    )


@lru_cache(maxsize=8)
def _parse_definitions(link_definitions: str) -> dict[str, Any]:
    """Return the parser's `env` entries for links and footnotes."""
    env: dict[str, Any] = {}
    _get_parser().parse(link_definitions.replace("\n", "\n\n"), env)
    return {key: env[key] for key in ("references", "footnote_labels") if key in env}


@cache
def _get_parser() -> MarkdownIt:
    parser = create_parser(links_files=True)
    parser.add_render_rule("code_inline", _render_inline_code)
    parser.add_render_rule("code_block", _render_code_block)
    parser.add_render_rule("heading_open", _render_heading_open)
    parser.add_render_rule("heading_close", lambda *_: "</p>")
    parser.add_render_rule("math", _render_math)
    parser.add_render_rule("math_block", _render_math_block)
    return parser


def _render_inline_code(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    code = f"{INLINE_CODE_PADDING}<code>{escape(tokens[index].content)}</code>{INLINE_CODE_PADDING}"
    return f'<span style="white-space:pre-wrap">{code}</span>'


def _render_code_block(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    # Qt shows a trailing newline as a blank line, which would separate the chunks of a code block.
    code = escape(tokens[index].content.removesuffix("\n"))
    return f"<pre><code>{code}</code></pre>"


def _render_heading_open(
    _: Any, tokens: Sequence[Token], index: int, options: Any, env: Any
) -> str:
    # Qt ignores the style sheet's font size for <h1> to <h6>.
    return f'<p class="{min(tokens[index].tag, "h3")}">'


def _render_math(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    collector: FormulaCollector = env["collector"]
    formula = Formula(tokens[index].content, tokens[index].meta["display"])
    collector.formulas.append(formula)
    if not is_typeset(formula):
        # Without the background of inline code, which is slow to compute for many formulas.
        return f'<span class="pending">{escape(formula.tex)}</span>'
    image = get_formula_image(formula, collector.pixel_ratio, collector.max_width)
    if image is None:
        return _render_inline_code(_, tokens, index, options, env)
    url = f"formula:{len(collector.images)}"
    collector.images[url] = image
    size = image.deviceIndependentSize().toSize()
    source = escape(f"$${formula.tex}$$" if formula.is_display else f"${formula.tex}$")
    return (
        f'<img src="{url}" alt="{source}" width="{size.width()}" height="{size.height()}"'
        ' style="vertical-align:middle">'
    )


def _render_math_block(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return f'<p align="center">{_render_math(_, tokens, index, options, env)}</p>'
