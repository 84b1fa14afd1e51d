"""A token estimate that needs no tokenizer.

UTF-8 bytes are mapped to classes, and the counts of class patterns are weighted. The weights are a
fit to o200k, on code, tool results, tables of numbers and prose in many scripts.
"""

import string
from collections.abc import Iterable, Mapping


def _create_table(classes: Mapping[bytes, Iterable[int]], default: bytes) -> bytes:
    names = {byte: name for name, members in classes.items() for byte in members}
    return b"".join(names.get(byte, default) for byte in range(256))


_ASCII_TABLE = _create_table(
    {
        b"l": string.ascii_lowercase.encode(),
        b"u": string.ascii_uppercase.encode(),
        b"d": string.digits.encode(),
        b"n": b"\r\n",
        b" ": b" \t",
        b"x": range(0x80, 0x100),
    },
    default=b"o",
)
_ASCII_WEIGHTS = {
    b"l": 0.10,
    b"u": 0.31,
    b"d": 0.32,
    b"n": 0.78,
    b"o": 0.30,
    b"lo": 0.87,
    b"l ": 0.58,
    b" o": 0.81,
    b"dl": 1.57,
    b"du": 1.44,
    b"do": 1.25,
    b" d": 1.47,
    b"uul": 3.30,
    # Too long for a word, so probably random letters.
    b"u" * 12: 2.69,
    b"l" * 24: 2.40,
}
_SCRIPT_TABLE = _create_table(
    {
        # The first byte of a character.
        b"L": range(0xC2, 0xCE),  # Accented Latin
        b"G": [0xCE, 0xCF, *range(0xD5, 0xE0)],  # Greek, Armenian, Hebrew, Arabic
        b"C": range(0xD0, 0xD5),  # Cyrillic
        b"I": [0xE0],  # Indic scripts, Thai, Lao, Tibetan
        b"M": [0xE1],  # Myanmar, Georgian, Ethiopic, Khmer, Vietnamese vowels
        b"S": [0xE2],  # Punctuation and symbols
        b"K": [0xE3, *range(0xEA, 0xEE)],  # Kana, Hangul
        b"H": [*range(0xE4, 0xEA), 0xEE, 0xEF],  # Han, full-width forms
        b"E": range(0xF0, 0x100),  # Emoji
        # The second byte, after I or M, of the scripts that take more tokens.
        b"g": [0xA8, 0xA9, 0xB6, 0xB7],  # Gurmukhi, Sinhala
        b"o": [0xAC, 0xAD],  # Odia
        b"t": range(0xBA, 0xBF),  # Lao, Tibetan
        b"m": [0x80, 0x81, 0x9E, 0x9F],  # Myanmar, Khmer
        b"e": range(0x88, 0x8E),  # Ethiopic
    },
    default=b" ",
)
_SCRIPT_WEIGHTS = {
    b"L": 1.26,
    b"G": 0.41,
    b"C": 0.31,
    b"I": 0.39,
    b"M": 0.35,
    b"S": 1.00,
    b"K": 0.70,
    b"H": 0.82,
    b"E": 1.95,
    b"Ig": 0.27,
    b"Io": 0.78,
    b"It": 1.33,
    b"Mm": 0.25,
    b"Me": 1.85,
}
MAX_CHARACTERS_PER_TOKEN = 16
"""The estimate of a text is never below its length divided by this."""
_SLICE_CHARACTERS = 1_000_000
"""Counting holds the GIL, so the UI thread can run only between slices."""


def estimate_tokens(text: str) -> int:
    if len(text) > _SLICE_CHARACTERS:
        starts = range(0, len(text), _SLICE_CHARACTERS)
        return sum(estimate_tokens(text[start : start + _SLICE_CHARACTERS]) for start in starts)
    tokens = _sum_pattern_weights(text, _ASCII_TABLE, _ASCII_WEIGHTS)
    tokens += estimate_non_ascii_tokens(text)
    return max(round(tokens), len(text) // MAX_CHARACTERS_PER_TOKEN, 1 if text else 0)


def estimate_non_ascii_tokens(text: str) -> float:
    """Return the part of the estimate of `text` that is due to characters outside ASCII."""
    return 0 if text.isascii() else _sum_pattern_weights(text, _SCRIPT_TABLE, _SCRIPT_WEIGHTS)


def _sum_pattern_weights(text: str, table: bytes, weights: Mapping[bytes, float]) -> float:
    classes = text.encode(errors="replace").translate(table)
    # Testing for the first byte is many times faster than counting a pattern that is absent.
    return sum(
        weight * classes.count(pattern)
        for pattern, weight in weights.items()
        if pattern[0] in classes
    )


def format_token_count(tokens: int) -> str:
    """Format a count for display: 320, 8.2k, 70k, 1.2M, −320."""
    if tokens < 0:
        return f"−{format_token_count(-tokens)}"
    if tokens < 1000:
        return str(tokens)
    value, unit = (tokens / 1e3, "k") if tokens < 999_500 else (tokens / 1e6, "M")
    return f"{value:.{1 if value < 10 else 0}f}".removesuffix(".0") + unit
