"""`leanchat diff`, `leanchat undo` and `leanchat redo`."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from leanchat.cli.terminal import write_stderr, write_stdout
from leanchat.core.errors import LeanchatError
from leanchat.core.messages import split_turns
from leanchat.engine.engine import Engine
from leanchat.system.directories import AppDirectories
from leanchat.tools.checkpoints.changes import ChangedFile, FileDiff, RestoreDirection, TurnChanges
from leanchat.tools.checkpoints.service import Checkpoints

BATCH_FILE_COUNT = 100


def print_diff(chat_id: str, turn_number: int, paths: Sequence[Path]) -> None:
    """Print what the turn changed in `paths`, or in all files. The last turn is number 1."""

    async def print_files() -> None:
        async with _open_turn(chat_id, turn_number) as (checkpoints, turn):
            files = _select_files(turn, paths) if turn else []
            for start in range(0, len(files), BATCH_FILE_COUNT):
                batch = files[start : start + BATCH_FILE_COUNT]
                diffs = await checkpoints.load_diffs(batch)
                write_stdout("".join(map(_format_diff, batch, diffs)))

    asyncio.run(print_files())


def restore_turn(
    chat_id: str,
    direction: RestoreDirection,
    turn_number: int,
    paths: Sequence[Path],
    *,
    includes_uncertain: bool = False,
) -> int:
    """Undo or redo the turn, or only `paths`. Return the exit status: 1 if a file was skipped."""

    async def restore_files() -> int:
        async with _open_turn(chat_id, turn_number, locks_chat=True) as (checkpoints, turn):
            if not turn:
                return 0
            selected_paths = {file.path for file in _select_files(turn, paths)} if paths else None
            report = await checkpoints.restore_turn(
                turn, direction, selected_paths, includes_uncertain=includes_uncertain
            )
        verb = "Undid" if direction == "undo" else "Redid"
        write_stdout("".join(f"{verb} {name}\n" for name in report.restored_names))
        write_stdout("".join(f"{file.format_message()}\n" for file in report.skipped_files))
        if any(file.is_uncertain for file in report.skipped_files):
            write_stderr("To undo changes that may be your own too, add --uncertain.")
        if not (report.restored_names or report.skipped_files):
            write_stderr(f"There is nothing to {direction}.")
        return 1 if report.skipped_files else 0

    return asyncio.run(restore_files())


async def report_changed_files(engine: Engine, chat_id: str) -> None:
    """Tell on stderr how to review the last turn, if it changed files."""
    with contextlib.suppress(LeanchatError):  # The run's result matters more than this hint.
        messages = (await engine.history.load_page(chat_id, first_position=sys.maxsize)).messages
        [turn] = await engine.tools.checkpoints.load_turns([messages])
        if turn:
            count = "1 file" if len(turn.files) == 1 else f"{len(turn.files)} files"
            write_stderr(f"{count} changed: see `leanchat diff {chat_id}`.")


@contextlib.asynccontextmanager
async def _open_turn(
    chat_id: str, turn_number: int, *, locks_chat: bool = False
) -> AsyncIterator[tuple[Checkpoints, TurnChanges | None]]:
    engine = await Engine.open_engine(AppDirectories.from_environment(), defer_settings=True)
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(engine.close)
        checkpoints = engine.tools.checkpoints
        chat = await engine.chats.get_chat(chat_id.strip())
        if locks_chat:  # A running turn would continue on files that it believes to be changed.
            await stack.enter_async_context(engine.lock_chat(chat.id))
        page = await engine.history.load_page(chat.id, first_position=1)
        turns = split_turns(page.messages)[::-1]
        if turn_number > max(len(turns), 1):
            raise LeanchatError(f"--turn is {turn_number}, but the chat has {len(turns)} turns.")
        await checkpoints.maintain_records(erased_chat_ids=())
        [turn] = await checkpoints.load_turns(turns[turn_number - 1 : turn_number] or [[]])
        if not turn:
            all_changes = enumerate(await checkpoints.load_turns(turns), 1)
            number = next((number for number, changes in all_changes if changes), 0)
            hint = f" The latest changes are in --turn {number}." if number else ""
            write_stderr(f"That turn has no recorded file changes.{hint}")
        elif turn.is_incomplete:
            write_stderr("A command ran without a checkpoint, so its changes are missing.")
        yield checkpoints, turn


def _select_files(turn: TurnChanges, paths: Sequence[Path]) -> list[ChangedFile]:
    """A path is a name as the diff prints it, or a path from the working directory."""
    selected_paths: set[str] = set()
    for path in paths:
        spellings = (path.as_posix(), os.path.join(path.parent.resolve(), path.name))  # noqa: PTH118
        matches = {
            file.path
            for file in turn.files
            for name in (file.name.rstrip("/"), file.source_name, file.path, file.source_path)
            if name in spellings
        }
        if not matches:
            raise LeanchatError(f"That turn did not change {path}.")
        selected_paths |= matches
    return [file for file in turn.files if not paths or file.path in selected_paths]


def _format_diff(file: ChangedFile, diff: FileDiff) -> str:
    """Comment lines precede the hunks. `patch` and `git apply` ignore them."""
    state = "" if not file.can_redo else ", partly undone" if file.can_undo else ", undone"
    lines = [f"# {file.format_name()}: {file.kind}{state}", *(f"# {note}" for note in diff.notes)]
    if diff.lines:
        old_name = "/dev/null" if file.kind == "created" else f"a/{file.source_name or file.name}"
        new_name = "/dev/null" if file.kind == "deleted" else f"b/{file.name}"
        lines += [f"--- {old_name}", f"+++ {new_name}", *diff.lines]
    return "".join(f"{line}\n" for line in lines)
