"""Nests code fences inside a `markdown` fence, which models rarely make longer than them."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence

MAX_FENCE_DEPTH = 4

_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,})\s*(\S*).*")
_MARKDOWN_LANGUAGES = ("markdown", "md", "mdx", "gfm")


def add_fence_rules(parser: MarkdownIt) -> None:
    """A `markdown` fence's `meta` has `is_closed`, and the line ranges of its `inner_fences`."""
    terminated_rules = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("fence", _parse_fence, {"alt": terminated_rules})


def is_fence_line(line: str) -> bool:
    """Return whether `line` may open or close a fence, after any container markers."""
    return "```" in line or "~~~" in line


def get_line(state: StateBlock, index: int) -> str:
    """Return the line `index` without its indentation and its container markers."""
    return state.src[state.bMarks[index] + state.tShift[index] : state.eMarks[index]]


def _parse_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not fence(state, start, end, silent):
        return False
    if silent or not _is_markdown_fence(get_line(state, start)):
        return True
    token = state.tokens[-1]
    content_end, is_closed, inner_fences = _find_fence_end(state, start, end, token.markup)
    state.line = content_end + is_closed
    token.content = state.getLines(start + 1, content_end, state.sCount[start], True)
    token.map = [start, state.line]
    token.meta = {"inner_fences": inner_fences, "is_closed": is_closed}
    return True


def _find_fence_end(
    state: StateBlock, start: int, end: int, markup: str
) -> tuple[int, bool, list[tuple[int, int]]]:
    """Return the line after the content, whether it closes the fence, and the nested ranges."""
    open_indexes: list[int] = []
    inner_fences: list[tuple[int, int]] = []
    for index in range(start + 1, end):
        line = get_line(state, index)
        if line and state.sCount[index] < state.blkIndent:
            end = index
            break
        # An indented fence belongs to a list item of the content.
        is_indented = state.sCount[index] > state.sCount[start] + 1 or state.is_code_block(index)
        if is_indented or not line.startswith(markup) or not (match := _FENCE.fullmatch(line)):
            continue
        if open_indexes and not match[2]:
            inner_fences.append((open_indexes.pop(), index))
        elif open_indexes:
            is_nestable = _is_markdown_fence(get_line(state, open_indexes[-1]))
            if is_nestable and len(open_indexes) < MAX_FENCE_DEPTH:
                open_indexes.append(index)
        elif match[2] or _is_opening_position(state, index, end):
            open_indexes.append(index)
        else:
            return index, True, inner_fences
    return end, False, inner_fences + [(index, end) for index in open_indexes]


def _is_markdown_fence(line: str) -> bool:
    match = _FENCE.fullmatch(line)
    return match is not None and match[2].lower() in _MARKDOWN_LANGUAGES


def _is_opening_position(state: StateBlock, index: int, end: int) -> bool:
    """A fence without a language opens code after a blank line or a colon, if content follows."""
    previous_line = get_line(state, index - 1).rstrip()
    is_introduced = not previous_line or previous_line.endswith((":", "："))
    has_content = index + 1 < end and not state.isEmpty(index + 1)
    return is_introduced and has_content and not is_fence_line(previous_line)
