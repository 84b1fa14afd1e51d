"""Converts a command's output to plain text.

A carriage return either terminates a line or starts a redraw. Text before it is dropped only if
the command erased it or if it is a frame of a progress indicator.
"""

import itertools
import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_ERASE_LINE = re.compile(r"\r\x1b\[[02]?K|\x1b\[2K\r")
# A percentage or a count such as 3/10, but not a field of a CSV or TSV row, or part of a date.
_PROGRESS = re.compile(r"(?<![,;\t/\d])(\d{1,12}(?:\.\d{1,6})?)(?: ?%|/\d{1,12}(?![/\d]))")
_WORD = re.compile(r"[^\W\d_]+")
_UNIT = re.compile(r"[kKMGT]?i?B|[kKMGThms]|it")


def convert_to_plain_text(output: str) -> str:
    """Remove escape sequences and overwritten text. CR and NUL separators become line feeds."""
    output = output.replace("\r\n", "\n").replace("\0", "\n")
    if "\r" not in output:
        return _ESCAPE_SEQUENCE.sub("", output)
    return "\n".join(map(_remove_redraws, output.split("\n")))


def _remove_redraws(line: str) -> str:
    *erased, current = _ERASE_LINE.split(line)
    # An erase sequence removes only the text since the previous carriage return.
    line = "\r".join([*filter(None, (text.rpartition("\r")[0] for text in erased)), current])
    segments = _ESCAPE_SEQUENCE.sub("", line).strip("\r").split("\r")
    if len(segments) == 1:
        return segments[0]
    retained: list[str] = []
    is_redrawn = False
    for label, group in itertools.groupby(segments, _get_progress_label):
        frames = list(group)
        is_redrawn = label is not None and _is_advancing(frames)
        if not is_redrawn:
            retained += frames
    return "\n".join(retained + segments[-1:] if is_redrawn else retained)


def _get_progress_label(segment: str) -> list[str] | None:
    """Return the words that a progress indicator repeats in each frame; None for other text."""
    if not _PROGRESS.search(segment):
        return None
    return [word for word in _WORD.findall(segment) if not _UNIT.fullmatch(word)]


def _is_advancing(frames: list[str]) -> bool:
    values = [float(_PROGRESS.findall(frame)[0]) for frame in frames]
    return len(values) > 1 and values == sorted(values)
