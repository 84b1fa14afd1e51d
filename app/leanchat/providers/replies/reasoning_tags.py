"""Separates reasoning from text in a stream that marks it with tags, such as <think>."""

import re
from functools import cache

from leanchat.core.request import ReasoningDelta, TextDelta

_REASONING_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",  # Gemma on Google's compatible endpoint
    "<reasoning>": "</reasoning>",  # gpt-oss on Bedrock
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",  # MiniMax
    "<|channel>thought": "<channel|>",  # Gemma 4
    "<unused94>thought": "<unused95>",  # MedGemma
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi-VL
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",  # Kimi K3
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss
    "<|start|>assistant<|channel|>analysis<|message|>": "<|end|>",
}
_TEXT_TAGS = {
    "<|open|>response<|sep|>": "<|close|>response<|sep|>",
    "<|START_RESPONSE|>": "<|END_RESPONSE|>",
    "<|channel|>final<|message|>": "<|return|>",
    "<|start|>assistant<|channel|>final<|message|>": "<|return|>",
    "<|channel|>commentary<|message|>": "<|end|>",
    "<|start|>assistant<|channel|>commentary<|message|>": "<|end|>",
}
_CLOSING_TAGS = _REASONING_TAGS | _TEXT_TAGS
_OPENING_TAGS = {
    closing_tag: opening_tag
    for opening_tag, closing_tag in _REASONING_TAGS.items()
    if closing_tag != "<|end|>"
}
"""By closing tag, the opening tags that a chat template may put at the end of the prompt."""
_LEADING_TAGS = (
    *_CLOSING_TAGS,
    *_OPENING_TAGS,
    "<|close|>response<|sep|>",
    "<|close|>message<|sep|>",
)
"""The tags that are removed before any text, and between two sections."""
_TAG_START = re.compile(r"[<\[◁]")
_MAX_LOOKAHEAD_CHARACTERS = 128
_MENTION_PREFIX = re.compile(r"(?:[`'\"“‘(]|[^\s.!?。] )\Z")
"""Matches the text before a tag that is quoted, or that is a word of a sentence."""

Delta = TextDelta | ReasoningDelta


class ReasoningTagParser:
    """Converts a reply's text to deltas. The result does not depend on how the text is split.

    A section opens only at the start of the reply or right after another section, so that the text
    can mention tags. A closing tag without an opening tag makes all earlier text reasoning.
    """

    def __init__(self, *, expects_reasoning: bool = False) -> None:
        """With `expects_reasoning`, untagged text streams as reasoning until a closing tag."""
        self.is_opening_tag_omitted = False
        self._untagged_class: type[Delta] = ReasoningDelta if expects_reasoning else TextDelta
        self._may_omit_opening_tag = True
        self._has_read_tag = False
        self._delta_class: type[Delta] | None = None
        """The kind of the current section. None before and between sections."""
        self._closing_tags: tuple[str, ...] = ()
        self._section_chunks: list[str] = []
        self._buffer = ""
        """Input that may be the start of a tag."""

    def report_reasoning(self) -> None:
        """Record that the server has separated the reasoning, so that untagged text is text."""
        self._may_omit_opening_tag = False
        self._untagged_class = TextDelta

    def feed_text(self, chunk: str) -> list[Delta]:
        if self._delta_class and not self._buffer and not _TAG_START.search(chunk):
            self._section_chunks.append(chunk)
            return [self._delta_class(chunk)]
        text, self._buffer = self._buffer + chunk, ""
        deltas: list[Delta] = []
        offset = 0
        while offset < len(text):
            if self._delta_class:
                offset = self._read_section(text, offset, deltas)
            else:
                offset = self._open_section(text, offset)
        return deltas

    def flush_buffer(self) -> list[Delta]:
        """At the end of the stream, return the delta for an incomplete tag."""
        text, self._buffer = self._buffer, ""
        return [(self._delta_class or self._untagged_class)(text)] if text else []

    def _open_section(self, text: str, offset: int) -> int:
        """Read a leading tag or start untagged text. Return the offset at which to continue."""
        head = text[offset : offset + _MAX_LOOKAHEAD_CHARACTERS]
        stripped = head.lstrip()
        tag_offset = offset + len(head) - len(stripped)
        if self._has_read_tag and tag_offset > offset:
            return tag_offset
        if tag := next(filter(stripped.startswith, _LEADING_TAGS), None):
            self._has_read_tag = True
            self.report_reasoning()
            if tag in _CLOSING_TAGS:
                self._delta_class = ReasoningDelta if tag in _REASONING_TAGS else TextDelta
                self._closing_tags = (_CLOSING_TAGS[tag],)
            return tag_offset + len(tag)
        is_incomplete = any(tag.startswith(stripped) for tag in _LEADING_TAGS)
        if is_incomplete and len(head) < _MAX_LOOKAHEAD_CHARACTERS:
            self._buffer = head
            return len(text)
        self._delta_class = self._untagged_class
        self._closing_tags = tuple(_OPENING_TAGS) if self._may_omit_opening_tag else ()
        return offset

    def _read_section(self, text: str, offset: int, deltas: list[Delta]) -> int:
        """Append the text up to the next closing tag to `deltas`. Return the offset after it."""
        assert self._delta_class
        end, closing_tag = self._find_closing_tag(text, offset)
        if end > offset:
            self._section_chunks.append(text[offset:end])
            deltas.append(self._delta_class(text[offset:end]))
        if not closing_tag:
            self._buffer = text[end:]
            return len(text)
        if self._is_mention(closing_tag):
            self._section_chunks.append(closing_tag)
            deltas.append(self._delta_class(closing_tag))
            if not self._has_read_tag:
                self._closing_tags = ()
            return end + len(closing_tag)
        if not self._has_read_tag:
            self._has_read_tag = self.is_opening_tag_omitted = True
            if self._delta_class is TextDelta:
                deltas.append(ReasoningDelta("".join(self._section_chunks), replaces_text=True))
            self.report_reasoning()
        self._delta_class, self._section_chunks = None, []
        return end + len(closing_tag)

    def _find_closing_tag(self, text: str, offset: int) -> tuple[int, str]:
        """Return the offset and text of the first closing tag; for an incomplete one, no text."""
        if not self._closing_tags:
            return len(text), ""
        if match := _compile_tags(self._closing_tags).search(text, offset):
            return match.start(), match[0]
        return max(find_incomplete_tag(text, self._closing_tags), offset), ""

    def _is_mention(self, closing_tag: str) -> bool:
        """Return whether the section's text quotes `closing_tag`, rather than ends with it."""
        if self._has_read_tag:
            return "".join(self._section_chunks[-2:]).endswith((" `", "\n`", "(`"))
        text = "".join(self._section_chunks)
        return (
            _OPENING_TAGS[closing_tag] in text
            or is_inside_code(text)
            or _MENTION_PREFIX.search(text[-2:]) is not None
        )


@cache
def _compile_tags(tags: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, tags)))


def find_incomplete_tag(text: str, tags: tuple[str, ...]) -> int:
    """Return the offset from which `text` is the start of one of `tags`, or else its length."""
    for match in _TAG_START.finditer(text, max(len(text) - max(map(len, tags)), 0)):
        suffix = text[match.start() :]
        if any(tag.startswith(suffix) for tag in tags):
            return match.start()
    return len(text)


def is_inside_code(text: str) -> bool:
    """Estimate whether `text` ends inside a Markdown code fence or code span."""
    last_line = text.rpartition("\n")[2].replace("```", "")
    return any(count % 2 for count in (text.count("```"), text.count("~~~"), last_line.count("`")))
