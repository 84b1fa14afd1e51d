"""Changes to GFM tables: a cell may hold an unescaped `|` in code or math, and `<br>`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_block.table import escapedSplit

from leanchat.documents.markdown.fence_rules import get_line

_CODE_SPAN = r"(?<!`)(`+)(?!`).{1,500}?(?<!`)\1(?!`)"
_CODE_SPAN_OR_MATH = re.compile(rf"{_CODE_SPAN}|\$(?!\s)[^$]{{1,500}}(?<!\s)\$(?!\d)")
_LINE_BREAK = re.compile(rf"\\.|{_CODE_SPAN}|(?P<tag></?br ?/?>)", re.IGNORECASE)
_UNESCAPED_PIPE = re.compile(r"(?<!\\)\|")
_DELIMITER_ROW = re.compile(r"[|: \t]*-[|: \t-]*")


def add_table_rules(parser: MarkdownIt) -> None:
    """A table's `meta["surplus_lines"]` lists the lines that GFM would split into surplus cells."""
    parser.block.ruler.at("table", _parse_table, {"alt": ["paragraph", "reference"]})


def split_table_row(line: str) -> list[str]:
    cells = escapedSplit(line.strip())
    start = 0 if cells[0] else 1
    end = -1 if len(cells) > 1 and not cells[-1] else None
    return cells[start:end]


def escape_inner_pipes(line: str) -> str:
    """Escape each `|` that is inside a code span or a formula of the table row `line`."""
    return _CODE_SPAN_OR_MATH.sub(lambda span: _UNESCAPED_PIPE.sub(r"\\|", span[0]), line)


def _parse_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first_index, source = len(state.tokens), state.src
    state.src = _mask_header_pipes(state, start) if start + 1 < end else source
    is_table = table(state, start, end, silent)
    state.src = source
    if not is_table or silent:
        return is_table
    cell_tokens = [token for token in state.tokens[first_index:] if token.type == "inline"]
    row_indexes = [start, *range(start + 2, state.line)]
    column_count = len(cell_tokens) // len(row_indexes)
    for row_number, line_index in enumerate(row_indexes):
        row = cell_tokens[row_number * column_count : (row_number + 1) * column_count]
        line = get_line(state, line_index)
        # GFM drops surplus cells. A row that fits is left alone: it may hold lone backticks.
        if _count_cells(line) > column_count:
            state.tokens[first_index].meta.setdefault("surplus_lines", []).append(line_index)
            cells = split_table_row(escape_inner_pipes(line))
            cells[column_count - 1 :] = ["|".join(cells[column_count - 1 :]).rstrip("| ")]
            for token, cell in zip(row, cells + [""] * column_count, strict=False):
                token.content = cell.strip()
        for token in row if "<" in line else ():
            token.content = _LINE_BREAK.sub(_replace_line_break, token.content)
    return True


def _mask_header_pipes(state: StateBlock, start: int) -> str:
    """Return the source, with spaces for the inner pipes of a header that has surplus cells."""
    header = get_line(state, start)
    if "|" not in header or not _DELIMITER_ROW.fullmatch(delimiters := get_line(state, start + 1)):
        return state.src
    if _count_cells(header) <= _count_cells(delimiters):
        return state.src
    masked = _CODE_SPAN_OR_MATH.sub(lambda span: span[0].replace("|", " "), header)
    header_end = state.eMarks[start]
    return state.src[: header_end - len(header)] + masked + state.src[header_end:]


def _count_cells(line: str) -> int:
    return len(_UNESCAPED_PIPE.findall(line.strip()[1:-1])) + 1


def _replace_line_break(match: re.Match[str]) -> str:
    return "\n" if match["tag"] else match[0]
