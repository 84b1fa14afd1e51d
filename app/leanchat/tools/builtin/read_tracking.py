"""Finds which version of a file the model has read, and whether it has read all of it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from leanchat.core.edits import find_incomplete_positions
from leanchat.tools.context import ToolContext
from leanchat.tools.result_details import FileReadRecord, parse_details


@dataclass(frozen=True)
class ReadState:
    """The version of a file that the model last read or wrote."""

    digest: str
    is_complete: bool


def compute_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def find_read_state(context: ToolContext, path: Path) -> ReadState | None:
    """Return what the results in `context.history` show of `path`, or None if they show nothing.

    A result that the planner shortened identifies the version, but does not count as read.
    What a script read counts.
    """
    records = [
        (position, record)
        for position, message in enumerate(context.history, 1)
        if message.role == "tool"
        for result in message.result.flatten_results()
        if (record := parse_details(result, FileReadRecord)) and record.path == str(path)
    ]
    if not records:
        return None
    _, latest_record = records[-1]
    incomplete_positions = find_incomplete_positions(context.edits)
    spans = (
        record.span
        for position, record in records
        if record.digest == latest_record.digest and position not in incomplete_positions
    )
    covered_length = 0
    for start, end in sorted(spans):
        if start <= covered_length:
            covered_length = max(covered_length, end)
    return ReadState(latest_record.digest, is_complete=covered_length >= latest_record.length)
