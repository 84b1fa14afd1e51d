"""Runs asyncio on Qt's event loop."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import qasync
from PySide6.QtWidgets import QApplication

from leanchat.ui.base.garbage_collector import install_garbage_collector

SHUTDOWN_TIMEOUT_S = 5


def create_event_loop(app: QApplication) -> asyncio.AbstractEventLoop:
    """Create and install the loop, and configure the interpreter for a UI thread."""
    loop = qasync.QEventLoop(app)
    asyncio.set_event_loop(loop)
    # qasync's default executor starts ten threads eagerly.
    loop.set_default_executor(ThreadPoolExecutor(thread_name_prefix="window"))
    # WORKAROUND: qasync 0.28 installs no async generator hooks, so the `finally` block of an
    # abandoned generator does not complete.
    sys.set_asyncgen_hooks(loop._asyncgen_firstiter_hook, loop._asyncgen_finalizer_hook)
    install_garbage_collector(app)
    # While a worker thread holds the GIL, each of a frame's many calls from Qt into Python waits
    # for one switch interval.
    sys.setswitchinterval(0.0005)
    assert isinstance(loop, asyncio.AbstractEventLoop)
    return loop


async def cancel_remaining_tasks() -> None:
    """Cancel all other tasks and wait up to `SHUTDOWN_TIMEOUT_S`, before the loop closes."""
    if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=SHUTDOWN_TIMEOUT_S)
    await asyncio.get_running_loop().shutdown_asyncgens()
