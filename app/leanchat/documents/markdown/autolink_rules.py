"""Bare links in Chinese, Japanese and Korean text, which has no spaces around them."""

import re
from functools import lru_cache, partial

from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

CJK_PUNCTUATION = "、。〈-】〔-〟！-／：-＠［-｀｛-･"
"""For a character class."""

_PUNCTUATION = f"{CJK_PUNCTUATION}‘’“”…—"
_LETTERS = "ぁ-ヿ㐀-鿿가-힣"
_BOUNDARY = rf"""(?x)
      (?P<title>/wiki/[^\s{_PUNCTUATION}]+)  # Titles mix scripts, as in /wiki/2020年.
    | [{_PUNCTUATION}]
    | (?<=[A-Za-z0-9,;:!)*~]) [{_LETTERS}]  # A particle, or the rest of the sentence.
    | (?:[{_LETTERS}] | (?<=[{_LETTERS}])[:,.]) (?=https?://|www\.|[A-Za-z0-9._+-]{{1,64}}@)
"""
"""`re` compiles it on first use, which takes 10 ms."""
_TRIGGERS = {"gfm_autolink_www": "www.", "gfm_autolink_protocol": ":", "gfm_autolink_email": "@"}


def add_autolink_rules(parser: MarkdownIt) -> None:
    ruler = parser.use(gfm_autolink_plugin).inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(), strict=True):
        if name in _TRIGGERS:
            ruler.at(name, partial(_parse_autolink, rule, _TRIGGERS[name]))


def _parse_autolink(
    rule: RuleFuncInlineType, trigger: str, state: StateInline, silent: bool
) -> bool:
    """Run the GFM `rule`, which ends a link only at a space, on a source with added spaces."""
    source = state.src
    if silent or not source.startswith(trigger, state.pos):
        return False
    if trigger == "www." and state.pending:
        state.pushPending()  # Otherwise the rule reads the previous character from there.
    state.src = source if source.isascii() else _mask_boundaries(source)
    is_link = rule(state, silent)
    state.src = source
    return is_link


@lru_cache(maxsize=4)
def _mask_boundaries(text: str) -> str:
    return re.compile(_BOUNDARY).sub(lambda match: match["title"] or " ", text)
