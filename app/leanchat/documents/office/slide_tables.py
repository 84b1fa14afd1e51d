"""Rebuilds the tables that ppt2pptx leaves as shapes: those with merged or empty cells."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from lxml import etree

from leanchat.documents.office.drawings import A
from leanchat.documents.office.package import Element

_TOLERANCE_EMU = 5000
"""A PPT file rounds each coordinate to 1,588 EMU."""
_MIN_CELL_COUNT = 3
_MAX_CELL_COUNT = 10_000


class _Cell(NamedTuple):
    shape: Element
    left: int
    top: int
    right: int
    bottom: int


def rebuild_tables(slide: Element) -> None:
    """Replace each grid of rectangles with a table. A merged cell's text is at its top left."""
    for cells in _group_adjacent_cells(list(_iterate_rectangles(slide))):
        rows, columns = _index_edges(c.top for c in cells), _index_edges(c.left for c in cells)
        filled_cells = [cell for cell in cells if "".join(cell.shape.itertext()).strip()]
        grid = {
            (bisect_right(rows, cell.top), bisect_right(columns, cell.left)): cell.shape
            for cell in filled_cells
        }
        is_grid = min(len(rows), len(columns)) > 1 and len(rows) * len(columns) <= _MAX_CELL_COUNT
        if is_grid and _MIN_CELL_COUNT <= len(grid) == len(filled_cells):
            _replace_shapes(grid, len(rows), len(columns))


def _iterate_rectangles(slide: Element) -> Iterator[_Cell]:
    for shape in slide.iter("{*}sp"):
        offset, size = shape.find(f"*/{A}xfrm/{A}off"), shape.find(f"*/{A}xfrm/{A}ext")
        if offset is not None and shape.find(f"*/{A}prstGeom[@prst='rect']") is not None:
            left, top = int(offset.get("x")), int(offset.get("y"))
            yield _Cell(shape, left, top, left + int(size.get("cx")), top + int(size.get("cy")))


def _index_edges(coordinates: Iterable[int]) -> list[int]:
    """Return the least of each run of `coordinates` that are equal within `_TOLERANCE_EMU`."""
    edges: list[int] = []
    for coordinate in sorted(coordinates):
        if not edges or coordinate - edges[-1] > _TOLERANCE_EMU:
            edges.append(coordinate)
    return edges


def _group_adjacent_cells(cells: list[_Cell]) -> Iterator[list[_Cell]]:
    """Yield the connected components, in which a shared corner connects two cells."""
    x_edges = _index_edges(x for cell in cells for x in (cell.left, cell.right))
    y_edges = _index_edges(y for cell in cells for y in (cell.top, cell.bottom))

    def list_corners(cell: _Cell) -> list[tuple[int, int]]:
        corners = product((cell.left, cell.right), (cell.top, cell.bottom))
        return [(bisect_right(x_edges, x), bisect_right(y_edges, y)) for x, y in corners]

    cells_by_corner = defaultdict(list)
    for cell in cells:
        for corner in list_corners(cell):
            cells_by_corner[corner].append(cell)
    while cells_by_corner:
        group, pending = set(), cells_by_corner.popitem()[1]
        while pending:
            group.add(cell := pending.pop())
            for corner in list_corners(cell):
                pending += cells_by_corner.pop(corner, ())
        yield list(group)


def _replace_shapes(
    grid: dict[tuple[int, int], Element], row_count: int, column_count: int
) -> None:
    """The keys of `grid` are one-based rows and columns."""
    frame = etree.Element(grid[min(grid)].tag.removesuffix("sp") + "graphicFrame")
    grid[min(grid)].addprevious(table := frame)
    for tag in ("graphic", "graphicData", "tbl"):
        table = etree.SubElement(table, A + tag)
    for row in range(1, row_count + 1):
        row_element = etree.SubElement(table, f"{A}tr")
        for column in range(1, column_count + 1):
            body = etree.SubElement(etree.SubElement(row_element, f"{A}tc"), f"{A}txBody")
            if (shape := grid.get((row, column))) is not None:
                body.extend(shape.findall(f"*/{A}p"))
                shape.getparent().remove(shape)
