"""Footnotes. Each is shown where it is defined and under its own label, so that text can stream."""

from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_def, footnote_plugin


def add_footnote_rules(parser: MarkdownIt) -> None:
    """The parser collects the defined labels in `env["footnote_labels"]`."""
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.block.ruler.at("footnote_def", _parse_definition, {"alt": ["paragraph", "reference"]})
    parser.add_render_rule("footnote_ref", _render_reference)
    parser.add_render_rule("footnote_reference_open", _render_definition_open)
    parser.add_render_rule("footnote_reference_close", lambda *_: "</div>\n")


def _parse_definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first_index = len(state.tokens)
    if not footnote_def(state, start, end, silent):
        return False
    if not silent:
        opening, *content = state.tokens[first_index:]
        state.env.setdefault("footnote_labels", set()).add(opening.meta["label"])
        if content[0].type == "paragraph_open":  # It continues the label's line.
            content[0].hidden = content[2].hidden = True
    return True


def _render_reference(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """A number needs no definition, which streams last. Other text may be a regular expression."""
    label = tokens[index].meta["label"]
    if not (label.isdecimal() or label in env.get("footnote_labels", ())):
        return escape(f"[^{label}]")
    separator = "," if index and tokens[index - 1].type == "footnote_ref" else ""
    return f"<sup>{separator}{escape(label)}</sup>"


def _render_definition_open(
    _: Any, tokens: Sequence[Token], index: int, options: Any, env: Any
) -> str:
    label = tokens[index].meta.get("label")
    return '<div class="footnote">' + (f"<sup>{escape(label)}</sup> " if label else "")
