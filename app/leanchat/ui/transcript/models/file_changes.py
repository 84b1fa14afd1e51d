"""Loads what the turns of a page changed in files."""

import logging
from typing import TYPE_CHECKING, NamedTuple

from leanchat.core.errors import LeanchatError
from leanchat.core.messages import Message, split_turns
from leanchat.engine.engine import Engine
from leanchat.tools.result_details import has_file_change

if TYPE_CHECKING:
    from leanchat.tools.checkpoints.changes import TurnChanges

log = logging.getLogger(__name__)


class FileChanges(NamedTuple):
    """The changed files of some turns, and the steps that are undone."""

    turns: "dict[int, TurnChanges]"
    """By the position of the turn's first message."""
    undone_result_ids: set[int]


async def load_file_changes(engine: Engine, messages: list[Message]) -> FileChanges:
    """A chat opens even if its checkpoints cannot be read."""
    if not any(message.calls for message in messages):
        return FileChanges({}, set())
    checkpoints, turns = engine.tools.checkpoints, split_turns(messages)
    writes = [m for m in messages if m.role == "tool" and has_file_change(m.result)]
    try:
        turn_changes = await checkpoints.load_turns(turns)
        undone_paths = await checkpoints.get_undone_paths([write.result for write in writes])
    except LeanchatError as error:
        log.warning("The checkpoints were not loaded: %s", error.message)
        return FileChanges({}, set())
    return FileChanges(
        {turn[0].position: item for turn, item in zip(turns, turn_changes, strict=True) if item},
        {write.id for write, path in zip(writes, undone_paths, strict=True) if path},
    )
