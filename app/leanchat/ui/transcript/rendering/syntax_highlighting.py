"""Syntax highlighting, computed in short time slices so that it never delays a frame."""

import asyncio
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QColor, QTextCharFormat, QTextLayout

from leanchat.ui.base.theme import get_theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

TIME_SLICE_S = 0.0015
MAX_COLUMNS = 1000
"""Longer lines are not highlighted, because lexing time can be quadratic in the line length."""

TokenSpan = tuple[int, int, str]
"""A token's column and length, both in UTF-16 code units, and its key in `_TOKEN_COLORS`."""

# The light and dark color for a Pygments token type. The first matching prefix applies.
_TOKEN_COLORS = {
    "Comment.Preproc": ("#A3287A", "#F29AD0"),
    "Comment": ("#5E616A", "#A2A5AE"),
    "Keyword": ("#A3287A", "#F29AD0"),
    "Operator.Word": ("#A3287A", "#F29AD0"),
    "Literal.String": ("#17703A", "#63CD8B"),
    "Literal.Number": ("#8A5700", "#E8B650"),
    "Name.Function": ("#2459D6", "#85ABFF"),
    "Name.Class": ("#2459D6", "#85ABFF"),
    "Name.Tag": ("#2459D6", "#85ABFF"),
    "Name.Builtin": ("#0B6A75", "#6CCBD6"),
    "Name.Attribute": ("#0B6A75", "#6CCBD6"),
    "Name.Decorator": ("#8A5700", "#E8B650"),
    "Generic.Inserted": ("#17703A", "#63CD8B"),
    "Generic.Deleted": ("#B92525", "#FF8C85"),
    "Generic.Heading": ("#5E616A", "#A2A5AE"),
    "Generic.Subheading": ("#2459D6", "#85ABFF"),
}

_lexers: dict[str, "Lexer | None"] = {}
"""By lowercase language name. None for a language that Pygments does not know."""


class IncrementalLexer:
    """Lexes `code` on demand. `lines` holds the tokens of the lines that are done."""

    def __init__(self, lexer: "Lexer", code: str) -> None:
        self.lines: list[list[TokenSpan]] = []
        self._remaining_lines = _iter_line_tokens(lexer, code)

    def lex_lines(self, line_count: int) -> bool:
        """Lex for at most `TIME_SLICE_S`, and return whether `line_count` lines are done."""
        deadline = time.perf_counter() + TIME_SLICE_S
        while len(self.lines) < line_count:
            if time.perf_counter() > deadline:
                return False
            self.lines.append(next(self._remaining_lines, []))
        return True


get_incremental_lexer = lru_cache(maxsize=12)(IncrementalLexer)


def is_lexer_loaded(language: str) -> bool:
    return language.lower() in _lexers


async def load_lexer(language: str) -> "Lexer | None":
    if not is_lexer_loaded(language):
        _lexers[language.lower()] = await asyncio.to_thread(_import_lexer, language)
    return get_loaded_lexer(language)


def get_loaded_lexer(language: str) -> "Lexer | None":
    return _lexers.get(language.lower())


def create_format_range(start: int, length: int, color_key: str) -> QTextLayout.FormatRange:
    format_range: Any = QTextLayout.FormatRange()
    format_range.start = start
    format_range.length = length
    format_range.format = _get_char_format(color_key, get_theme().is_dark)
    return format_range  # type: ignore[no-any-return]


@cache
def _get_char_format(color_key: str, is_dark: bool) -> QTextCharFormat:
    light_color, dark_color = _TOKEN_COLORS[color_key]
    char_format = QTextCharFormat()
    char_format.setForeground(QColor(dark_color if is_dark else light_color))
    return char_format


def _import_lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


@cache
def _get_color_key(token_type: Any) -> str:
    return next((key for key in _TOKEN_COLORS if ".".join(token_type).startswith(key)), "")


def _iter_line_tokens(lexer: "Lexer", code: str) -> Iterator[list[TokenSpan]]:
    spans: list[TokenSpan] = []
    column = 0
    for token_type, text in lexer.get_tokens(code):
        color_key = _get_color_key(token_type)
        for line_index, line in enumerate(text.split("\n")):
            if line_index:
                yield spans
                spans, column = [], 0
            length = len(line.encode("utf-16-le", "surrogatepass")) // 2
            if color_key and length:
                spans.append((column, length, color_key))
            column += length
