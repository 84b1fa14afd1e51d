"""Converts HTML tables, for which markdownify is slow and ignores `rowspan`.

`flatten_tables` replaces the row and cell tags with separator characters, so that later steps see
a few text nodes and the inline markup. `format_table` splits the converted text at them again.
"""

from typing import Any

import lxml.etree
import lxml.html

TABLE_TAG = "flat-table"
MAX_SPAN = 100
MAX_REPEATED_CHARACTERS = 200
"""How much of a cell that spans several rows is repeated in each."""
MAX_CELL_CHARACTERS = 1000
"""A table without headers that has a longer cell is a page layout."""

# Noncharacters, which Unicode reserves for a program's internal use.
_ROW_SEPARATOR, _CELL_SEPARATOR = "\ufdd0", "\ufdd1"
_SECTION_TAGS = ("thead", "tbody", "tfoot")
_STRUCTURE_TAGS = (*_SECTION_TAGS, "tr", "td", "th", "colgroup", "col")
_PARSER = lxml.html.HTMLParser(huge_tree=True)

_is_layout_table = lxml.etree.XPath(
    "@role = 'presentation' or not((tr | */tr)[count(td | th) > 1][1])"
    " or not(caption or thead or tr/th or tbody/tr/th) and"
    " (.//table or .//pre or .//h1 or .//h2 or .//h3 or .//blockquote"
    f" or .//td[string-length(normalize-space()) > {MAX_CELL_CHARACTERS}])"
)


def flatten_tables(tree: Any) -> None:
    for table in list(tree.iter("table")):
        if table.tag != "table":  # It was nested in a data table.
            continue
        if _is_layout_table(table):
            table.tag = "div"
        else:
            _flatten_table(table)
    for element in tree.iter(*_STRUCTURE_TAGS):
        element.tag = "div"


def format_table(text: str) -> str:
    """Return a Markdown table from the converted `text` of a flattened table."""
    caption, *rows = " ".join(text.replace("|", r"\|").split()).split(_ROW_SEPARATOR)
    grid = [[cell.strip() for cell in row.split(_CELL_SEPARATOR)[1:]] for row in rows]
    if not (grid := list(filter(any, grid))):
        return caption
    column_count = max(map(len, grid))
    grid[0] += [""] * (column_count - len(grid[0]))
    grid.insert(1, ["---"] * column_count)
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in grid)
    return f"{caption.strip()}\n\n{lines}".lstrip()


def _flatten_table(table: Any) -> None:
    for nested_table in list(table.iterdescendants("table")):
        for element in list(nested_table.iter("table", *_STRUCTURE_TAGS)):
            element.tail = ("; " if element.tag == "tr" else " ") + (element.tail or "")
            element.tag = "span"
    for element in table.iter("pre"):
        element.tag = "code"
    table.extend(table.findall("tfoot"))
    if table.xpath("boolean(.//@rowspan | .//@colspan)"):
        _expand_spans(table)
    for row in table.iter("tr"):
        row.text = _ROW_SEPARATOR + (row.text or "")
    for cell in table.iter("td", "th"):
        cell.text = _CELL_SEPARATOR + (cell.text or "")
    lxml.etree.strip_tags(table, *_STRUCTURE_TAGS)
    table.tag = TABLE_TAG
    # Parsing merges the adjacent text nodes, which lxml would concatenate in quadratic time.
    source = lxml.html.tostring(table, encoding=str, with_tail=False)
    merged_table = lxml.html.fragment_fromstring(source, parser=_PARSER)
    merged_table.tail = table.tail
    table.getparent().replace(table, merged_table)


def _expand_spans(table: Any) -> None:
    """Insert a cell at each position that another cell spans, so that columns stay aligned."""
    spanned_texts: dict[tuple[int, int], str] = {}
    for row_index, row in enumerate(list(table.iter("tr"))):
        cells: list[Any] = []
        for cell in [*row.iter("td", "th"), None]:
            while (text := spanned_texts.pop((row_index, len(cells)), None)) is not None:
                cells.append(row.makeelement("td"))
                cells[-1].text = text
            if cell is None:
                break
            row_count, column_count = _parse_span(cell, "rowspan"), _parse_span(cell, "colspan")
            text = " ".join(cell.text_content().split())[:MAX_REPEATED_CHARACTERS]
            for row_offset in range(row_count):
                for column_offset in range(row_offset == 0, column_count):
                    position = row_index + row_offset, len(cells) + column_offset
                    spanned_texts[position] = "" if column_offset else text
            cells.append(cell)
        row.extend(cells)


def _parse_span(cell: Any, name: str) -> int:
    value = cell.get(name, "").strip()
    return min(max(int(value[:9]), 1), MAX_SPAN) if value.isdecimal() else 1
