"""Finds where the markup of a tool call starts in a reply's text, also while it streams."""

import re
from collections.abc import Sequence

from leanchat.core.request import TextDelta, ToolCallDelta, ToolSchema
from leanchat.providers.replies.reasoning_tags import find_incomplete_tag, is_inside_code

_TAGS = (
    *("<tool_call>", "<tool_calls>", "<function=", "<function_call", "<invoke", "<TOOLCALL>"),
    *("<minimax:tool_call>", "<seed:tool_call>", "<start_function_call>", "<|tool_call"),
    *("<｜tool▁call", "<｜DSML｜", "<|open|>tools", "<|START_ACTION|>", "<|python_"),
    *("<|start|>assistant", "<|channel|>", "[TOOL_CALLS]"),
)
"""Markers that count anywhere, except right after a quotation mark or a backtick."""
_UNTAGGED_MARKERS = (
    *('{"name":', '[{"name":', '{"type":"function"', '{"arguments":', '{"parameters":'),
    "to=functions.",
)
"""Markers that count at the start of a line. They are compared without whitespace."""
_TAG = re.compile("|".join(map(re.escape, _TAGS)))
_LINE_START = re.compile(r"\n {0,3}(?=[\[{]|to=)")
_MARKER_START = re.compile(r"[<\[{]")
_QUOTES = tuple("`'\"“‘")
_WORD = re.compile(r"[\w-]+(?=[^\w-])")
_PROSE = re.compile(r"[^<\[{]{80}")
_CONTEXT_CHARACTERS = 8
_HEAD_CHARACTERS = 200
"""A call names its tool within this many characters."""


class CallMarkers:
    """The markers with which a call of one of `tools` can start. `call_syntaxes` parses it."""

    def __init__(self, tools: Sequence[ToolSchema]) -> None:
        self.tool_names = {tool.name for tool in tools}
        self._untagged_markers = (*_UNTAGGED_MARKERS, *(f"[{name}(" for name in self.tool_names))

    def list_offsets(self, text: str, *, include_incomplete: bool = False) -> list[int]:
        """Return the offset of each marker, and optionally of one that `text` ends in."""
        if not self.tool_names:
            return []
        offsets = [match.start() for match in _TAG.finditer(text)]
        if include_incomplete and (offset := find_incomplete_tag(text, _TAGS)) < len(text):
            offsets.append(offset)
        offsets = [offset for offset in offsets if not text.endswith(_QUOTES, 0, offset)]
        for match in _LINE_START.finditer("\n" + text):
            head = text[match.end() - 1 : match.end() + _HEAD_CHARACTERS]
            compact = "".join(head.split())
            if compact.startswith(self._untagged_markers) or (
                include_incomplete
                and any(marker.startswith(compact) for marker in self._untagged_markers)
            ):
                offsets.append(match.end() - 1)
        return sorted(offsets)

    def find_tool_name(self, text: str, offset: int) -> str | None:
        """Return the first declared tool that the markup at `offset` names."""
        words = _WORD.findall(text, offset, offset + _HEAD_CHARACTERS)
        return next((word for word in words if word in self.tool_names), None)


class CallMarkupFilter:
    """Withholds probable call markup from the stream. `text_calls` decides what it really is."""

    def __init__(self, markers: CallMarkers) -> None:
        self._markers = markers
        self._emitted_chunks: list[str] = []
        self._buffer = ""
        """Text from a marker on, while it is too short to name a tool."""
        self._markup_chunks: list[str] = []
        """Text from a marker on, once it has named a tool."""
        self._next_check_count = 0
        self._is_enabled = bool(markers.tool_names)

    @property
    def emitted_text(self) -> str:
        return "".join(self._emitted_chunks)

    def feed_delta(self, delta: TextDelta) -> Sequence[TextDelta | ToolCallDelta]:
        if self._markup_chunks:
            self._markup_chunks.append(delta.text)
            return self._release_text("".join(self._markup_chunks)) if self._has_prose() else ()
        if self._is_enabled and (
            self._buffer or not self._emitted_chunks or _MARKER_START.search(delta.text)
        ):
            return self._scan_text(self._buffer + delta.text)
        self._emitted_chunks.append(delta.text)
        return (delta,)

    def _scan_text(self, new_text: str) -> Sequence[TextDelta | ToolCallDelta]:
        context = "".join(self._emitted_chunks[-_CONTEXT_CHARACTERS:])[-_CONTEXT_CHARACTERS:]
        text, self._buffer = context + new_text, ""
        for offset in self._markers.list_offsets(text, include_incomplete=True):
            if offset < len(context):
                continue
            prose, markup = text[len(context) : offset], text[offset:]
            if tool_name := self._markers.find_tool_name(text, offset):
                if is_inside_code(self.emitted_text + prose):
                    return self._release_text(new_text)
                self._markup_chunks = [markup]
                return [*self._emit_text(prose), ToolCallDelta(tool_name)]
            if len(markup) < _HEAD_CHARACTERS:
                self._buffer = markup
                return self._emit_text(prose)
        return self._emit_text(new_text)

    def _has_prose(self) -> bool:
        """Return whether prose follows the calls. The checks are spaced to take linear time."""
        if len(self._markup_chunks) < self._next_check_count:
            return False
        from leanchat.providers.replies.call_syntaxes import parse_calls

        self._next_check_count = len(self._markup_chunks) * 3 // 2
        markup = "".join(self._markup_chunks)
        calls, end = parse_calls(markup)
        return bool(calls and _PROSE.match(markup, end))

    def _release_text(self, text: str) -> list[TextDelta]:
        """Emit `text`, which quotes a call, and withhold nothing more."""
        self._is_enabled, self._markup_chunks = False, []
        return self._emit_text(text)

    def _emit_text(self, text: str) -> list[TextDelta]:
        if not text:
            return []
        self._emitted_chunks.append(text)
        return [TextDelta(text)]
