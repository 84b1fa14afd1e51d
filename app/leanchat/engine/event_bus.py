"""Delivers the engine's events to listeners."""

import logging
from collections.abc import Callable

from leanchat.core.events import EngineEvent

log = logging.getLogger(__name__)

EventListener = Callable[[EngineEvent], None]


class EventBus:
    """Calls listeners synchronously, in the order in which they were added."""

    def __init__(self) -> None:
        self._listeners: dict[object, EventListener] = {}

    def add_listener(self, listener: EventListener) -> Callable[[], None]:
        """Add `listener`, and return a function that removes it."""
        token = object()
        self._listeners[token] = listener

        def remove_listener() -> None:
            self._listeners.pop(token, None)

        return remove_listener

    def emit_event(self, event: EngineEvent) -> None:
        """Call each listener. An exception is logged, and affects no other listener or caller."""
        for token, listener in list(self._listeners.items()):
            if token in self._listeners:  # An earlier listener may have removed it.
                try:
                    listener(event)
                except Exception:
                    log.exception("Listener %r failed on %s", listener, type(event).__name__)
