"""Normalizes text for the index, and parses queries into terms, for any script and letter case.

FTS5's `ascii` tokenizer splits only at ASCII whitespace and punctuation, so `normalize_for_index`
handles all other characters first. In unspaced scripts, which have no spaces between words, each
character is a token and a word is searched as a phrase.
"""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from leanchat.store.codec import replace_surrogates

MAX_QUERY_CHARACTERS = 1000
MAX_QUERY_TERMS = 24
MIN_PREFIX_LENGTH = 3
"""A shorter ASCII token matches only whole words."""

_UNSPACED_RANGES = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff"  # Thai, Lao, Burmese, jamo, Khmer
    "\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3105-\u312f"  # kana and Bopomofo
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"  # Han and Hangul
)
# Patterns with large ranges are slow to compile, so `re` compiles and caches them on first use.
_UNSPACED_CHARACTER = f"[{_UNSPACED_RANGES}]"
_BOUNDARY_TOKEN = "¦"
"""Ends a run of unspaced characters, so that no phrase matches across two runs."""
_START_SENTINEL, _END_SENTINEL = "\1", "\2"
"""Enclose each unspaced character until `_normalize_run` has found where its run ends."""
_IGNORED_CHARACTER = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7"  # accents and Hebrew points
    "\u0640\u064b-\u065f\u0670"  # Arabic tatweel and vowel marks
    "\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]"  # invisible characters
)
_NON_ASCII_RUN = re.compile(r"[^\0-\x7f][^A-Za-z]*")
_FOLD_INVARIANT_RANGES = "\u4e00-\u9fff\uac00-\ud7a3"  # Han and Hangul syllables
_FOLDABLE_RUN = rf"[^\0-\x7f{_FOLD_INVARIANT_RANGES}][^A-Za-z{_FOLD_INVARIANT_RANGES}]*"
_TOKEN = re.compile(r"[^\0-/:-@\[-`{-\x7f]+")
"""A token of FTS5's `ascii` tokenizer: ASCII letters and digits, and all non-ASCII characters."""


@dataclass(frozen=True)
class QueryTerm:
    """One word of a query, or a phrase of several."""

    folded: str
    tokens: tuple[str, ...]
    original: str = field(compare=False)
    """The text as it was typed."""

    @classmethod
    def from_text(cls, text: str) -> "QueryTerm":
        tokens = _TOKEN.findall(normalize_for_index(text).lower())
        if tokens and tokens[-1] == _BOUNDARY_TOKEN:
            tokens.pop()
        # A spacing accent, such as U+00B8, folds to a space.
        return cls(fold_text(text).strip(), tuple(tokens), text)

    @property
    def is_literal(self) -> bool:
        """Whether the term depends on punctuation, as `C++` and `=>` do, which the index omits."""
        letters = "".join(self.tokens)
        return not letters or (letters.isascii() and len(letters) == 1 and letters != self.folded)

    def build_phrase_query(self, *, whole_word: bool = False) -> str:
        """Return an FTS5 query. It needs no escaping, since tokens have no ASCII punctuation."""
        phrase, last_token = f'"{" ".join(self.tokens)}"', self.tokens[-1]
        is_short = len(last_token) < MIN_PREFIX_LENGTH and last_token.isascii()
        if whole_word or is_short or is_unspaced(last_token):
            return phrase
        return f"{phrase}*"

    def build_pattern(self) -> str:
        """Return a regular expression for the tokens in folded text, with any punctuation."""
        tokens = (re.escape(token) for token in self.tokens if token != _BOUNDARY_TOKEN)
        return r"[\W_]*".join(tokens)

    def find_offsets(self, folded_text: str, limit: int = 50) -> list[int]:
        """Return the offsets of exact matches, or else of matches with other punctuation."""
        exact = re.escape(self.folded)
        if self.is_literal:
            patterns = [exact]
        else:
            at_word_start = f"{exact}(?<![a-z].{{{len(self.folded)}}})"
            patterns = [at_word_start, self.build_pattern()]
        for pattern in patterns:
            matches = itertools.islice(re.finditer(pattern, folded_text), limit)
            if offsets := [match.start() for match in matches]:
                return offsets
        return []


def parse_query(query: str) -> list[QueryTerm]:
    """Return the distinct terms of `query`, which is plain text and has no operators."""
    words = replace_surrogates(query[:MAX_QUERY_CHARACTERS]).replace("\0", " ").split()
    terms = dict.fromkeys(map(QueryTerm.from_text, words))
    return [term for term in terms if term.folded][:MAX_QUERY_TERMS]


def fold_text(text: str) -> str:
    """Return `text` in lower case, without accents, and with compatibility forms replaced."""
    if not text.isascii():
        text = re.sub(_FOLDABLE_RUN, _fold_run, _compose_text(text))
    return text.lower()


def normalize_for_index(text: str) -> str:
    """Return `text` as it is indexed. Changing the result changes the store's format."""
    return text if text.isascii() else _NON_ASCII_RUN.sub(_normalize_run, text)


def find_best_offset(text: str, weights: Mapping[QueryTerm, float], radius: int) -> int:
    """Return the offset of the match that has the most term weight within `radius` characters."""
    folded_text = fold_text(text)
    matches = [
        (weight, offsets)
        for term, weight in weights.items()
        if (offsets := term.find_offsets(folded_text))
    ]
    matches.sort(key=lambda match: -match[0])

    def compute_score(center: int) -> float:
        return sum(
            weight
            for weight, offsets in matches
            if bisect.bisect(offsets, center - radius) < bisect.bisect(offsets, center + radius)
        )

    candidates = [offset for _, offsets in matches[:3] for offset in offsets]
    return _find_original_offset(text, max(candidates, key=compute_score)) if candidates else 0


def _find_original_offset(text: str, folded_offset: int) -> int:
    """Convert an offset in `fold_text(text)` to the corresponding one in `text`."""

    def get_folded_length(end: int) -> int:
        return len(fold_text(text[:end]))

    if get_folded_length(folded_offset) == folded_offset:
        return folded_offset
    return bisect.bisect_right(range(len(text) + 1), folded_offset, key=get_folded_length) - 1


class _LazyTranslationTable(dict[int, str]):
    """A table for `str.translate` that calls `convert` once for each distinct character."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code_point: int) -> str:
        self[code_point] = converted = self._convert(chr(code_point))
        return converted


def _fold_character(character: str) -> str:
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return unicodedata.normalize("NFC", _IGNORED_CHARACTER.sub("", folded).replace("ı", "i"))


def _normalize_character(character: str) -> str:
    return "".join(map(_delimit_character, _fold_character(character)))


def _delimit_character(character: str) -> str:
    """Make an unspaced character or a symbol its own token, and replace punctuation by a space."""
    category = unicodedata.category(character)
    if is_unspaced(character):
        return f"{_START_SENTINEL}{character}{_END_SENTINEL}"
    if category in ("So", "Cn"):
        return f" {character} "
    return character if category[0] in "LMN" else " "


_FOLDING_TABLE = _LazyTranslationTable(_fold_character)
_NORMALIZATION_TABLE = _LazyTranslationTable(_normalize_character)


def _compose_text(text: str) -> str:
    """Apply NFC, or the slower NFKC if `text` has half-width voicing marks, which need it."""
    return unicodedata.normalize("NFKC" if "\uff9e" in text or "\uff9f" in text else "NFC", text)


def _fold_run(run: re.Match[str]) -> str:
    return run[0].translate(_FOLDING_TABLE)


def _normalize_run(run: re.Match[str]) -> str:
    delimited = _compose_text(run[0]).translate(_NORMALIZATION_TABLE)
    spaced = delimited.replace(_END_SENTINEL + _START_SENTINEL, " ")
    return spaced.replace(_END_SENTINEL, f" {_BOUNDARY_TOKEN} ")


def is_unspaced(text: str) -> bool:
    """Return whether the first character of `text` belongs to an unspaced script."""
    return not text.isascii() and re.match(_UNSPACED_CHARACTER, text) is not None
