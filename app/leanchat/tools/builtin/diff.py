"""Creates the unified diff that previews a write."""

import re
from collections.abc import Sequence
from difflib import Match, SequenceMatcher

from leanchat.core.invisible_characters import escape_invisible_characters
from leanchat.core.text import format_single_line

CONTEXT_LINES = 3
MAX_COMPARED_LINES = 5000
"""A longest common subsequence takes quadratic time, so it is computed in windows of this size."""


def create_unified_diff(name: str, old_text: str | None, new_text: str) -> str:
    """Return the diff of two texts with LF line endings. `old_text` is None for a new file."""
    old_lines, new_lines = _split_lines(old_text or ""), _split_lines(new_text)
    name = format_single_line(name, 4096)
    output = [f"--- {'/dev/null' if old_text is None else name}\n+++ {name}\n"]
    for hunk in _WindowedMatcher(old_lines, new_lines).get_grouped_opcodes(CONTEXT_LINES):
        old_range = _format_range(hunk[0][1], hunk[-1][2])
        new_range = _format_range(hunk[0][3], hunk[-1][4])
        output.append(f"@@ -{old_range} +{new_range} @@\n")
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                output += _prefix_lines(" ", old_lines[old_start:old_end])
            else:
                output += _prefix_lines("-", old_lines[old_start:old_end])
                output += _prefix_lines("+", new_lines[new_start:new_end])
    return escape_invisible_characters("".join(output).removesuffix("\n"))


def list_matching_blocks(old_items: list[str], new_items: list[str]) -> list[Match]:
    """Return the runs of a common subsequence, which is a longest one within each window."""
    from rapidfuzz.distance import Indel

    prefix_length = count_common_prefix(old_items, new_items)
    suffix_length = count_common_prefix(
        old_items[prefix_length:][::-1], new_items[prefix_length:][::-1]
    )
    old_end, new_end = len(old_items) - suffix_length, len(new_items) - suffix_length
    # RapidFuzz compares only the hashes of strings, which could collide.
    ids = {item: index for index, item in enumerate(dict.fromkeys(old_items + new_items))}
    old_ids = list(map(ids.__getitem__, old_items[:old_end]))
    new_ids = list(map(ids.__getitem__, new_items[:new_end]))
    blocks = [Match(0, 0, prefix_length)]
    old_index = new_index = prefix_length
    while old_index < old_end and new_index < new_end:
        old_window = old_ids[old_index : old_index + MAX_COMPARED_LINES]
        new_window = new_ids[new_index : new_index + MAX_COMPARED_LINES]
        all_matches = Indel.editops(old_window, new_window).as_matching_blocks()[:-1]
        matches = [Match(match.a, match.b, match.size) for match in all_matches]
        if max(old_end - old_index, new_end - new_index) > MAX_COMPARED_LINES:
            # The matches near the end of a window depend on where it was cut.
            del matches[len(matches) * 3 // 4 + 1 :]
        blocks += (Match(old_index + a, new_index + b, size) for a, b, size in matches)
        last_match = matches[-1] if matches else Match(0, 0, 0)
        old_step, new_step = last_match.a + last_match.size, last_match.b + last_match.size
        if max(old_step, new_step) < MAX_COMPARED_LINES // 2:
            old_step = new_step = MAX_COMPARED_LINES  # Few lines match, so skip both windows.
        old_index, new_index = old_index + old_step, new_index + new_step
    blocks.append(Match(old_end, new_end, suffix_length))
    return _merge_adjacent_blocks(blocks)


class _WindowedMatcher(SequenceMatcher[str]):
    """Uses `difflib` only to group the changes into hunks."""

    def __init__(self, old_lines: list[str], new_lines: list[str]) -> None:
        super().__init__()
        self._blocks = list_matching_blocks(old_lines, new_lines)
        self._blocks.append(Match(len(old_lines), len(new_lines), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _merge_adjacent_blocks(blocks: list[Match]) -> list[Match]:
    """Unmerged, two adjacent blocks would produce a hunk that contains no change."""
    merged_blocks = blocks[:1]
    for block in blocks[1:]:
        previous = merged_blocks[-1]
        if (previous.a + previous.size, previous.b + previous.size) == (block.a, block.b):
            merged_blocks[-1] = Match(previous.a, previous.b, previous.size + block.size)
        else:
            merged_blocks.append(block)
    return merged_blocks


def _split_lines(text: str) -> list[str]:
    """Split after each LF only. `str.splitlines` also splits at other characters."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def count_common_prefix(old_lines: Sequence[str], new_lines: Sequence[str]) -> int:
    for index, (old_line, new_line) in enumerate(zip(old_lines, new_lines, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old_lines), len(new_lines))


def _format_range(start: int, end: int) -> str:
    """In the unified format, an empty range is numbered by the line before it."""
    return f"{start + 1 if end > start else start},{end - start}"


def _prefix_lines(prefix: str, lines: list[str]) -> list[str]:
    marker = "\n\\ No newline at end of file\n"
    return [prefix + line + ("" if line.endswith("\n") else marker) for line in lines]
