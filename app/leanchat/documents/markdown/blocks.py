"""Splits streaming Markdown into blocks that are small enough to lay out within one frame.

The parser decides the structure (see `segments`). Only the lines after the last final
block are parsed again, so the cost of a chunk does not grow with the text. The blocks depend on
the text alone, never on how it was chunked.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from markdown_it.token import Token
from msgspec.structs import replace

from leanchat.documents.markdown.math_rules import find_formula_lookahead
from leanchat.documents.markdown.segments import (
    MAX_CODE_LINES,
    PIECE_CHARACTERS,
    BlockKind,
    OpenContainer,
    ParseContext,
    Segment,
    compute_weight,
    create_closing_token,
    create_code_token,
    create_context,
    create_text_tokens,
    parse_segments,
)
from leanchat.documents.markdown.token_packing import pack_tokens

MAX_LINE_CHARACTERS = 3000
"""The parser sees only this much of a line. The remainder continues it as code or plain prose."""
PROSE_WEIGHT = 500
"""A prose block ends at a blank line above this weight, at a list item above twice this weight,
and at any segment above four times this weight."""
FINALIZE_INTERVAL_WEIGHT = 1000
MAX_PENDING_WEIGHT = 20_000
"""Above this weight, as in a long run of blank lines, all pending blocks become final."""
MAX_DEFINITIONS = 200

_LINE_END = re.compile(r"\r\n?")


@dataclass(frozen=True)
class MarkdownBlock:
    """The content of one row of the transcript."""

    kind: BlockKind
    text: str
    """The source of prose, the content of code, or the rows of a table, with the final newline."""
    header: str = ""
    """The language of code, or the first two lines of a table."""
    depth: int = 0
    """The number of list items that enclose it."""
    is_continuation: bool = False
    """Whether it continues the code, table, list or paragraph of the previous block."""
    packed_tokens: bytes = b""
    """For `render_tokens`, once unpacked. `text` lacks its context, and must not be parsed."""
    is_heading: bool = False

    @cached_property
    def column_count(self) -> int:
        """The width of its widest line, where a Korean or Chinese character counts as two."""
        lines = self.text.expandtabs(4).split("\n")
        return max((len(line) + len(line.encode(errors="replace"))) // 2 for line in lines)


class BlockSplitter:
    """Takes Markdown in chunks, and returns its blocks."""

    def __init__(self, text: str = "") -> None:
        self._final_blocks: list[MarkdownBlock] = []
        self._final_definitions: list[str] = []
        self._context = ParseContext()
        self._pending_lines: list[str] = []
        self._new_weight = 0
        self._overlong_segment: Segment | None = None
        """The segment that the remainder of the current line continues."""
        self._incomplete_line = ""
        self._ended_with_cr = False
        self._previous_blocks: list[MarkdownBlock] = []
        self._previous_final_count = 0
        self.unchanged_count = 0
        """How many leading blocks the last call of `get_blocks` shared with the one before."""
        self.definitions: list[str] = []
        """Lines such as `[1]: <https://…>`, on which any block may depend."""
        self.append_text(text)

    def append_text(self, chunk: str) -> None:
        if not chunk:
            return
        new_text = chunk.removeprefix("\n") if self._ended_with_cr else chunk  # A split CRLF.
        text = self._incomplete_line + _LINE_END.sub("\n", new_text)
        self._ended_with_cr = chunk.endswith("\r")
        start = 0
        while end := _find_line_end(text, start):
            self._add_line(text[start:end])
            start = end
        self._incomplete_line = text[start:]

    def get_blocks(self) -> list[MarkdownBlock]:
        """Return all blocks, as if the text ended here."""
        blocks, definitions = self._final_blocks[:], self._final_definitions[:]
        if self._overlong_segment:
            blocks += _create_remainder_blocks(self._overlong_segment, self._incomplete_line)
        else:
            lines = self._pending_lines + ([self._incomplete_line] if self._incomplete_line else [])
            groups = list(_group_segments(parse_segments(self._context, lines), lines))
            _append_groups(groups, lines, blocks, definitions)
        count, previous = self._previous_final_count, self._previous_blocks
        while count < min(len(blocks), len(previous)) and blocks[count] == previous[count]:
            count += 1
        self._previous_blocks = previous[:count] + blocks[count:]
        self._previous_final_count = len(self._final_blocks)
        self.unchanged_count, self.definitions = count, definitions
        return self._previous_blocks

    def _add_line(self, line: str) -> None:
        is_complete = line.endswith("\n")
        if self._overlong_segment:
            self._final_blocks += _create_remainder_blocks(self._overlong_segment, line)
            self._overlong_segment = None if is_complete else self._overlong_segment
            return
        self._pending_lines.append(line)
        self._new_weight += compute_weight([line])
        if not is_complete or self._new_weight >= FINALIZE_INTERVAL_WEIGHT:
            self._new_weight = 0
            self._finalize_blocks(is_overlong=not is_complete)

    def _finalize_blocks(self, *, is_overlong: bool) -> None:
        """Finalize the blocks that no later line can change, and drop their lines."""
        lines = self._pending_lines
        groups = list(_group_segments(parse_segments(self._context, lines), lines))
        if is_overlong or compute_weight(lines) > MAX_PENDING_WEIGHT:
            last = groups[-1][-1] if groups else Segment(0, 0)
            inside_leaf = last.end == len(lines)
            if is_overlong:
                self._overlong_segment = last if inside_leaf else Segment(0, 0)
            # The lines after the last segment are blank, and one has the effect of many.
            end = max(last.end, len(lines) if is_overlong else len(lines) - 1)
        else:
            limit = find_formula_lookahead(lines)
            split_points = [
                (count, group[-1], following[0].continues_leaf)
                for count, (group, following) in enumerate(pairwise(groups), 1)
                if group[-1].start < group[-1].end <= limit
            ]
            if not split_points:
                return
            count, last, inside_leaf = split_points[-1]
            groups, end = groups[:count], last.end
        _append_groups(groups, lines, self._final_blocks, self._final_definitions)
        if groups:
            self._context = create_context(last, inside_leaf=inside_leaf)
        self._pending_lines = lines[end:]


def split_plain_text(text: str) -> list[str]:
    """Split non-Markdown `text` into block-sized pieces, whose concatenation is `text`."""
    pieces, start, end, line_count = [], 0, 0, 0
    while end < len(text):
        end, line_count = _find_line_end(text, end) or len(text), line_count + 1
        if end - start >= PIECE_CHARACTERS or line_count >= MAX_CODE_LINES or end == len(text):
            pieces.append(text[start:end])
            start, line_count = end, 0
    return pieces


def _find_line_end(text: str, start: int) -> int:
    """Return the end of the line at `start`, breaking an overlong one, or 0 if it is incomplete."""
    limit = start + MAX_LINE_CHARACTERS
    if end := text.find("\n", start, limit) + 1:
        return end
    if len(text) < limit:
        return 0
    return text.rfind(" ", limit - 200, limit) + 1 or limit


def _group_segments(segments: list[Segment], lines: Sequence[str]) -> Iterator[list[Segment]]:
    """Yield the segments of each block."""
    group: list[Segment] = []
    weight = 0
    for segment in _separate_item_markers(segments):
        if group and _starts_block(segment, group, weight):
            yield group
            group, weight = [], 0
        group.append(segment)
        weight += compute_weight(lines[segment.start : segment.end])
    if group:
        yield group


def _separate_item_markers(segments: list[Segment]) -> Iterator[Segment]:
    """Only prose shows markers, so an empty segment opens an item that starts with code."""
    for segment in segments:
        if segment.kind != "prose" and segment.shared_count < len(segment.containers):
            yield Segment(segment.start, segment.start, segment.containers, segment.shared_count)
            yield replace(segment, shared_count=len(segment.containers))
        else:
            yield segment


def _starts_block(segment: Segment, group: list[Segment], weight: int) -> bool:
    if segment.kind != "prose" or group[0].kind != "prose" or segment.continues_leaf:
        return True
    if segment.shared_count < _count_indented_containers(group[0]):
        return True
    is_item = any(
        container.token.tag == "li" for container in segment.containers[segment.shared_count :]
    )
    follows_blank_line = segment.start > group[-1].end
    if follows_blank_line:
        return weight >= PROSE_WEIGHT
    return weight >= PROSE_WEIGHT * (2 if is_item else 4)


def _count_indented_containers(first: Segment) -> int:
    """Count the containers up to the last item that is open before `first`, a block's start."""
    shared = enumerate(first.containers[: first.shared_count], 1)
    return max((count for count, container in shared if container.token.tag == "li"), default=0)


def _append_groups(
    groups: list[list[Segment]],
    lines: Sequence[str],
    blocks: list[MarkdownBlock],
    definitions: list[str],
) -> None:
    for group in groups:
        block = _create_block(group, "".join(lines[group[0].start : group[-1].end]))
        if block.kind == "table" and block.is_continuation and blocks[-1].kind != "table":
            # The remainder of an overlong row came between, so the header is repeated.
            block = MarkdownBlock("table", block.text, block.header, block.depth)
        if block.kind != "prose" or block.packed_tokens:
            blocks.append(block)
        for segment in group:
            opened_tokens = (
                container.token for container in segment.containers[segment.shared_count :]
            )
            labels = (token.meta["label"] for token in opened_tokens if "label" in token.meta)
            definitions += (f"[^{label}]:" for label in labels if not label.isdecimal())
            definitions += filter(None, [segment.definition])
    del definitions[MAX_DEFINITIONS:]


def _create_remainder_blocks(segment: Segment, text: str) -> list[MarkdownBlock]:
    """Return a block, or none, for `text`, which continues the last line of `segment`."""
    piece = replace(segment, shared_count=len(segment.containers), continues_leaf=True, text=text)
    if segment.kind != "code" or not segment.opening_lines:
        if not text.strip():
            return []
        if segment.tokens and segment.tokens[0].tag == "code":
            tokens: tuple[Token, ...] = (create_code_token(text),)
        else:
            tokens = create_text_tokens(Token("paragraph_open", "p", 1), text.strip())
        piece = replace(piece, kind="prose", tokens=tokens)
    return [_create_block([piece], text)] if text else []


def _create_block(group: list[Segment], source: str) -> MarkdownBlock:
    first = group[0]
    shared = first.containers[: first.shared_count]
    depth = sum(container.token.tag == "li" for container in shared)
    if first.kind != "prose":
        return MarkdownBlock(first.kind, first.text, first.header, depth, first.continues_leaf)
    continues = first.continues_leaf or bool(shared and shared[-1].token.tag in ("ul", "ol"))
    tokens = list(_iterate_tokens(group))
    is_heading = bool(tokens) and tokens[0].type == "heading_open"
    return MarkdownBlock("prose", source, "", depth, continues, pack_tokens(tokens), is_heading)


def _iterate_tokens(group: list[Segment]) -> Iterator[Token]:
    """Yield balanced tokens. Items opened in an earlier block are left out: `depth` has them."""
    indented_count = _count_indented_containers(group[0])
    open_tokens: list[Token | None] = []
    for segment in group:
        while len(open_tokens) > segment.shared_count:
            if token := open_tokens.pop():
                yield create_closing_token(token)
        if not segment.tokens and segment.shared_count == len(segment.containers):
            continue
        for index in range(len(open_tokens), len(segment.containers)):
            container = segment.containers[index]
            is_rendered = index >= indented_count or container.token.tag == "blockquote"
            token = _create_opening_token(container) if is_rendered else None
            if token and index < segment.shared_count:
                token.meta = {}  # An earlier block shows the footnote's label.
            open_tokens.append(token)
            if token:
                yield token
        # The paragraphs of a tight list have no tags, and need them outside their item.
        needs_tags = bool(open_tokens) and open_tokens[-1] is None
        for token in segment.tokens:
            yield token.copy(hidden=False) if needs_tags and token.hidden else token
    yield from (create_closing_token(token) for token in reversed(open_tokens) if token)


def _create_opening_token(container: OpenContainer) -> Token:
    source = container.token
    token = Token(source.type, source.tag, 1, meta=source.meta, block=True)
    if source.tag == "ol" and container.number != 1:
        token.attrs = {"start": container.number}
    return token
