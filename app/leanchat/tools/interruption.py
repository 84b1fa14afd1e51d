"""The outcome of a call that was stopped after it had been allowed."""

import asyncio

from leanchat.core.parts import ToolResult

INTERRUPTED_MESSAGE = "Interrupted before it finished. It may have had some of its effect, or none."


class CallInterruptedError(asyncio.CancelledError):
    """Cancels a call that may have had an effect. It must not be repeated; store `result`."""

    def __init__(self, result: ToolResult) -> None:
        super().__init__()
        self.result = result
