"""Splits message text into rows, incrementally while it streams."""

from collections.abc import Iterator

from leanchat.documents.markdown.blocks import BlockSplitter, MarkdownBlock, split_plain_text
from leanchat.ui.transcript.models.rows import (
    ChunkContent,
    CodeContent,
    ProseContent,
    RowContent,
    RowKey,
    TableContent,
    TranscriptRow,
    UserTextContent,
)

PARAGRAPH_GAP = 12
HEADING_GAP = 20
ITEM_GAP = 4
LIST_INDENT = 24
MAX_LIST_DEPTH = 8

TextKey = tuple[int, str, int]
"""The `position`, `kind` and `part_index` that the row keys of one text share."""


class _MarkdownRows:
    """The rows of one Markdown text, which may only be appended to."""

    def __init__(self, key: TextKey) -> None:
        self.text = ""
        self.rows: list[TranscriptRow] = []
        self._key = key
        self._splitter = BlockSplitter()
        self._is_streaming = False
        self._link_definitions = ""

    def update_text(self, text: str, is_streaming: bool) -> None:
        """Rebuild only the last rows, unless the appended text affects earlier ones."""
        if len(text) == len(self.text) and is_streaming == self._is_streaming:
            return
        self._splitter.append_text(text[len(self.text) :])
        blocks = self._splitter.get_blocks()
        link_definitions = "\n".join(self._splitter.definitions)
        # The last unchanged block is rebuilt too, because its `is_last` may have changed.
        start = max(self._splitter.unchanged_count - 1, 0)
        if is_streaming != self._is_streaming or link_definitions != self._link_definitions:
            start = 0
        self.text = text
        self._is_streaming = is_streaming
        self._link_definitions = link_definitions
        previous = (
            self.rows[start - 1].content if start and _is_later_chunk(blocks[start]) else None
        )
        assert isinstance(previous, ChunkContent | None)
        rows = list(self._build_rows(blocks, start, previous))
        if isinstance(previous, CodeContent) and _has_stale_fields(previous, rows[0].content):
            start -= previous.index + 1
            rows = list(self._build_rows(blocks, start, None))
        self.rows = self.rows[:start] + rows

    def _build_rows(
        self, blocks: list[MarkdownBlock], start: int, previous: ChunkContent | None
    ) -> Iterator[TranscriptRow]:
        for end in range(start + 1, len(blocks) + 1):
            if end < len(blocks) and _is_later_chunk(blocks[end]):
                continue
            group = blocks[start:end]
            is_streaming = self._is_streaming and end == len(blocks)
            contents = self._build_contents(group, previous, is_streaming)
            for index, (block, content) in enumerate(zip(group, contents, strict=True), start):
                gap = _get_gap(block)
                indent = LIST_INDENT * min(block.depth, MAX_LIST_DEPTH)
                height = _estimate_height(block.text) + gap
                key = RowKey(*self._key, index)
                yield TranscriptRow(key, content, gap, indent, estimated_height=height)
            start, previous = end, None

    def _build_contents(
        self, group: list[MarkdownBlock], previous: ChunkContent | None, is_streaming: bool
    ) -> list[RowContent]:
        """`group` is one prose block, or the chunks of a code block or table after `previous`."""
        first = group[0]
        if first.kind == "prose":
            link_definitions = self._link_definitions if "[" in first.text else ""
            _, kind, _ = self._key
            return [ProseContent(first.text, first.packed_tokens, link_definitions, kind != "text")]
        chunks, start = (previous.chunks, previous.index + 1) if previous else ([], 0)
        chunks[start:] = [block.text for block in group]
        chunk_fields = [
            (chunks[index], index, index == len(chunks) - 1, chunks)
            for index in range(start, len(chunks))
        ]
        if first.kind == "table":
            return [
                TableContent(*fields, first.header, self._link_definitions)
                for fields in chunk_fields
            ]
        column_count = max(block.column_count for block in group)
        if isinstance(previous, CodeContent):
            column_count = max(column_count, previous.column_count)
        return [
            CodeContent(*fields, first.header, column_count, is_streaming)
            for fields in chunk_fields
        ]


class TextRowCache:
    """Caches the rows of each Markdown text, so that only appended text is parsed."""

    def __init__(self) -> None:
        self._entries: dict[TextKey, _MarkdownRows] = {}

    def get_rows(self, key: TextKey, text: str, is_streaming: bool = False) -> list[TranscriptRow]:
        entry = self._entries.get(key)
        if entry is None or not text.startswith(entry.text):
            entry = self._entries[key] = _MarkdownRows(key)
        entry.update_text(text, is_streaming)
        return entry.rows

    def preload_rows(self, key: TextKey, text: str) -> None:
        """Parse `text` ahead of `get_rows`. Safe to call from any thread."""
        if key not in self._entries:
            entry = _MarkdownRows(key)
            entry.update_text(text, is_streaming=False)
            self._entries.setdefault(key, entry)

    def retain_positions(self, positions: range) -> None:
        """Evict the texts of all messages outside `positions`."""
        for key in list(self._entries):
            if key[0] not in positions:
                del self._entries[key]


def build_user_text_rows(position: int, text: str, gap: int) -> Iterator[TranscriptRow]:
    chunks = split_plain_text(text)
    for index, chunk in enumerate(chunks):
        yield TranscriptRow(
            RowKey(position, "text", block_index=index),
            UserTextContent(chunk, index, index == len(chunks) - 1, chunks),
            gap=0 if index else gap,
            estimated_height=_estimate_height(chunk) + 20,
        )


def _is_later_chunk(block: MarkdownBlock) -> bool:
    """Return whether `block` continues a code block or table."""
    return block.is_continuation and block.kind != "prose"


def _has_stale_fields(old: CodeContent, new: RowContent) -> bool:
    """Return whether `old` and `new` differ in a field that all chunks of a code block share."""
    assert isinstance(new, CodeContent)
    return old.column_count != new.column_count or old.is_streaming != new.is_streaming


def _get_gap(block: MarkdownBlock) -> int:
    if block.is_continuation:
        return ITEM_GAP if block.kind == "prose" else 0
    return HEADING_GAP if block.is_heading else PARAGRAPH_GAP


def _estimate_height(text: str) -> int:
    line_count = text.count("\n") + len(text) // 160
    return 24 * max(line_count, 1)
