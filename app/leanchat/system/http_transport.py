"""An HTTP transport that leaks no connection when a request is canceled.

WORKAROUND: if a request is canceled just after connecting, or while its response is closing,
httpcore 1.0 never removes the connection from its pool. Remove this when httpcore fixes that.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from functools import partial

import httpx

Pool = httpx.AsyncBaseTransport


class IsolatedPoolTransport(httpx.AsyncBaseTransport):
    """Gives each request exclusive use of a connection pool.

    A pool is reused only if its response was read completely; otherwise the whole pool is closed.
    """

    def __init__(
        self, create_pool: Callable[[httpx.URL], Pool], get_key: Callable[[httpx.URL], Hashable]
    ) -> None:
        """`create_pool` may block. URLs with the same `get_key(url)` can reuse the same pool."""
        self._create_pool = create_pool
        self._get_key = get_key
        self._idle_pools: dict[Hashable, list[Pool]] = {}
        self._close_tasks: set[asyncio.Task[None]] = set()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        key = self._get_key(request.url)
        if idle_pools := self._idle_pools.get(key):
            pool = idle_pools.pop()
        else:
            pool = await asyncio.to_thread(self._create_pool, request.url)
        try:
            response = await pool.handle_async_request(request)
        except BaseException:
            self._close_pool(pool)
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _TrackedStream(response.stream, partial(self._release_pool, key, pool))
        return response

    async def aclose(self) -> None:
        while self._idle_pools:
            for pool in self._idle_pools.popitem()[1]:
                self._close_pool(pool)
        await asyncio.gather(*self._close_tasks)

    def _release_pool(self, key: Hashable, pool: Pool, is_reusable: bool) -> None:
        if is_reusable:
            self._idle_pools.setdefault(key, []).append(pool)
        else:
            self._close_pool(pool)

    def _close_pool(self, pool: Pool) -> None:
        """Close `pool` in a separate task, which the request's cancellation does not affect."""
        self._close_tasks.add(task := asyncio.ensure_future(pool.aclose()))
        task.add_done_callback(self._close_tasks.discard)


class _TrackedStream(httpx.AsyncByteStream):
    """A response body that tells `on_close` whether it was read and closed without error."""

    def __init__(self, stream: httpx.AsyncByteStream, on_close: Callable[[bool], None]) -> None:
        self._stream = stream
        self._on_close = on_close
        self._is_fully_read = False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            yield chunk
        self._is_fully_read = True

    async def aclose(self) -> None:
        is_reusable = False
        try:
            await self._stream.aclose()
            is_reusable = self._is_fully_read
        finally:
            self._on_close(is_reusable)
