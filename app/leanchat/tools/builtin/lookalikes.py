"""Compares text and file names regardless of the differences that a model cannot see or type."""

import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from leanchat.core.invisible_characters import replace_characters

_LOOKALIKES = {"'": "‘’‚‛′ʼ", '"': "“”„‟″", "-": "‐‑‒–—―−", " ": "\u00a0\u2009\u202f"}
_ZERO_WIDTH_CHARACTERS = "\u00ad\u200b\u200e\u200f\u2060\ufe0f\ufeff"
_REPLACEMENTS = dict.fromkeys(_ZERO_WIDTH_CHARACTERS, "") | {
    lookalike: character for character, group in _LOOKALIKES.items() for lookalike in group
}
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>", "<circle>", "<font>")
"""The compatibility decompositions that change the meaning, as from 10⁴ to 104."""
_BLANKS = re.compile(r"\t[ \t]*| [ \t]+")
_PATTERN_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]?|\(\?[\w-]*|(.)", re.DOTALL
)
"""Group 1 is a character outside escapes, character classes and flags."""


def fold_lookalikes(text: str) -> str:
    """Return `text` decomposed, with ASCII punctuation and single spaces. Line breaks are kept."""
    if not text.isascii():
        text = replace_characters(text, lambda item: not item.isascii(), _fold_character)
    return _BLANKS.sub(" ", text).replace(" \n", "\n")


def find_equivalent_path(path: Path) -> Path:
    """Replace each missing component of the absolute `path` with its only look-alike, if any."""
    if os.path.lexists(path):
        return path
    parent = Path(path.anchor)
    for index, name in enumerate(path.parts[1:], 1):
        if os.path.lexists(parent / name):
            parent /= name
        elif len(matches := _list_equivalent_children(parent, name)) == 1:
            [parent] = matches
        else:
            return parent.joinpath(*path.parts[index:])
    return parent


def expand_pattern(pattern: str) -> str:
    """Make a regular expression also match decomposed letters and typographic look-alikes."""

    def expand_token(token: re.Match[str]) -> str:
        character = token[1] or ""
        if character in _LOOKALIKES:
            return f"(?:{character}|{'|'.join(_LOOKALIKES[character])})"
        decomposed = unicodedata.normalize("NFD", character)
        return token[0] if decomposed == character else f"(?:{character}|{re.escape(decomposed)})"

    return _PATTERN_TOKEN.sub(expand_token, unicodedata.normalize("NFC", pattern))


def _list_equivalent_children(directory: Path, name: str) -> list[Path]:
    folded_name = fold_lookalikes(name)
    with suppress(OSError):
        return [path for path in directory.iterdir() if fold_lookalikes(path.name) == folded_name]
    return []


def _fold_character(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    is_meaningful = unicodedata.decomposition(character).startswith(_MEANINGFUL_FORMS)
    return character if is_meaningful else unicodedata.normalize("NFKD", character)
