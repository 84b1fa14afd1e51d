"""Parses Markdown into segments: the parser's leaf blocks, with oversized ones split by line.

All structure comes from the parser's tokens and their `map`. Nothing here recognizes syntax.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, newline
from markdown_it.token import Token
from msgspec import Struct
from msgspec.structs import replace

from leanchat.documents.markdown.fence_rules import is_fence_line
from leanchat.documents.markdown.parser import create_parser

PIECE_CHARACTERS = 2000
MAX_CODE_LINES = 40
MAX_TABLE_ROWS = 12
MAX_COLUMNS = 40
"""A wider table is laid out as prose."""
LINE_WEIGHT = 10
"""A line's layout cost in characters, on top of its length."""
MAX_PARAGRAPH_WEIGHT = 3000
MIN_PARAGRAPH_PIECE_WEIGHT = 1000

_CONTAINER_TYPES = ("blockquote", "bullet_list", "ordered_list", "list_item", "footnote_reference")
_ALIGNMENT_DELIMITERS = {
    "": "-",
    "text-align:left": ":-",
    "text-align:right": "-:",
    "text-align:center": ":-:",
}

BlockKind = Literal["prose", "code", "table"]


class OpenContainer(Struct, frozen=True):
    """An open quote, list, list item or footnote."""

    token: Token
    line_index: int
    opening_line: str | None
    """Markdown that opens it again. None for a list, which its item opens."""
    number: int = 1
    """For an item, its ordinal; for a list, that of its current item."""


class Segment(Struct, frozen=True):
    """The lines `start:end` of one leaf block, and the containers around them."""

    start: int
    end: int
    containers: tuple[OpenContainer, ...] = ()
    shared_count: int = 0
    """How many of `containers` also hold the previous segment."""
    kind: BlockKind = "prose"
    tokens: tuple[Token, ...] = ()
    """The block tokens of prose. Inline content is not parsed yet."""
    text: str = ""
    """For code, its content; for a table, its rows."""
    header: str = ""
    """The language of code, or the header of a table."""
    continues_leaf: bool = False
    opening_lines: Mapping[int, str] = {}
    """By line index, Markdown that opens the leaf again. Empty if it cannot continue."""
    definition: str = ""


class ParseContext(Struct, frozen=True):
    """Markdown lines that put a new parse into the state in which an earlier one stopped."""

    lines: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()
    """The ordinals of the containers that `lines` open."""


def create_context(segment: Segment, *, inside_leaf: bool) -> ParseContext:
    """Return the context for the lines that follow `segment`."""
    # Where containers open on one line, the innermost one's text includes the outer markers.
    lines = {
        container.line_index: container.opening_line
        for container in segment.containers
        if container.opening_line
    }
    if inside_leaf:
        lines.update(segment.opening_lines)
    return ParseContext(
        tuple(line.removesuffix("\n") + "\n" for line in lines.values()),
        tuple(container.number for container in segment.containers),
    )


def parse_segments(context: ParseContext, lines: Sequence[str]) -> list[Segment]:
    """Return the segments of `lines`, with `start` and `end` as indexes into `lines`."""
    offset = len(context.lines)
    segments = _Segmenter(context, lines).iterate_segments()
    return [
        replace(segment, start=max(segment.start - offset, 0), end=segment.end - offset)
        for segment in segments
        if segment.end > offset
    ]


def compute_weight(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + LINE_WEIGHT * len(lines)


def create_text_tokens(opening: Token, content: str) -> tuple[Token, ...]:
    """Return the tokens of the paragraph or heading that `opening` opens."""
    return (
        Token(opening.type, opening.tag, 1, block=True, hidden=opening.hidden),
        Token("inline", "", 0, content=content),
        create_closing_token(opening),
    )


def create_closing_token(opening: Token) -> Token:
    token_type = opening.type.replace("_open", "_close")
    return Token(token_type, opening.tag, -1, block=True, hidden=opening.hidden)


def create_code_token(content: str) -> Token:
    return Token("code_block", "code", 0, block=True, content=content)


class _Segmenter:
    """One parse. Its line indexes count the context's lines too."""

    def __init__(self, context: ParseContext, lines: Sequence[str]) -> None:
        self._context = context
        self._lines = [*context.lines, *lines]
        self._prefixes: dict[tuple[int, int], str] = {}
        self._tokens: list[Token] = []
        parser, source = _get_parser(), "".join(self._lines).replace("\0", "\ufffd")
        parser.block.parse(source, parser, {"prefixes": self._prefixes}, self._tokens)

    def iterate_segments(self) -> Iterator[Segment]:
        containers: list[OpenContainer] = []
        shared_count, index, tokens = 0, 0, self._tokens
        while index < len(tokens):
            token, end = tokens[index], index + 1
            if token.type.rpartition("_")[0] not in _CONTAINER_TYPES:
                if token.nesting:
                    while tokens[end].level != token.level:
                        end += 1
                    end += 1  # The closing token.
                is_quoted = any(container.token.tag == "blockquote" for container in containers)
                pieces = list(self._split_leaf(tokens[index:end], is_quoted))
            elif token.nesting < 0:
                closed = containers.pop()
                if closed.token.tag == "li":
                    containers[-1] = replace(containers[-1], number=closed.number + 1)
                shared_count, pieces = min(shared_count, len(containers)), []
            else:
                is_empty = tokens[end].nesting < 0
                containers.append(self._create_container(token, containers, is_empty))
                line_index = containers[-1].line_index
                pieces = [Segment(line_index, line_index + 1)] if is_empty else []
            for piece in pieces:
                shared_count = len(containers) if piece.continues_leaf else shared_count
                yield replace(piece, containers=tuple(containers), shared_count=shared_count)
                shared_count = len(containers)
            index = end

    def _create_container(
        self, token: Token, parents: list[OpenContainer], is_empty: bool
    ) -> OpenContainer:
        line_index, _ = _get_line_range(token)
        if token.tag in ("ul", "ol"):
            return OpenContainer(token, line_index, None, int(token.attrs.get("start", 1)))
        if line_index < len(self._context.lines) and len(parents) < len(self._context.numbers):
            number = self._context.numbers[len(parents)]
        else:
            number = parents[-1].number if token.tag == "li" else 1
        markers = self._lines[line_index].rstrip()
        # An empty heading replaces the content so far, because no later line can continue it.
        prefix = self._prefixes.get((line_index, token.level + 1), markers + " ")
        return OpenContainer(token, line_index, markers if is_empty else prefix + "#", number)

    def _split_leaf(self, tokens: list[Token], is_quoted: bool) -> Iterator[Segment]:
        token = tokens[0]
        start, end = _get_line_range(token)
        if end <= len(self._context.lines):
            yield Segment(start, end)
        elif token.type in ("fence", "code_block"):
            yield from self._split_code(token, is_quoted)
        elif token.type == "table_open":
            yield from self._split_table(tokens, is_quoted)
        elif token.type in ("paragraph_open", "heading_open"):
            yield from self._split_text(token, tokens[1].content)
        elif token.type == "definition":
            yield Segment(start, end, definition=f"[{token.meta['id']}]: <{token.meta['url']}>")
        else:
            yield Segment(start, end, tokens=(token.copy(map=None, level=0),))

    def _split_code(self, token: Token, is_quoted: bool) -> Iterator[Segment]:
        start, end = _get_line_range(token)
        is_fence = token.type == "fence"
        *complete_lines, last_line = token.content.split("\n")
        content = [line + "\n" for line in complete_lines] + ([last_line] if last_line else [])
        content_start = start + is_fence
        first_index = max(len(self._context.lines) - content_start, 0)
        for piece_start, piece_end in _split_ranges(content, first_index, MAX_CODE_LINES):
            text, is_last = "".join(content[piece_start:piece_end]), piece_end == len(content)
            is_closed = is_last and content_start + piece_end < end
            segment = Segment(
                content_start + piece_start if piece_start else start,
                end if is_last else content_start + piece_end,
                continues_leaf=piece_start > 0 or start < len(self._context.lines),
                opening_lines={}
                if is_closed
                else self._reopen_code(token, content_start + piece_end),
            )
            if segment.continues_leaf and not text:
                yield segment
            elif is_fence and not is_quoted:
                language = "".join(token.info.split()[:1])[:40]
                yield replace(segment, kind="code", text=text, header=language)
            else:
                yield replace(segment, tokens=(create_code_token(text),))

    def _reopen_code(self, token: Token, end: int) -> dict[int, str]:
        """Return the lines that restore the state of the code block `token` before line `end`."""
        start, _ = _get_line_range(token)
        lines = {start: self._lines[start]}
        if "inner_fences" not in token.meta:
            return lines
        for inner_start, inner_end in sorted(token.meta["inner_fences"]):
            if inner_start < end <= inner_end:
                line = self._lines[inner_start].rstrip()
                # With a language, a fence opens whatever lines surround it.
                lines[inner_start] = line + "x" if line.endswith(("`", "~")) else line
        # The previous line decides whether a fence without a language opens or closes.
        if not is_fence_line(self._lines[end - 1]):
            lines[end - 1] = self._lines[end - 1]
        return lines

    def _split_table(self, tokens: list[Token], is_quoted: bool) -> Iterator[Segment]:
        start, _ = _get_line_range(tokens[0])
        rows: list[list[Token]] = []
        for token in tokens:
            if token.type == "tr_open":
                rows.append([])
            if token.level > tokens[0].level + 1:
                rows[-1].append(token)
        header, *body = rows
        styles = [str(token.attrs.get("style", "")) for token in header if token.type == "th_open"]
        delimiters = "|".join(_ALIGNMENT_DELIMITERS[style] for style in styles)
        header_text, texts = f"{_format_row(header)}|{delimiters}|\n", list(map(_format_row, body))
        for piece_start, piece_end in _split_ranges(texts, 0, MAX_TABLE_ROWS):
            segment = Segment(
                start + 2 + piece_start if piece_start else start,
                start + 2 + piece_end,
                continues_leaf=piece_start > 0 or start < len(self._context.lines),
                opening_lines={index: self._lines[index] for index in (start, start + 1)},
            )
            if is_quoted or len(styles) > MAX_COLUMNS:
                header_rows = [] if segment.continues_leaf else [header]
                piece_rows = header_rows + body[piece_start:piece_end]
                piece = (tokens[0], *(token for row in piece_rows for token in row), tokens[-1])
                yield replace(
                    segment, tokens=tuple(token.copy(map=None, level=0, meta={}) for token in piece)
                )
            else:
                yield replace(
                    segment,
                    kind="table",
                    text="".join(texts[piece_start:piece_end]),
                    header=header_text,
                )

    def _split_text(self, opening: Token, content: str) -> Iterator[Segment]:
        start, end = _get_line_range(opening)
        lines = content.split("\n")
        is_paragraph = opening.type == "paragraph_open"
        # The parser removes a task's checkbox, which can be the whole first line.
        content_start = end - len(lines) if is_paragraph else start
        piece_start = max(len(self._context.lines) - content_start, 0)
        prefix = self._prefixes[start, opening.level]
        while True:
            piece_end = piece_start + _count_piece_lines(lines[piece_start:])
            yield Segment(
                content_start + piece_start if piece_start else start,
                end if piece_end == len(lines) else content_start + piece_end,
                tokens=create_text_tokens(
                    opening, "\n".join(lines[piece_start:piece_end]).lstrip(" \t")
                ),
                continues_leaf=piece_start > 0,
                opening_lines={start: prefix + "x"} if is_paragraph else {},
            )
            if (piece_start := piece_end) == len(lines):
                return


def _get_line_range(token: Token) -> tuple[int, int]:
    assert token.map, f"{token.type} has no map"
    return token.map[0], token.map[1]


def _split_ranges(lines: list[str], start: int, max_lines: int) -> Iterator[tuple[int, int]]:
    """Yield index ranges that cover `lines[start:]`; one empty range if there are no lines."""
    size = 0
    for index in range(start, len(lines)):
        if index - start >= max_lines or size >= PIECE_CHARACTERS:
            yield start, index
            start, size = index, 0
        size += len(lines[index])
    yield start, len(lines)


def _format_row(row: list[Token]) -> str:
    contents = (token.content for token in row if token.type == "inline")
    cells = (content.replace("|", "\\|").replace("\n", "<br>") for content in contents)
    return f"| {' | '.join(cells)} |\n"


def _count_piece_lines(lines: list[str]) -> int:
    """Return how many of a paragraph's `lines` go into its next piece."""
    weights = []
    for weight in accumulate(len(line) + LINE_WEIGHT for line in lines):
        weights.append(weight)
        if weight > MAX_PARAGRAPH_WEIGHT:
            break
    else:
        return len(lines)
    counts = _find_line_breaks("\n".join(lines[: len(weights)])) or [len(weights)]
    large_counts = (count for count in counts if weights[count - 1] >= MIN_PARAGRAPH_PIECE_WEIGHT)
    return next(large_counts, counts[-1])


@lru_cache(maxsize=8)
def _find_line_breaks(content: str) -> list[int]:
    """Return the line counts at which no emphasis, link, code span or formula is open."""
    tokens = _get_parser().parseInline(content)[0].children or []
    depths = accumulate(token.nesting for token in tokens)
    return [
        token.meta["line_count"]
        for token, depth in zip(tokens, depths, strict=True)
        if depth == 0 and "line_count" in token.meta
    ]


@cache
def _get_parser() -> MarkdownIt:
    parser = create_parser()
    parser.options["inline_definitions"] = True
    parser.block.ruler.before("too_deep", "record_prefix", _record_prefix)
    parser.inline.ruler.at("newline", _record_line_break)
    return parser


def _record_prefix(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Record the container markers before each block, by line and level. Never matches."""
    content_offset = state.bMarks[start] + state.tShift[start]
    prefix = state.src[state.src.rfind("\n", 0, content_offset) + 1 : content_offset]
    is_code = state.is_code_block(start)
    state.env["prefixes"][start, state.level] = prefix.rstrip() + " " if is_code else prefix
    return False


def _record_line_break(state: StateInline, silent: bool) -> bool:
    if (is_match := newline(state, silent)) and not silent:
        state.tokens[-1].meta["line_count"] = state.src.count("\n", 0, state.pos)
    return is_match
