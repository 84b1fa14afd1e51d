"""The asynchronous API of the checkpoints, for tools, the engine and the front ends."""

import asyncio
import contextlib
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.key_value_store import KeyValueStore
from leanchat.core.messages import Message
from leanchat.core.parts import ToolResult
from leanchat.system.cancellation import await_shielded_futures
from leanchat.system.directories import AppDirectories
from leanchat.tools.checkpoints.changes import (
    ChangedFile,
    ChangeOwner,
    FileDiff,
    RestoreDirection,
    RestoreReport,
    TurnChanges,
    get_round_key,
)
from leanchat.tools.checkpoints.coverage import CheckpointError, Coverage, merge_coverages
from leanchat.tools.context import ToolContext
from leanchat.tools.result_details import FileChangeRecord, parse_details

if TYPE_CHECKING:
    from leanchat.tools.checkpoints.store import CheckpointStore

log = logging.getLogger(__name__)

T = TypeVar("T")
StoreOperation = Callable[["CheckpointStore"], T]

_LEGACY_KEY_PREFIX = "undo/"
_LEGACY_UNDONE_PREFIX = "undone/"


class Checkpoints:
    """Runs the operations of `CheckpointStore` in threads, and imports it on first use.

    `on_change` is called after an Undo or a Redo, and when changes are recorded outside a run.
    """

    def __init__(
        self, directories: AppDirectories, key_values: KeyValueStore, on_change: Callable[[], None]
    ) -> None:
        self._directories = directories
        self._key_values = key_values
        self._on_change = on_change
        self._write_lock = asyncio.Lock()
        self._store_lock = threading.Lock()
        self._watch_counts = Counter[str]()
        """The number of running commands, by chat ID."""
        self._running_rounds: dict[str, str] = {}
        """The key of the latest round of each running chat."""
        self._run_counts = Counter[str]()
        """The number of finished runs, by chat ID."""

    async def find_write_obstacle(self, path: Path) -> str:
        """Return why a change of `path` could not be undone, or "" if it could."""
        try:
            await self._run_read(lambda store: store.check_write(path))
        except CheckpointError as error:
            return error.message
        return ""

    async def find_command_obstacle(self, context: ToolContext) -> str:
        """Return why a command's changes could not be undone, or "" if they could."""
        return (await self._scan_roots(context, self._run_read, _check_directory)).error

    @contextlib.asynccontextmanager
    async def watch_directories(
        self, context: ToolContext, *, is_background: bool = False
    ) -> AsyncIterator[Coverage]:
        """Record what changes in the chat's directories during the block. It raises no error.

        The user keeps editing beside a server. So with `is_background`, the changes are uncertain
        unless the block ends without cancellation, in the run that started it.
        """
        owner, watch_keys = _get_owner(context), []
        chat_id = owner.chat_id
        confirmed_since: float | None = None
        run_count = self._run_counts[chat_id]

        def start_watch(store: "CheckpointStore", root: Path, event: threading.Event) -> Coverage:
            watch_keys.append(os.urandom(8).hex())
            return store.start_watch(
                watch_keys[-1], root, owner, event, is_background=is_background
            )

        def stop_watches(store: "CheckpointStore") -> None:
            for key in watch_keys:
                with _log_checkpoint_error():
                    store.stop_watch(key)
            if confirmed_since is not None:
                with _log_checkpoint_error():
                    store.confirm_background_changes(chat_id, confirmed_since)

        self._watch_counts[chat_id] += 1
        try:
            coverage = await self._scan_roots(context, self._submit_write, start_watch)
            started_at = time.time()
            yield coverage
            if is_background and run_count == self._run_counts[chat_id]:
                confirmed_since = started_at
        finally:
            self._watch_counts[chat_id] -= 1
            if any(map(str.strip, context.options.folders)):
                await self._run_write(stop_watches)
                if chat_id not in self._running_rounds:
                    self._on_change()

    async def record_write(
        self, context: ToolContext, root: Path, paths: Sequence[Path], write: Callable[[], None]
    ) -> str:
        """Call `write`, which changes `paths` in the granted directory `root`, in a thread.

        Return the key for a `FileChangeRecord`. Where no checkpoint can be made, the user has
        approved the call, so it runs without one and the key is empty.
        """
        owner, is_written = _get_owner(context), False

        def write_once() -> None:
            nonlocal is_written
            if not is_written:
                is_written = True
                write()

        def record_or_write(store: "CheckpointStore") -> str:
            with _log_checkpoint_error():
                return store.record_write(owner, root, paths, write_once)
            write_once()
            return ""

        return await self._run_write(record_or_write)

    async def start_round(self, context: ToolContext) -> None:
        """Give the later changes of the chat's background commands to the round of `context`."""
        owner = _get_owner(context)
        if self._running_rounds.get(owner.chat_id) != owner.round_key:
            self._running_rounds[owner.chat_id] = owner.round_key
            await self._transfer_watches(owner.chat_id, owner.round_key)

    async def finish_run(self, chat_id: str) -> None:
        """Record what the chat's background commands have changed so far."""
        self._run_counts[chat_id] += 1
        if self._running_rounds.pop(chat_id, None) is not None:
            await self._transfer_watches(chat_id, None)

    async def load_turns(self, turns: Sequence[Sequence[Message]]) -> list[TurnChanges | None]:
        """Return what each sequence of messages changed, or None if it changed nothing."""
        key_groups = [list_round_keys(messages) for messages in turns]
        keys = [key for group in key_groups for key in group]
        await self._import_legacy_records(keys)
        if not (keys and await self._has_database()):
            return [None] * len(turns)
        return await self._run_read(lambda store: store.load_turns(key_groups))

    async def load_diffs(self, files: Sequence[ChangedFile]) -> list[FileDiff]:
        return await self._run_read(lambda store: store.load_diffs(files))

    async def load_restore_counts(self) -> dict[str, int]:
        """Return, by round key, a number that grows with each Undo and Redo in that round."""
        if not await self._has_database():
            return {}
        return await self._run_read(lambda store: store.load_restore_counts())

    async def restore_turn(
        self,
        turn: TurnChanges,
        direction: RestoreDirection,
        paths: Collection[str] | None = None,
        *,
        includes_uncertain: bool = False,
    ) -> RestoreReport:
        """Undo or redo all files of `turn`, or only `paths`. A file edited since is skipped."""
        report = await self._run_write(
            lambda store: store.restore_changes(
                "round_key",
                turn.round_keys,
                direction,
                paths,
                includes_uncertain=includes_uncertain,
            )
        )
        self._on_change()
        return report

    async def can_undo(self, result: ToolResult) -> bool:
        [is_undone] = await self._load_undone_flags([_get_changeset_key(result)])
        return is_undone is False

    async def undo_change(self, result: ToolResult) -> None:
        """Revert the one call of `result`. Raises `LeanchatError` if a file has changed since."""
        if not await self.can_undo(result):
            raise LeanchatError(
                TranslatableString("This change was undone already, or was made somewhere else.")
            )
        keys = [_get_changeset_key(result)]
        report = await self._run_write(
            lambda store: store.restore_changes("key", keys, "undo", None, includes_uncertain=True)
        )
        self._on_change()
        if report.skipped_files:
            raise LeanchatError(report.skipped_files[0].format_message())

    async def get_undone_paths(self, results: Sequence[ToolResult]) -> list[str | None]:
        """Return, for each of `results`, the path of its file if its change is undone."""
        records = [parse_details(result, FileChangeRecord) for result in results]
        flags = await self._load_undone_flags(list(map(_get_changeset_key, results)))
        return [
            record.path if record and is_undone else None
            for record, is_undone in zip(records, flags, strict=True)
        ]

    async def maintain_records(self, erased_chat_ids: Collection[str]) -> None:
        """Erase expired records and those of `erased_chat_ids`, and recover from a kill."""
        if await self._has_database():
            with _log_checkpoint_error():  # The next call tries again.
                if await self._run_write(lambda store: store.maintain_records(erased_chat_ids)):
                    self._on_change()

    async def _transfer_watches(self, chat_id: str, round_key: str | None) -> None:
        if self._watch_counts[chat_id]:
            with _log_checkpoint_error():
                await self._run_write(lambda store: store.transfer_watches(chat_id, round_key))

    async def _scan_roots(
        self,
        context: ToolContext,
        run_operation: Callable[[StoreOperation[Coverage]], Awaitable[Coverage]],
        scan_root: "Callable[[CheckpointStore, Path, threading.Event], Coverage]",
    ) -> Coverage:
        """Call `scan_root` for each granted directory. Cancellation sets its event."""
        if not any(map(str.strip, context.options.folders)):
            return Coverage(error=TranslatableString("Undo covers only granted folders."))
        cancel_event = threading.Event()

        def scan_roots(store: "CheckpointStore") -> Coverage:
            from leanchat.tools.builtin.path_policy import PathPolicy

            try:
                roots = PathPolicy(context.options.folders, ()).granted_directories
                return merge_coverages([scan_root(store, root, cancel_event) for root in roots])
            except LeanchatError as error:
                return Coverage(error=error.message, is_complete=False)

        try:
            return await run_operation(scan_roots)
        finally:
            cancel_event.set()

    async def _load_undone_flags(self, keys: list[str]) -> list[bool | None]:
        """Return whether each changeset is undone, or None if it is not stored."""
        await self._import_legacy_records(keys)
        flags: dict[str, bool] = {}
        if any(key.startswith(_LEGACY_KEY_PREFIX) for key in keys):
            undone_keys = await self._key_values.get_by_prefix(_LEGACY_UNDONE_PREFIX)
            flags = {key.removeprefix(_LEGACY_UNDONE_PREFIX): True for key in undone_keys}
        if any(keys) and await self._has_database():
            flags |= await self._run_read(lambda store: store.load_undone_flags(keys))
        return [flags.get(key) for key in keys]

    async def _import_legacy_records(self, keys: Sequence[str]) -> None:
        """Move the format 1 records among `keys` into the checkpoints."""
        records = {
            key: record
            for key in keys
            if key.startswith(_LEGACY_KEY_PREFIX) and (record := await self._key_values.get(key))
        }
        if records:
            await self._run_write(lambda store: store.import_legacy_records(records))
        for key in records:
            await self._key_values.set(key, None)

    async def _has_database(self) -> bool:
        return await asyncio.to_thread(self._directories.checkpoints_file.exists)

    async def _run_read(self, operation: StoreOperation[T]) -> T:
        return await asyncio.to_thread(self._call_operation, operation)

    def _submit_write(self, operation: StoreOperation[T]) -> asyncio.Future[T]:
        """Run `operation` after all earlier writes, even if the returned future is canceled."""

        async def run_in_order() -> T:
            async with self._write_lock:
                return await asyncio.to_thread(self._call_operation, operation)

        return asyncio.shield(run_in_order())

    async def _run_write(self, operation: StoreOperation[T]) -> T:
        """Like `_submit_write`, but a cancellation is deferred until `operation` returns."""
        future = self._submit_write(operation)
        await await_shielded_futures([future])
        return future.result()

    def _call_operation(self, operation: StoreOperation[T]) -> T:
        with self._store_lock:
            store = self._store
        return operation(store)

    @cached_property
    def _store(self) -> "CheckpointStore":
        from leanchat.tools.checkpoints.store import CheckpointStore

        return CheckpointStore(self._directories)


def list_round_keys(messages: Sequence[Message]) -> list[str]:
    """Return the keys under which the changes of `messages` are stored, in order."""
    keys = []
    for message in messages:
        if message.calls:
            keys.append(get_round_key(message))
        elif message.role == "tool":
            key = _get_changeset_key(message.result)
            if key.startswith(_LEGACY_KEY_PREFIX):
                keys.append(key)
    return keys


def _get_owner(context: ToolContext) -> ChangeOwner:
    """A child chat's changes belong to the round that delegated to it."""
    history = context.parent_history or context.history
    reply = next((message for message in reversed(history) if message.calls), None)
    return ChangeOwner(context.chat_id, get_round_key(reply) if reply else "")


def _get_changeset_key(result: ToolResult) -> str:
    record = parse_details(result, FileChangeRecord)
    return record.undo_key if record else ""


def _check_directory(store: "CheckpointStore", root: Path, event: threading.Event) -> Coverage:
    return store.check_directory(root, event)


@contextlib.contextmanager
def _log_checkpoint_error() -> Iterator[None]:
    try:
        yield
    except CheckpointError as error:
        log.warning("A checkpoint failed: %s", error.message)
