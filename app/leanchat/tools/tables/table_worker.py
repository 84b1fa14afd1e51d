"""The worker process of `run_sql`, which keeps tables loaded between queries."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from leanchat.core.errors import LeanchatError
from leanchat.documents.tables import jobs
from leanchat.documents.tables.model import QueryResult, ReadOptions, TableInfo, TableSource
from leanchat.system.cancellation import run_cancellable
from leanchat.system.worker import Worker
from leanchat.tools.tables.table_files import TableFile

T = TypeVar("T")

LOAD_TIMEOUT_S = 120
QUERY_TIMEOUT_S = 30
IDLE_TIMEOUT_S = 300
MEMORY_LIMIT_BYTES = 3_000_000_000
"""Above DuckDB's own limit, whose error keeps the process and its tables."""

TableFiles = Mapping[TableSource, TableFile]


class TableWorker:
    """Runs one operation at a time. The process starts on first use, and exits when idle."""

    def __init__(self) -> None:
        self._worker = Worker()
        self._run_job = partial(self._worker.run_job, memory_limit_bytes=MEMORY_LIMIT_BYTES)
        self._lock = asyncio.Lock()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def load_tables(self, files: TableFiles, options: ReadOptions) -> list[TableInfo]:
        return await self._run_exclusively(partial(self._load_tables, files, options))

    async def run_query(
        self,
        files: TableFiles,
        options: ReadOptions,
        sql: str,
        max_rows: int,
        max_cell_characters: int,
    ) -> QueryResult:
        """Run `sql` in a database that has only the tables of `files`."""

        def load_and_query() -> QueryResult:
            self._load_tables(files, options)
            arguments = (_create_key(files, options), sql, max_rows, max_cell_characters)
            return self._run_job(
                jobs.run_query, *arguments, subject="The query", timeout_s=QUERY_TIMEOUT_S
            )

        return await self._run_exclusively(load_and_query)

    async def close(self) -> None:
        self._cancel_idle_timer()
        await asyncio.to_thread(self._worker.stop_process)

    async def _run_exclusively(self, function: Callable[[], T]) -> T:
        async with self._lock:
            self._cancel_idle_timer()
            try:
                return await run_cancellable(function)
            finally:
                loop = asyncio.get_running_loop()
                self._idle_timer = loop.call_later(
                    IDLE_TIMEOUT_S, loop.run_in_executor, None, self._worker.stop_process
                )

    def _cancel_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _load_tables(self, files: TableFiles, options: ReadOptions) -> list[TableInfo]:
        key = _create_key(files, options)
        subject = ", ".join(source.file_name for source in files) or "The query"
        tables = self._run_job(jobs.find_loaded_tables, key, subject=subject)
        if tables is not None:
            return tables
        with TemporaryDirectory(prefix="leanchat-") as directory_name, ExitStack() as stack:
            directory = Path(directory_name)
            paths = {
                file.table_name: file.provide_path(directory, stack) for file in files.values()
            }
            tables = self._run_job(
                jobs.load_tables, key, paths, directory, subject=subject, timeout_s=LOAD_TIMEOUT_S
            )
        for source, file in files.items():
            # The version that was checked for secrets and approved must be the one that is read.
            if file.create_source() != source:
                raise LeanchatError(f"{source.file_name} has just changed. Run the query again.")
        return tables


def _create_key(files: TableFiles, options: ReadOptions) -> jobs.DatabaseKey:
    return jobs.DatabaseKey(tuple(sorted(files, key=lambda source: source.table_name)), options)
