"""Parses a question into the weighted terms of a ranked search."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from msgspec import Struct

from leanchat.store.codec import replace_surrogates
from leanchat.store.search import morphology
from leanchat.store.search.query_dates import QueryDate, find_query_dates
from leanchat.store.search.tokenizer import (
    MAX_QUERY_CHARACTERS,
    MIN_PREFIX_LENGTH,
    QueryTerm,
    fold_text,
    is_unspaced,
)

MAX_PHRASE_TOKENS = 32
"""Each token of a phrase costs time in proportion to its frequency, so a longer query has none."""

_FIRST_HANGUL, _LAST_HANGUL = "\uac00", "\ud7a3"
_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SENTENCE_PUNCTUATION = ".,;:!?\"'`()[]{}<>*…“”‘’。、"
_FIRST_CJK_CHARACTER = "\u3005"


@dataclass(frozen=True)
class SearchTerm:
    """A stem, an n-gram, an identifier or a phrase, with the ways to find it."""

    fts_query: str
    """Empty for punctuation, which the index omits."""
    pattern: str
    """A regular expression for folded text."""
    infix: str = field(default="", compare=False)
    """A case-sensitive form that the index cannot find, such as `Retry` in `maxRetryCount`."""
    weight: float = field(default=1.0, compare=False)
    is_optional: bool = field(default=False, compare=False)
    """The term may be an artifact of segmentation, so it is ignored if it occurs nowhere."""
    date: QueryDate | None = None
    """If set, the term matches all text that was written then."""

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


class RankedQuery(Struct, frozen=True):
    """The content terms of a query, the whole query as one phrase, and the dates that it names."""

    terms: list[SearchTerm]
    phrase: SearchTerm | None
    date_terms: list[SearchTerm]
    whole_query: QueryTerm


def parse_ranked_query(query: str) -> RankedQuery:
    """Parse plain text. Of a long `query` both ends are used, since either may be the question."""
    if len(query) > MAX_QUERY_CHARACTERS:
        half = MAX_QUERY_CHARACTERS // 2
        query = f"{query[:half]} {query[-half:]}"
    words = replace_surrogates(query).replace("\0", " ").split()
    terms = list(dict.fromkeys(term for word in words for term in _extract_word_terms(word)))
    whole_query = QueryTerm.from_text(" ".join(words))
    has_phrase = 0 < len(whole_query.tokens) <= MAX_PHRASE_TOKENS
    phrase = _create_phrase_term(whole_query) if has_phrase else None
    date_terms = [SearchTerm("", "", date=date) for date in find_query_dates(whole_query.folded)]
    return RankedQuery(terms, phrase, date_terms, whole_query)


def _extract_word_terms(word: str) -> Iterator[SearchTerm]:
    runs = itertools.groupby(_fold_non_ascii(word), _classify_character)
    for index, (script, characters) in enumerate(runs):
        run = "".join(characters)
        if script == "spaced":
            yield from _extract_spaced_terms(run.strip(_SENTENCE_PUNCTUATION))
        elif script == "unspaced":
            for segment in re.split(morphology.CJK_STOP_PATTERN, run):
                yield from _extract_ngram_terms(segment, is_word=False)
        elif not (index and morphology.is_korean_suffix(run)):
            readings = morphology.stem_korean_word(run)
            for reading in readings:
                for term in _extract_ngram_terms(reading, is_word=True):
                    yield term if len(readings) == 1 else replace(term, is_optional=True)


def _classify_character(character: str) -> Literal["hangul", "unspaced", "spaced"]:
    if _FIRST_HANGUL <= character <= _LAST_HANGUL:
        return "hangul"
    return "unspaced" if is_unspaced(character) else "spaced"


def _fold_non_ascii(word: str) -> str:
    """Fold `word` except for its ASCII characters, whose case marks the parts of identifiers."""
    return re.sub(r"[^\0-\x7f]+", lambda run: fold_text(run[0]), word)


def _extract_spaced_terms(word: str) -> Iterator[SearchTerm]:
    """Yield the stems of the parts of `word`, and `word` itself if it is a compound."""
    whole_word = QueryTerm.from_text(word)
    split_word = QueryTerm.from_text(_CASE_BOUNDARY.sub(" ", word))
    parts = split_word.tokens
    content_parts = [part for part in parts if part not in morphology.STOP_WORDS]
    if whole_word.is_literal and len(word) > 1:
        fts_query = whole_word.build_phrase_query() if parts else ""
        yield SearchTerm(fts_query, re.escape(whole_word.folded), infix=word)
        return
    is_compound = len(parts) > 1 and not re.search("['’]", word)
    if is_compound:
        # The same identifier may be written in snake case or in camel case.
        spellings = dict.fromkeys([whole_word.tokens, parts, ("".join(parts),)])
        yield SearchTerm(
            " OR ".join(f'"{" ".join(tokens[:MAX_PHRASE_TOKENS])}"' for tokens in spellings),
            split_word.build_pattern(),
            infix=word if len(whole_word.tokens) == 1 else "",
        )
    for part in content_parts:
        term = _create_stem_term(part)
        yield replace(term, weight=1 / len(parts), is_optional=True) if is_compound else term


def _create_stem_term(word: str) -> SearchTerm:
    if not word.isascii():
        # Most inflections of other alphabetic languages change only the last two letters.
        stem = word[: max(4, len(word) - 2)]
    elif word.isalpha():
        stem = morphology.stem_english_word(word)
    else:
        stem = word
    # A pattern is much faster if it starts with a literal, so the lookbehind follows the stem.
    at_word_start = f"{re.escape(stem)}(?<![a-z0-9].{{{len(stem)}}})"
    if stem.isascii() and (len(stem) < MIN_PREFIX_LENGTH or stem.isdigit()):
        return SearchTerm(f'"{stem}"', f"{at_word_start}(?![a-z0-9])")
    infix = stem.capitalize() if stem.isascii() and stem.isalpha() else ""
    return SearchTerm(f'"{stem}"*', at_word_start, infix)


def _extract_ngram_terms(text: str, *, is_word: bool) -> Iterator[SearchTerm]:
    """Yield overlapping n-grams, which match a compound however it is spaced or inflected."""
    if not text:
        return
    size = 2 if text[0] >= _FIRST_CJK_CHARACTER else 4
    ngrams = [text[start : start + size] for start in range(max(1, len(text) - size + 1))]
    for index, ngram in enumerate(ngrams):
        is_syllable = is_word and len(ngram) == 1
        yield SearchTerm(
            f'"{" ".join(ngram)}"',
            f"{ngram}(?<![{_FIRST_HANGUL}-{_LAST_HANGUL}].)" if is_syllable else ngram,
            weight=len(ngrams) ** -0.5,
            is_optional=index % size > 0,
        )


def _create_phrase_term(phrase: QueryTerm) -> SearchTerm:
    pattern = re.escape(phrase.folded) if phrase.is_literal else phrase.build_pattern()
    return SearchTerm(phrase.build_phrase_query(whole_word=True), pattern)
