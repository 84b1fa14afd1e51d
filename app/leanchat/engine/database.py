"""Asynchronous access to the store."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from leanchat.store.store import Store
from leanchat.system.cancellation import await_shielded_futures

T = TypeVar("T")


class Database:
    """Runs blocking store operations in thread pools, so that they never block the event loop."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._write_pool = ThreadPoolExecutor(1, "store-write")
        self._read_pool = ThreadPoolExecutor(2, "store-read")
        self._maintenance_pool = ThreadPoolExecutor(2, "store-maintenance")

    async def run_read(self, operation: Callable[[Store], T]) -> T:
        return await self._submit_operation(self._read_pool, operation)

    def run_read_blocking(self, operation: Callable[[Store], T]) -> T:
        """Like `run_read`, for a caller that is in a worker thread."""
        return self._read_pool.submit(operation, self._store).result()

    async def run_write(self, operation: Callable[[Store], T]) -> T:
        """Run `operation` after all earlier writes.

        Cancellation is deferred until the write has returned, so that the caller's state and the
        store agree.
        """
        future = self._submit_operation(self._write_pool, operation)
        await await_shielded_futures([future])
        return future.result()

    async def run_maintenance(self, operation: Callable[[Store], T]) -> T:
        """Run a long `operation`, such as an import, without delaying reads and writes."""
        return await self._submit_operation(self._maintenance_pool, operation)

    @contextlib.asynccontextmanager
    async def lock_chat(self, chat_id: str) -> AsyncIterator[None]:
        """Hold the chat lock, which also excludes other processes. Raises `StoreBusyError`."""
        stack = contextlib.ExitStack()
        await self.run_write(lambda store: stack.enter_context(store.chat_locks.lock_chat(chat_id)))
        try:
            yield
        finally:
            await self.run_write(lambda _: stack.close())

    async def close(self) -> None:
        def close_store(store: Store) -> None:
            self._maintenance_pool.shutdown(cancel_futures=True)
            self._read_pool.shutdown(cancel_futures=True)
            store.close()

        await self.run_write(close_store)
        self._write_pool.shutdown()

    def _submit_operation(
        self, pool: ThreadPoolExecutor, operation: Callable[[Store], T]
    ) -> asyncio.Future[T]:
        return asyncio.wrap_future(pool.submit(operation, self._store))


class DatabaseKeyValueStore:
    """The `KeyValueStore` whose records are in the database."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, key: str) -> Any:
        return await self._database.run_read(lambda store: store.key_values.get(key))

    async def set(self, key: str, value: Any) -> None:
        await self._database.run_write(lambda store: store.key_values.set(key, value))

    async def get_by_prefix(self, prefix: str) -> dict[str, Any]:
        return await self._database.run_read(lambda store: store.key_values.get_by_prefix(prefix))
