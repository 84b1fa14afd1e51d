"""Matches an edit's `old_text` that is not in the file exactly. All text has LF line endings."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

from rapidfuzz import fuzz, process

from leanchat.tools.builtin.diff import count_common_prefix, list_matching_blocks
from leanchat.tools.builtin.lookalikes import fold_lookalikes

TAB_WIDTHS = (4, 2, 8, 3)
MAX_CANDIDATE_COUNT = 5
MIN_SIMILARITY_PERCENT = 60
MAX_ANCHOR_CHARACTERS = 200
MAX_EXCERPT_CHARACTERS = 2000

_INDENTATION = re.compile(r"(?<=\n)[ \t]*+(?!\n)")
_MARKS = "\u0300-\u036f\u00ad\u200b\u200e\u200f\u2060\u3099\u309a\ufe0f\ufeff"
_TOKEN = re.compile(rf"[^\S\n]*+\n|(?:[^\S\n]+|\.\.\.|[\w{_MARKS}]+|.)[{_MARKS}]*")


def find_equivalent_spans(text: str, old_text: str) -> list[tuple[int, int]]:
    """Return the first spans of `text` that differ from `old_text` only in look-alikes."""
    return list(islice(_iterate_equivalent_spans(text, old_text), MAX_CANDIDATE_COUNT))


def adapt_edit(text: str, span: tuple[int, int], old_text: str, new_text: str) -> str | None:
    """Rewrite `new_text` with the indentation and characters that `text` has in `span`.

    Return None if the indentation differs by more than tabs against spaces.
    """
    start, end = span
    prefix = "\n" if text[start - 1 : start] in ("", "\n") else ""
    actual_text, old_text, new_text = (
        prefix + item for item in (text[start:end], old_text, new_text)
    )
    indentations = _INDENTATION.findall(actual_text)
    if _INDENTATION.findall(old_text) != indentations:
        uses_tabs = "\t" in "".join(indentations)
        for width in TAB_WIDTHS:
            if (
                _INDENTATION.findall(_convert_indentation(old_text, width, uses_tabs))
                == indentations
            ):
                break
        else:
            return None
        old_text, new_text = (
            _convert_indentation(item, width, uses_tabs) for item in (old_text, new_text)
        )
    actual_tokens, old_tokens, new_tokens = map(_TOKEN.findall, (actual_text, old_text, new_text))
    if list(map(fold_lookalikes, actual_tokens)) != list(map(fold_lookalikes, old_tokens)):
        return None
    for old_index, new_index, size in list_matching_blocks(old_tokens, new_tokens):
        new_tokens[new_index : new_index + size] = actual_tokens[old_index : old_index + size]
    adapted_text = "".join(new_tokens)
    return adapted_text.partition("\n")[2] if prefix else adapted_text


def find_similar_span(text: str, old_text: str) -> tuple[int, int] | None:
    """Return the span around the line that is most similar to the longest line of `old_text`."""
    old_lines, lines = old_text.split("\n"), text.split("\n")
    anchor = max(old_lines, key=lambda line: len(line.strip()))
    line_offset = old_lines.index(anchor)
    anchor = anchor.strip()[:MAX_ANCHOR_CHARACTERS]
    # `partial_ratio` would find a short line inside the anchor.
    candidates = [line.ljust(len(anchor)) for line in lines]
    matches = process.extract(
        anchor, candidates, scorer=fuzz.partial_ratio, limit=20, score_cutoff=MIN_SIMILARITY_PERCENT
    )
    spans = []
    for _, _, index in matches:
        first_index = max(index - line_offset, 0)
        start = len("\n".join(lines[:first_index])) + (first_index > 0)
        end = start + len("\n".join(lines[first_index : first_index + len(old_lines)]))
        spans.append((start + _find_start_column(lines[first_index], old_lines[0]), end))
    sample = old_text[:MAX_EXCERPT_CHARACTERS]
    return max(spans, key=lambda span: fuzz.ratio(sample, _cut_excerpt(text, span)), default=None)


def describe_span(text: str, span: tuple[int, int], old_text: str) -> str:
    """Quote `span`, and name the first character in which it differs from `old_text`."""
    start, end = span
    offset = count_common_prefix(text[start:end], old_text)
    if offset > MAX_EXCERPT_CHARACTERS // 2:
        excerpt_start = text.rfind("\n", start, start + offset) + 1 or start + offset - 100
    else:
        excerpt_start = start
    line_number = text.count("\n", 0, start + offset) + 1
    actual, expected = text[start + offset : start + offset + 1], old_text[offset : offset + 1]
    return (
        f"Line {line_number} has {_name_character(actual)} where old_text has "
        f"{_name_character(expected)}:\n{_cut_excerpt(text, (excerpt_start, end))}"
    )


def _iterate_equivalent_spans(text: str, old_text: str) -> Iterator[tuple[int, int]]:
    folded_text, folded_old_text = fold_lookalikes(text), fold_lookalikes(old_text)
    lines = text.split("\n")

    def unfold_offset(offset: int) -> int:
        line_index = folded_text.count("\n", 0, offset)
        line, column = lines[line_index], offset - folded_text.rfind("\n", 0, offset) - 1
        # The longest prefix with that folded length includes a whole run of blanks.
        length = bisect_left(
            range(len(line) + 1), column + 1, key=lambda end: len(fold_lookalikes(line[:end]))
        )
        return sum(map(len, lines[:line_index])) + line_index + length - 1

    offset = -1
    while (
        folded_old_text.strip() and (offset := folded_text.find(folded_old_text, offset + 1)) >= 0
    ):
        end_offset = offset + len(folded_old_text)
        boundaries = (folded_text[max(0, index - 1) : index + 1] for index in (offset, end_offset))
        if not any(map(_is_one_character, boundaries)):
            yield unfold_offset(offset), unfold_offset(end_offset)


def _find_start_column(line: str, old_line: str) -> int:
    """Return where `old_line` starts in `line`: an edit need not start with a whole line."""
    if not old_line or old_line[0].isspace():
        return 0
    alignment = fuzz.partial_ratio_alignment(old_line[:MAX_ANCHOR_CHARACTERS], line)
    column = alignment.dest_start if alignment else 0
    # An insertion or deletion shifts the alignment by a few characters.
    nearby_column = line.find(old_line[:4], max(column - 10, 0), column + 14)
    return column if nearby_column < 0 else nearby_column


def _is_one_character(pair: str) -> bool:
    """Return whether `pair` ends in an accent, or in a further letter of a Hangul syllable."""
    return len(pair) == 2 and (
        unicodedata.category(pair[1]).startswith("M") or "\u1160" <= pair[1] <= "\u11ff"
    )


def _convert_indentation(text: str, tab_width: int, uses_tabs: bool) -> str:
    def convert_match(match: re.Match[str]) -> str:
        spaces = match[0].expandtabs(tab_width)
        return spaces.replace(" " * tab_width, "\t") if uses_tabs else spaces

    return _INDENTATION.sub(convert_match, text)


def _cut_excerpt(text: str, span: tuple[int, int]) -> str:
    start, end = span
    return text[start : min(end, start + MAX_EXCERPT_CHARACTERS)]


def _name_character(character: str) -> str:
    names = {"": "nothing more", "\t": "a tab", " ": "a space", "\n": "a line break"}
    if character in names:
        return names[character]
    return repr(character) if character.isascii() else f"{character!r} (U+{ord(character):04X})"
