"""Changes to CommonMark's inline rules: East Asian emphasis, and bounded time for brackets."""

import re
from functools import lru_cache, partial
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from leanchat.documents.markdown.autolink_rules import CJK_PUNCTUATION

MIN_GUARDED_BRACKET_COUNT = 40
MAX_BRACKET_DEPTH = 4

_CJK_PUNCTUATION = re.compile(f"[{CJK_PUNCTUATION}]")
_BRACKET = re.compile(r"\\.|[\[\]]")


def add_inline_rules(parser: MarkdownIt) -> None:
    parser.inline.ruler.at("emphasis", partial(_parse_delimiter_run, emphasis.tokenize))
    parser.inline.ruler.at("strikethrough", partial(_parse_delimiter_run, strikethrough.tokenize))
    parser.inline.ruler.before("link", "literal_bracket", _parse_literal_bracket)


def _parse_delimiter_run(rule: RuleFuncInlineType, state: StateInline, silent: bool) -> bool:
    """Allow `**注意：**` without the adjacent space that CommonMark requires."""
    start, delimiter_count = state.pos, len(state.delimiters)
    if not rule(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "_":  # Between letters it is part of a name, as in 报告_最终_版.
        is_east_asian = _CJK_PUNCTUATION.search(before + after) is not None
    else:
        is_east_asian = not {"W", "F", "H"}.isdisjoint(map(east_asian_width, before + after))
    if is_east_asian and before.strip() and after.strip():
        for delimiter in state.delimiters[delimiter_count:]:
            delimiter.open = delimiter.close = True
    return True


def _parse_literal_bracket(state: StateInline, silent: bool) -> bool:
    """Consume a `[` that starts no link as text. The link rule would take quadratic time."""
    end = state.pos + 1 + (state.src[state.pos] == "!")
    if not state.src.startswith("[", end - 1) or end - 1 not in _find_literal_brackets(state.src):
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


@lru_cache(maxsize=4)
def _find_literal_brackets(text: str) -> frozenset[int]:
    """Return the offsets of unclosed or too deeply nesting `[`, if `text` has many brackets."""
    if text.count("[") < MIN_GUARDED_BRACKET_COUNT:
        return frozenset()
    literal_offsets: set[int] = set()
    open_offsets: list[int] = []
    for match in _BRACKET.finditer(text):
        if match[0] == "[":
            open_offsets.append(match.start())
            if len(open_offsets) > MAX_BRACKET_DEPTH:
                literal_offsets.add(open_offsets[-MAX_BRACKET_DEPTH - 1])
        elif match[0] == "]" and open_offsets:
            open_offsets.pop()
    return frozenset(literal_offsets.union(open_offsets))
