"""Tasks that outlive their caller."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from leanchat.core.errors import LeanchatError
from leanchat.system.cancellation import cancel_tasks

log = logging.getLogger(__name__)


class BackgroundTasks:
    """Owns tasks that nothing awaits. Their errors are only logged, so they must not lose data."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn_task(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.ensure_future(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._handle_task_done)

    async def close(self) -> None:
        await cancel_tasks(list(self._tasks))

    def _handle_task_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, LeanchatError):
            log.warning("%s", error.message)
        elif error:
            log.error("A background task failed", exc_info=error)
