"""Serializes a chat's writes, so that each diff is computed after the previous write."""

import asyncio
from weakref import WeakValueDictionary

from leanchat.core.messages import Message
from leanchat.tools.context import ToolContext


class WriteQueue:
    """The write lock of one chat. It exists only while a call holds or awaits it."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self._results: dict[tuple[str | None, int], list[Message]] = {}

    def get_results(self, context: ToolContext) -> list[Message]:
        """Return the results of this reply's finished writes, which may not be in the history yet.

        A chat and its children share the lock, but none has seen what another one wrote.
        """
        return self._results.setdefault((context.child_chat_id, len(context.history)), [])


class WriteQueues:
    """The `WriteQueue` of each chat that has a write in progress."""

    def __init__(self) -> None:
        self._queues: WeakValueDictionary[str, WriteQueue] = WeakValueDictionary()

    def get_queue(self, chat_id: str) -> WriteQueue:
        return self._queues.setdefault(chat_id, WriteQueue())

    async def wait_for_writes(self, chat_id: str) -> None:
        """Return once the writes that are queued for `chat_id` have finished."""
        queue = self.get_queue(chat_id)  # This strong reference keeps it in `_queues`.
        async with queue.lock:
            pass
