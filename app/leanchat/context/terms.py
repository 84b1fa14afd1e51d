"""Extracts terms: strings that a model cannot guess, such as URLs, file names and identifiers."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from leanchat.core.excerpts import TokenCounter, take_head
from leanchat.core.messages import Message
from leanchat.core.parts import JsonObject
from leanchat.core.text import extract_searchable_text

SHORT_ARGUMENT_CHARACTERS = 200

_MAX_SCANNED_CHARACTERS = 300_000
_MAX_FINDALL_CHARACTERS = 50_000
_MAX_IDENTIFIER_CHARACTERS = 80
_MAX_URL_CHARACTERS = 200

_CANDIDATE = re.compile(r"https?://[^\s\"'<>()\[\]\\]+|\w+(?:[.-]\w+)*")
_FILE_NAME = re.compile(r"[\w-]{2,}\.[a-z]{1,5}")
_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*|\d[\w.-]*", re.ASCII)
_COMPOUND = re.compile(r"[a-z][A-Z]|[^_]_[^_]|[A-Za-z]\d|\d[A-Za-z]|\d{4}|\d\.\d\d")


def extract_terms(text: str) -> tuple[str, ...]:
    """Return the terms, the most frequent first. Only the ends of a very long `text` are read."""
    if not text:
        return ()
    if len(text) > _MAX_SCANNED_CHARACTERS:
        half = _MAX_SCANNED_CHARACTERS // 2
        text = f"{text[:half]}\n{text[-half:]}"
    counts: Counter[str] = Counter()
    for word, count in Counter(_iterate_candidates(text)).items():
        if 4 <= len(word) <= _MAX_URL_CHARACTERS and not (word.isalpha() and word[1:].islower()):
            for term in _extract_word_terms(word):
                counts[term] += count
    return tuple(term for term, _ in counts.most_common())


def extract_message_terms(message: Message) -> tuple[str, ...]:
    return extract_terms(extract_searchable_text(message))


def get_short_arguments(arguments: JsonObject) -> list[str]:
    """Return the short single-line values, which are typically paths, commands and queries."""
    values = arguments.values()
    return [value for value in values if isinstance(value, str) and is_short_argument(value)]


def is_short_argument(value: str) -> bool:
    return len(value) <= SHORT_ARGUMENT_CHARACTERS and "\n" not in value


def build_term_index(
    terms: Iterable[str], max_tokens: float, visible_terms: set[str], count_tokens: TokenCounter
) -> str:
    """Join the first `terms` that fit and are not in `visible_terms`, and add them to that set."""
    candidates = dict.fromkeys(term for term in terms if term not in visible_terms)
    line = "".join(f"{term} " for term in islice(candidates, max(0, int(max_tokens))))
    index = take_head(line, max_tokens, count_tokens).rpartition(" ")[0]
    visible_terms.update(index.split())
    return index


def _iterate_candidates(text: str) -> Iterable[str]:
    """`findall` is faster, but holds the GIL, and so stalls the window on a long `text`."""
    if len(text) <= _MAX_FINDALL_CHARACTERS:
        return _CANDIDATE.findall(text)
    return (match[0] for match in _CANDIDATE.finditer(text))


@lru_cache(maxsize=4096)
def _extract_word_terms(word: str) -> tuple[str, ...]:
    if "://" in word:
        return (word.rstrip(".,;:"),)
    if len(word) >= 6 and _FILE_NAME.fullmatch(word):
        return (word,)
    return tuple(name for name in _IDENTIFIER.findall(word) if _is_distinctive(name))


def _is_distinctive(name: str) -> bool:
    min_length = 4 if name[0].isdigit() and not name.isdigit() else 6
    return min_length <= len(name) <= _MAX_IDENTIFIER_CHARACTERS and bool(_COMPOUND.search(name))
