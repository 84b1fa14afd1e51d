"""The pool of running llama.cpp servers."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from leanchat.providers.local.server import ModelServer


class _PoolEntry:
    def __init__(self, path: Path, window_tokens: int) -> None:
        self.server = ModelServer(path, window_tokens)
        self.url_future = asyncio.get_running_loop().run_in_executor(None, self.server.load_model)
        self.reference_count = 0
        self.idle_timer: asyncio.TimerHandle | None = None


class ServerPool:
    """Starts servers on demand, shares them, and stops them after `idle_timeout_s` without use."""

    def __init__(self, idle_timeout_s: float) -> None:
        self._idle_timeout_s = idle_timeout_s
        self._entries: list[_PoolEntry] = []
        self._pending_stops: set[asyncio.Future[Any]] = set()

    @contextlib.asynccontextmanager
    async def acquire_server(
        self, path: Path, window_tokens: int
    ) -> AsyncIterator[tuple[str, str]]:
        """Yield the base URL and key of a server for `path` with at least `window_tokens`."""
        entry = self._find_server(path, window_tokens) or self._start_server(path, window_tokens)
        if entry.idle_timer:
            entry.idle_timer.cancel()
        entry.reference_count += 1
        try:
            yield await asyncio.shield(entry.url_future), entry.server.key
        finally:
            self._release_server(entry)

    async def stop_servers(self, path: Path | None = None) -> None:
        """Stop the servers for `path`, or all if it is None, and wait until they have exited."""
        for entry in list(self._entries):
            if path in (None, entry.server.path):
                self._stop_server(entry)
        await asyncio.gather(*self._pending_stops)

    def _find_server(self, path: Path, window_tokens: int) -> _PoolEntry | None:
        for entry in self._entries:
            server = entry.server
            if server.is_running and server.path == path and server.window_tokens >= window_tokens:
                return entry
        return None

    def _start_server(self, path: Path, window_tokens: int) -> _PoolEntry:
        # Few computers have the memory for two models, so idle servers are stopped first.
        for idle_entry in [entry for entry in self._entries if not entry.reference_count]:
            self._stop_server(idle_entry)
        self._entries.append(_PoolEntry(path, window_tokens))
        return self._entries[-1]

    def _release_server(self, entry: _PoolEntry) -> None:
        entry.reference_count -= 1
        if entry.reference_count or entry not in self._entries:
            return
        if entry.url_future.done() and entry.server.is_running:
            loop = asyncio.get_running_loop()
            entry.idle_timer = loop.call_later(self._idle_timeout_s, self._stop_server, entry)
        else:
            self._stop_server(entry)

    def _stop_server(self, entry: _PoolEntry) -> None:
        self._entries.remove(entry)
        if entry.idle_timer:
            entry.idle_timer.cancel()
        stop_future = asyncio.get_running_loop().run_in_executor(None, entry.server.stop_process)
        pending_stop = asyncio.gather(stop_future, entry.url_future, return_exceptions=True)
        self._pending_stops.add(pending_stop)
        pending_stop.add_done_callback(self._pending_stops.discard)
