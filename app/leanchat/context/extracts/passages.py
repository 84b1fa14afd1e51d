"""Splits a message into the passages that an extract can quote, and lists the strings in them.

A string is a long line or a term: text that a model must see in order to repeat it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from leanchat.context.terms import extract_terms, is_short_argument
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart
from leanchat.core.text import iterate_leaves
from leanchat.core.tokens import estimate_tokens

MAX_TEXT_CHARACTERS = 100_000
"""Only the start of a longer message is split."""

_LONG_LINE = re.compile(
    r"^(?:(?:[\w./-]{1,200}+:)?\d{1,9}[:-]|[+-])?[ \t]*+(.{29,}\S)", re.MULTILINE
)
"""The content of a line, after any path, line number or sign of a search or a diff. A line below
30 characters, such as `return None`, is too common to identify a passage."""
_LINE_NUMBER = re.compile(r"^(?: +(\d+)[→\t]|(\d+)→)", re.MULTILINE)
"""The right-aligned number of a file listing. A first column of tab-separated data is not one."""
_FILE_NAME = re.compile(r"\b[\w-]{2,}\.[a-z]{1,5}\b")


@dataclass(frozen=True, slots=True)
class Passage:
    """Consecutive lines of one text of a message."""

    text: str
    tokens: int
    lines: tuple[str, ...]
    terms: tuple[str, ...]
    call_id: str
    """The call that the text is an argument or the result of, or ""."""
    field: str
    """The name of the argument or of the attached file, or ""."""
    index: int
    """Its index among the passages of that text."""
    first_line_number: str
    """Set if line numbers were removed from `text`."""


@dataclass(frozen=True, slots=True)
class SplitMessage:
    """The passages of a message, and its distinct strings."""

    passages: tuple[Passage, ...]
    lines: tuple[str, ...]
    terms: tuple[str, ...]
    arguments: tuple[str, ...]
    """The short call arguments that count as a line, such as paths and commands."""


@dataclass(frozen=True, slots=True)
class CallSubject:
    """What a call operates on."""

    file_name: str
    label: str
    """The tool's name, and the file name or else the first argument."""


@dataclass(frozen=True)
class MessageSplitter:
    """A function that `PlanCache` can store the results of, for each `passage_characters`."""

    passage_characters: int

    def __call__(self, message: Message) -> SplitMessage:
        passages, remaining_characters = [], MAX_TEXT_CHARACTERS
        for call_id, field, text in _iterate_texts(message):
            pieces = _split_text(text[: max(0, remaining_characters)], self.passage_characters)
            passages += [
                _create_passage(piece, call_id, field, index) for index, piece in enumerate(pieces)
            ]
            remaining_characters -= len(text)
        leaves = (value for call in message.calls for _, value in iterate_leaves(call.arguments))
        arguments_text = "\n".join(filter(is_short_argument, leaves))[:MAX_TEXT_CHARACTERS]
        terms = chain(extract_terms(arguments_text), *(passage.terms for passage in passages))
        lines = chain.from_iterable(passage.lines for passage in passages)
        return SplitMessage(
            tuple(passages),
            tuple(dict.fromkeys(lines)),
            tuple(dict.fromkeys(terms)),
            _list_lines(arguments_text),
        )


def describe_calls(message: Message) -> dict[str, CallSubject]:
    """Return the subject of each call, by its id."""
    subjects = {}
    for call in message.calls:
        values = [
            value
            for key, value in iterate_leaves(call.arguments)
            if is_short_argument(value) and not key.startswith(("old", "new"))
        ]
        file_name = next(reversed(_FILE_NAME.findall(" ".join(values))), "")
        first_value = next(iter(values), "")
        is_path = file_name and first_value.endswith(file_name) and " " not in first_value
        label = f"{call.name} {file_name if is_path else first_value[:60]}".rstrip()
        subjects[call.id] = CallSubject(file_name, label)
    return subjects


def _iterate_texts(message: Message) -> Iterator[tuple[str, str, str]]:
    """Yield the `call_id`, the `field` and the content of each text."""
    if message.role == "tool":
        yield message.result.call_id, "", message.result.text
        return
    yield "", "", message.text
    for part in message.parts:
        if isinstance(part, FilePart):
            yield "", part.name, part.text
    for call in message.calls:
        for key, value in iterate_leaves(call.arguments):
            if not is_short_argument(value):
                yield call.id, key, value


def _split_text(text: str, max_characters: int) -> Iterator[str]:
    """Split in the second half of `max_characters`: at a blank line, a line end or a space."""
    start = 0
    while start < len(text):
        end = start + max_characters
        if end < len(text):
            middle = start + max_characters // 2
            ends = (text.rfind(separator, middle, end) for separator in ("\n\n", "\n", " "))
            end = next((index + 1 for index in ends if index >= 0), end)
        yield text[start:end]
        start = end


def _create_passage(text: str, call_id: str, field: str, index: int) -> Passage:
    first_line_number = ""
    if not field and (match := _LINE_NUMBER.match(text)):
        first_line_number, text = match[1] or match[2], _LINE_NUMBER.sub("", text)
    lines, terms = _list_lines(text), extract_terms(text)
    return Passage(
        text, estimate_tokens(text), lines, terms, call_id, field, index, first_line_number
    )


def _list_lines(text: str) -> tuple[str, ...]:
    """Return the distinct long lines, without their indentation and prefixes."""
    return tuple(dict.fromkeys(_LONG_LINE.findall(text)))
