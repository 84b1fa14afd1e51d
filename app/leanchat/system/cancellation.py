"""Passing a cancellation on to threads, and waiting for cleanup that it must not interrupt."""

import asyncio
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)


@contextmanager
def propagate_cancellation() -> Iterator[None]:
    """If the block is canceled, `raise_if_canceled` raises in its `asyncio.to_thread` calls."""
    cancellation = threading.Event()
    token = _cancellation.set(cancellation)
    try:
        yield
    except asyncio.CancelledError:
        cancellation.set()
        raise
    finally:
        _cancellation.reset(token)


async def run_cancellable(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Like `asyncio.to_thread`, but cancellation also kills the worker jobs of `function`."""
    with propagate_cancellation():
        return await asyncio.to_thread(function, *args, **kwargs)


def raise_if_canceled() -> None:
    if (cancellation := _cancellation.get()) and cancellation.is_set():
        raise asyncio.CancelledError


async def await_shielded_futures(futures: Collection[asyncio.Future[Any]]) -> None:
    """Wait for all `futures`, deferring any cancellation to the caller's next `await`."""
    was_canceled = False
    while not all(future.done() for future in futures):
        try:
            await asyncio.wait(futures)
        except asyncio.CancelledError:
            was_canceled = True
    if was_canceled and (task := asyncio.current_task()):
        task.uncancel()
        task.cancel()


async def cancel_tasks(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancel `tasks` and wait until all have finished, even if the caller is canceled."""
    for task in tasks:
        task.cancel()
    await await_shielded_futures(tasks)
