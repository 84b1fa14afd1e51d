"""Loads recorded tool loops, and finds the facts that each reply repeats from earlier messages.

A fact is something that a model must see to repeat it: a URL, a file name, a compound
identifier, a long number, or a whole line of thirty characters or more. An edit call also needs
each pair of consecutive lines of the text that it replaces.
"""

import gzip
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from leanchat.core.messages import Message
from leanchat.core.parts import TextPart, ToolCall, ToolResult
from leanchat.core.request import ToolSchema
from leanchat.core.text import extract_searchable_text

MESSAGE_OVERHEAD_TOKENS = 4
MIN_PREAMBLE_TOKENS = 1500
MIN_LINE_CHARACTERS = 30
MIN_PAIR_CHARACTERS = 20
OLD_TEXT_ARGUMENTS = ("old_string", "oldText")

_URL = re.compile(r"https?://[^\s\"'<>)\]\\]+")
_PATH = re.compile(r"\w+(?:[./-]\w+)*", re.ASCII)
_FILE_NAME = re.compile(r"[\w-]{2,}\.[a-z]{1,5}")
_COMPOUND = re.compile(r"[a-z][A-Z]|[^\W_]_[^\W_]|[A-Za-z]\d|\d[A-Za-z]|\d{4}|\d\.\d\d")
_LINE_PREFIX = re.compile(r"\s*(?:[\w./-]+[:-])?\d+[→\t:-]|[+-]")
"""The line number, path or sign that a listing, a search or a diff puts before a line."""


@dataclass(frozen=True)
class FactReference:
    """A fact that a reply repeats from an earlier message."""

    fact: str
    """A whole line starts with a line feed, to distinguish it from a name."""
    source_position: int
    """The position of the latest message that contained it."""


@dataclass(frozen=True)
class Trace:
    """One recorded tool loop."""

    name: str
    system: str
    tools: tuple[ToolSchema, ...]
    preamble_tokens: int
    history: tuple[Message, ...]
    references: dict[int, list[FactReference]]
    """By the position of the reply."""
    edited_pairs: dict[int, list[frozenset]]
    """By the position of the reply: for each edit call, the line pairs that it replaces and that
    an earlier message contained."""
    referenced_facts: frozenset
    """The facts and line pairs that some reply needs."""
    facts: tuple[frozenset, ...]
    """For each message, the `referenced_facts` in it."""
    authored_names: tuple[tuple[str, ...], ...]
    """For each user message or reply, the names that a summary is assumed to preserve."""

    def find_facts(self, text):
        return self.referenced_facts & (extract_facts(text) | extract_line_pairs(text))


def count_tokens(text):
    """The tokenizer that all policies share: four ASCII characters, or one other, per token."""
    ascii_count = len(text.encode("ascii", "ignore"))
    return -(-ascii_count // 4) + len(text) - ascii_count


def count_message_tokens(message):
    if message.role == "tool":
        return MESSAGE_OVERHEAD_TOKENS + count_tokens(message.result.text)
    calls = (call.name + json.dumps(call.arguments, ensure_ascii=False) for call in message.calls)
    return MESSAGE_OVERHEAD_TOKENS + count_tokens(message.text) + sum(map(count_tokens, calls))


def extract_names(text):
    names = dict.fromkeys(url.rstrip(".,;:") for url in _URL.findall(text))
    for path in dict.fromkeys(_PATH.findall(text)):
        if len(path) >= 4 and not (path.isalpha() and path[1:].islower()):
            names.update(
                dict.fromkeys(
                    name for segment in path.split("/") for name in _extract_segment_names(segment)
                )
            )
    return tuple(names)


def _extract_segment_names(segment):
    if len(segment) >= 6 and _FILE_NAME.fullmatch(segment):
        return [segment]
    pieces = [segment] if segment[0].isdigit() else segment.split(".")
    return [
        piece
        for piece in pieces
        if (4 if piece[0].isdigit() else 6) <= len(piece) <= 80 and _COMPOUND.search(piece)
    ]


def extract_facts(text):
    return set().union(*(_parse_line(line)[1] for line in text.split("\n")))


def extract_line_pairs(text):
    contents = filter(None, (_parse_line(line)[0] for line in text.split("\n")))
    return {pair for pair in pairwise(contents) if sum(map(len, pair)) >= MIN_PAIR_CHARACTERS}


@lru_cache(maxsize=300_000)
def _parse_line(line):
    """Return the content of `line` without its prefix, and its facts."""
    prefix = _LINE_PREFIX.match(line)
    content = line[prefix.end() if prefix else 0 :].strip()
    line_facts = (f"\n{content}",) if len(content) >= MIN_LINE_CHARACTERS else ()
    return content, (*extract_names(line), *line_facts)


def extract_message_text(message):
    """Return a message's text and arguments, without the names of the tools that it calls."""
    if not message.calls:
        return extract_searchable_text(message)
    unnamed = (ToolCall(call.id, "", call.arguments) for call in message.calls)
    return extract_searchable_text(Message(message.role, (TextPart(message.text), *unnamed)))


def load_traces(directory):
    return [load_trace(path) for path in sorted(Path(directory).glob("*.json.gz"))]


def load_trace(path):
    record = json.loads(gzip.decompress(path.read_bytes()))
    history = tuple(_parse_messages(record["messages"]))
    preamble = record["system"] + json.dumps(record["tools"])
    preamble_facts = extract_facts(preamble)
    facts = [extract_facts(extract_message_text(message)) - preamble_facts for message in history]
    pairs = [extract_line_pairs(extract_message_text(message)) for message in history]
    source_positions, references, edited_pairs, known_pairs = {}, {}, {}, set()
    for message, message_facts, message_pairs in zip(history, facts, pairs, strict=True):
        if message.role == "assistant":
            known = sorted(message_facts & source_positions.keys())
            references[message.position] = [
                FactReference(fact, source_positions[fact]) for fact in known
            ]
            edited_pairs[message.position] = [
                frozenset(extract_line_pairs(text) & known_pairs)
                for text in _list_old_texts(message)
            ]
        known_pairs |= message_pairs
        source_positions.update(dict.fromkeys(message_facts, message.position))
    referenced_facts = frozenset(
        reference.fact for group in references.values() for reference in group
    ).union(*(edit for edits in edited_pairs.values() for edit in edits))
    return Trace(
        path.name.removesuffix(".json.gz"),
        record["system"],
        tuple(
            ToolSchema(tool["name"], tool["description"], tool["parameters"])
            for tool in record["tools"]
        ),
        max(MIN_PREAMBLE_TOKENS, count_tokens(preamble)),
        history,
        references,
        edited_pairs,
        referenced_facts,
        tuple(
            referenced_facts & (names | lines) for names, lines in zip(facts, pairs, strict=True)
        ),
        tuple(
            () if message.role == "tool" else extract_names(extract_message_text(message))
            for message in history
        ),
    )


def _list_old_texts(message):
    values = (call.arguments.get(name) for call in message.calls for name in OLD_TEXT_ARGUMENTS)
    return [str(value) for value in values if value]


def _parse_messages(records):
    """Only the coding chats record the time of each reply. In the others, no time passes."""
    tool_names, time_s = {}, 0
    for position, record in enumerate(records, 1):
        time_s = record.get("at", time_s)
        if record["role"] == "tool":
            outcome = "failed" if record["error"] else "done"
            parts = [
                ToolResult(record["id"], tool_names[record["id"]], record["text"], outcome=outcome)
            ]
        else:
            calls = [
                ToolCall(call["id"], call["name"], call["arguments"])
                for call in record.get("calls", ())
            ]
            tool_names.update((call.id, call.name) for call in calls)
            parts = [TextPart(record["text"]), *calls]
        yield Message(
            record["role"], tuple(parts), created_at=time_s, id=position, position=position
        )
