"""Replaces the rows of a chart's or diagram's code block with the row that draws it."""

from collections.abc import Mapping

from leanchat.documents.figures.figure import Figure, get_figure_kind
from leanchat.ui.transcript.models.rows import (
    FIGURE_HEIGHT,
    CodeContent,
    FigureContent,
    RowKey,
    TranscriptRow,
)

SOURCE_GAP = 6


def insert_figures(
    rows: list[TranscriptRow], expanded_by_user: Mapping[RowKey, bool]
) -> list[TranscriptRow]:
    """A block stays code while it streams, and follows its figure if that is expanded."""
    result = []
    for row in rows:
        code = row.content
        if not (
            isinstance(code, CodeContent)
            and not code.is_streaming
            and (kind := get_figure_kind(code.language))
        ):
            result.append(row)
            continue
        key = row.key._replace(kind="figure", block_index=row.key.block_index - code.index)
        is_expanded = expanded_by_user.get(key, False)
        if code.is_first:
            content = FigureContent(Figure(kind, "".join(code.chunks)), is_expanded)
            result.append(row._replace(key=key, content=content, estimated_height=FIGURE_HEIGHT))
        if is_expanded:
            result.append(row._replace(gap=SOURCE_GAP) if code.is_first else row)
    return result
