"""The types that describe a chart or diagram. This module is cheap to import."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from leanchat.core.parts import JsonObject

MAX_SOURCE_CHARACTERS = 500_000
TIMEOUT_S = 15
SERIES_COLORS = (
    *("#4C7DE8", "#3DB39E", "#DDA03A", "#E0728F", "#B277E0"),
    *("#56B4E0", "#8FB04A", "#E58555", "#8A8D98", "#A9826A"),
)
"""Legible on a light and on a dark background."""

FigureKind = Literal["chart", "diagram"]
Datasets = Mapping[str, Sequence[JsonObject]]
"""The rows of each query result or file that a chart names."""

_KINDS: dict[str, FigureKind] = {
    **dict.fromkeys(("vega-lite", "vegalite", "vega_lite"), "chart"),
    "mermaid": "diagram",
}


class Figure(NamedTuple):
    """The source of a chart or diagram."""

    kind: FigureKind
    source: str


class FigureStyle(NamedTuple):
    """Colors as `#RRGGBB`. The defaults suit a printed page."""

    background: str = "#FFFFFF"
    surface: str = "#EEEEF0"
    """The fill of a diagram's nodes, and the color of a chart's grid."""
    text: str = "#1B1C1F"
    secondary: str = "#5E616A"
    is_dark: bool = False


class FigureImage(NamedTuple):
    """A PNG. `width` and `height` are in CSS pixels; the PNG has up to twice as many."""

    png: bytes
    width: int
    height: int


def get_figure_kind(language: str) -> FigureKind | None:
    """Return what a code block in `language` draws, or None for ordinary code."""
    return _KINDS.get(language.lower())
