"""Parses TeX formulas in Markdown, without matching prices or shell variables."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from leanchat.documents.markdown.fence_rules import get_line

MAX_FORMULA_CHARACTERS = 2000
MAX_FORMULA_LINES = 60

_INLINE_FORMULA = re.compile(
    r"""
      \$\$ (?=[^`$]*[^`$\s]) (?P<display>[^`$]+) \$\$ (?!\$)
      # As in Pandoc: no space just inside the dollars, and no letter or digit just outside.
    | (?<![0-9A-Za-z$]) \$ (?![\s,.;:)]) (?P<dollars>(?:\\.|[^`$\\\n])+)
        (?<![\s(/*–—~,:-]) \$ (?![0-9A-Za-z{$])
    | (?<![0-9A-Za-z$]) \$ (?P<starred>[^`$\s]+[\^_][*-]) \$
    | \\\( (?P<round>[^`]+?) \\\)
      # Without a math operator inside, these are escaped brackets, as in \[1\].
    | \\\[ (?=\s|[^\]]*?[\\^_=][^\]]) (?P<square>[^`]+?) \\\]
    """,
    re.VERBOSE,
)
_INLINE_CLOSERS = {"\\(": "\\)", "\\[": "\\]"}
_BLOCK_CLOSERS = {"$$": "$$", "\\[": "\\]"}


def add_math_rules(parser: MarkdownIt) -> None:
    """Add `math` and `math_block` tokens, whose content is TeX."""
    parser.inline.ruler.before("escape", "math", _parse_inline_math)
    parser.block.ruler.before("fence", "math_block", _parse_math_block, {"alt": ["paragraph"]})


def find_formula_lookahead(lines: Sequence[str]) -> int:
    """Return the index of the first line that may open a formula which a later line closes."""
    first_index = len(lines)
    for index in reversed(range(max(len(lines) - MAX_FORMULA_LINES, 0), len(lines))):
        if not lines[index].strip(" \t\n"):
            break
        if any(opener in lines[index] for opener in _BLOCK_CLOSERS):
            first_index = index
    return first_index


def _parse_inline_math(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    end = min(state.posMax, state.pos + MAX_FORMULA_CHARACTERS)
    closer = _INLINE_CLOSERS.get(state.src[state.pos : state.pos + 2], "$")
    # Much faster than a failing match of the pattern.
    if state.src.find(closer, state.pos + 1, end) < 0:
        return False
    if not (match := _INLINE_FORMULA.match(state.src, state.pos, end)):
        return False
    if not silent:
        token = state.push("math", "", 0)
        token.content = match[match.lastgroup or 0].strip()
        token.meta["display"] = match.lastgroup in ("display", "square")
    state.pos = match.end()
    return True


def _parse_math_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first_line = get_line(state, start)
    if not (closer := _BLOCK_CLOSERS.get(first_line[:2])) or state.is_code_block(start):
        return False
    lines = []
    for index in range(start, min(end, start + MAX_FORMULA_LINES)):
        if state.isEmpty(index):
            break
        line = first_line[2:] if index == start else get_line(state, index)
        content, matched_closer, remainder = line.partition(closer)
        lines.append(content)
        if matched_closer:
            tex = "\n".join(lines).strip()
            if (
                remainder.strip()
                or not tex
                or (index == start and not _INLINE_FORMULA.match(first_line))
            ):
                return False
            if not silent:
                token = state.push("math_block", "", 0)
                token.content, token.meta["display"] = tex, True
                state.line = index + 1
                token.map = [start, state.line]
            return True
    return False
