"""Decides whether call markup in a reply's text is a call, or a quotation that must not run."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leanchat.core.arguments import coerce_arguments
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart, TextPart, ToolCall, ToolResult
from leanchat.core.request import ModelRequest
from leanchat.providers.replies.call_markers import CallMarkers
from leanchat.providers.replies.call_syntaxes import ParsedCall, parse_calls

_ACTION_ANNOUNCEMENT = re.compile(
    r"\b(?:I(?:['’]ll|['’]m going to| will| am going to| need to)|let me|let['’]s)\b"
    r"|^(?:now )?(?:check|look|read|search|runn|call|fetch|list)ing\b"
    r"|겠습니다|[볼할]게요|让我|我[来将先]",
    re.IGNORECASE,
)
_EXAMPLE_ANNOUNCEMENT = re.compile(
    r"\b(?:examples?|samples?|e\.g|syntax|format|markup|show|demonstrate|illustrate|quote|repeat"
    r"|like|would|could|if|not|never|without|says?|said|contains?)\b(?![./]\w)|n['’]t\b|예시|않|例|不",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])(?=.)")
_OPEN_SENTENCE = re.compile(r"[\w,] \Z")
_INSIGNIFICANT = re.compile(r"\\[nrt]|[\s\\\"']")
"""Whitespace, quotes and escapes, which differ between a text and its copy in JSON."""


class TextCalls(NamedTuple):
    """What a reply's text contains."""

    text: str
    """The text without the markup of `calls`."""
    calls: Sequence[ToolCall] = ()
    has_unconfirmed_call: bool = False
    """Whether `text` ends in markup that may be meant as a call, but is invalid or ambiguous."""


def recover_calls(text: str, markers: CallMarkers, request: ModelRequest) -> TextCalls:
    """Return the calls that end `text`, the text of a complete reply to `request`.

    They count only outside code and quotes, for declared tools, if they repeat no input of the
    model, and if any text before them announces an action.
    """
    offset = _find_unquoted_marker(text, markers)
    if offset is None:
        return TextCalls(text)
    introduction, markup = text[:offset].rstrip(), text[offset:].rstrip()
    calls, end = parse_calls(markup)
    schemas = {tool.name: tool.schema for tool in request.tools}
    is_valid = bool(calls) and end == len(markup)
    if is_valid:
        is_candidate = all(call.name in schemas for call in calls)
    else:  # Untagged JSON is data, and markup with prose on both sides is an example.
        is_candidate = (
            markup.startswith(("<", "[TOOL_CALLS]"))
            and (not introduction or markup.endswith((">", "}", "]")))
            and markers.find_tool_name(markup, 0) is not None
        )
    if not is_candidate or _is_echo(markup, calls, request.messages):
        return TextCalls(text)
    if not is_valid or (introduction and not _announces_action(text[:offset])):
        return TextCalls(text, has_unconfirmed_call=True)
    tool_calls = [
        ToolCall("", name, coerce_arguments(arguments, schemas[name])) for name, arguments in calls
    ]
    return TextCalls(introduction, tool_calls)


def _find_unquoted_marker(text: str, markers: CallMarkers) -> int | None:
    """Return the offset of the first marker outside code blocks and block quotes."""
    offsets = markers.list_offsets(text)
    if not offsets or not text[: offsets[0]].strip("\n"):
        return next(iter(offsets), None)
    from leanchat.documents.markdown.parser import find_quoted_lines

    quoted_lines = find_quoted_lines(text)
    line_index = previous_offset = 0
    for offset in offsets:
        line_index += text.count("\n", previous_offset, offset)
        previous_offset = offset
        if line_index not in quoted_lines:
            return offset
    return None


def _announces_action(introduction: str) -> bool:
    """A wrong False costs one request, in which the model is asked to repeat the call alone."""
    paragraph = introduction.rstrip().rpartition("\n\n")[2]
    last_sentence = _SENTENCE_END.split(paragraph)[-1]
    return (
        not _OPEN_SENTENCE.search(introduction[-2:])
        and paragraph.count("`") % 2 == 0
        and _ACTION_ANNOUNCEMENT.search(last_sentence) is not None
        and _EXAMPLE_ANNOUNCEMENT.search(paragraph) is None
    )


def _is_echo(markup: str, calls: Sequence[ParsedCall], messages: Sequence[Message]) -> bool:
    """Return whether one input of the model contains `markup`.

    Lines are compared separately, because a tool may have numbered them.
    """
    lines = {_INSIGNIFICANT.sub("", line) for line in markup.split("\n")}
    for source in _iterate_inputs(messages):
        if all(call.name in source for call in calls):
            compact_source = _INSIGNIFICANT.sub("", source)
            if all(line in compact_source for line in lines):
                return True
    return False


def _iterate_inputs(messages: Sequence[Message]) -> Iterator[str]:
    """Yield the text of each user message, attachment and tool result."""
    for message in messages:
        for part in message.parts if message.role != "assistant" else ():
            if isinstance(part, TextPart | FilePart | ToolResult):
                yield part.text
