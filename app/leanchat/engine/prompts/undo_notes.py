"""Tells the model which of its file changes the user has undone or redone."""

from collections.abc import Sequence

from leanchat.core.messages import Message, split_turns
from leanchat.tools.checkpoints.changes import TurnChanges
from leanchat.tools.checkpoints.service import Checkpoints, list_round_keys

MAX_NAMED_FILE_COUNT = 10


async def list_undo_notes(checkpoints: Checkpoints, history: Sequence[Message]) -> list[str]:
    """Return one note on the current state of each turn that has ever been undone."""
    restore_counts = await checkpoints.load_restore_counts()
    notes = []
    for messages in split_turns(history) if restore_counts else ():
        revision = sum(restore_counts.get(key, 0) for key in list_round_keys(messages))
        if revision and (turn := (await checkpoints.load_turns([messages]))[0]):
            # `revision` makes the note new when the turn returns to an earlier state.
            notes.append(f"(Update {revision} on turn {messages[0].ref}: {_describe_state(turn)}.)")
    return notes


def _describe_state(turn: TurnChanges) -> str:
    names = [file.name for file in turn.files if file.can_redo]
    if not names:
        return "the user redid your file changes, so all are in place again"
    text = f"the user undid your changes to {', '.join(names[:MAX_NAMED_FILE_COUNT])}"
    if len(names) > MAX_NAMED_FILE_COUNT:
        text += f" and {len(names) - MAX_NAMED_FILE_COUNT} more files"
    return f"{text}; the others are in place" if turn.undoable_count else text
