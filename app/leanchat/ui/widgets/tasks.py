"""Binds asyncio tasks and engine event subscriptions to the lifetime of a QObject."""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.ui.widgets.toast import show_toast

if TYPE_CHECKING:
    from leanchat.core.events import EngineEvent
    from leanchat.engine.engine import Engine

T = TypeVar("T")
CoroutineFactory = Callable[[], Coroutine[Any, Any, object]]

# The event loop keeps only weak references to tasks.
_running_tasks: set[asyncio.Task[Any]] = set()


class _ErrorSignals(QObject):
    error_shown = Signal(object)
    """Emitted with each `LeanchatError` that a task or a dialog has displayed."""


@cache
def get_error_signals() -> _ErrorSignals:
    return _ErrorSignals()


def spawn_task(coroutine: Coroutine[Any, Any, T], owner: QObject) -> asyncio.Task[T]:
    """Run `coroutine` as a task that is cancelled when `owner` is destroyed.

    A `LeanchatError` is shown as a toast. Any other exception goes to the loop's exception handler.
    """
    loop = asyncio.get_event_loop()
    task = loop.create_task(coroutine)
    _running_tasks.add(task)
    is_owner_alive = True

    def on_owner_destroyed() -> None:
        nonlocal is_owner_alive
        is_owner_alive = False
        task.cancel()

    def on_task_done(_: object) -> None:
        _running_tasks.discard(task)
        if is_owner_alive:
            QObject.disconnect(connection)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, LeanchatError):
            if is_owner_alive and (widget := _find_owning_widget(owner)):
                show_toast(widget, error.message)
                get_error_signals().error_shown.emit(error)
        elif error and (is_owner_alive or not isinstance(error, RuntimeError)):
            # A task's last step may run after `owner` is destroyed; Qt then raises RuntimeError.
            loop.call_exception_handler({"message": "A window task failed", "exception": error})

    connection = owner.destroyed.connect(on_owner_destroyed)
    task.add_done_callback(on_task_done)
    return task


def subscribe_to_events(
    engine: "Engine", callback: Callable[["EngineEvent"], None], owner: QObject
) -> None:
    """Pass the events of `engine` to `callback` until `owner` is destroyed."""

    unsubscribe = engine.add_listener(callback)
    owner.destroyed.connect(lambda: unsubscribe())


def subscribe_to_topics(
    engine: "Engine", topics: Collection[str], callback: Callable[[], object], owner: QObject
) -> None:
    """Call `callback` on each `DataChanged` for one of `topics`, until `owner` is destroyed."""
    # Deferred, because this module is imported before the engine.
    from leanchat.core.events import DataChanged

    def filter_event(event: "EngineEvent") -> None:
        if isinstance(event, DataChanged) and event.topic in topics:
            callback()

    subscribe_to_events(engine, filter_event, owner)


class LatestTask:
    """Runs one task at a time. Starting a task cancels the previous one, whose result is stale."""

    def __init__(self, owner: QObject) -> None:
        self._owner = owner
        self._task: asyncio.Task[Any] | None = None

    def start_task(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        self.cancel_task()
        self._task = spawn_task(coroutine, self._owner)

    def cancel_task(self) -> None:
        if self._task:
            self._task.cancel()


def _find_owning_widget(owner: QObject | None) -> QWidget | None:
    while owner is not None and not isinstance(owner, QWidget):
        owner = owner.parent()
    return owner
