"""Runs the application's lifecycle inside the test process."""

import asyncio
import contextlib

from leanchat.system.directories import AppDirectories
from leanchat.ui.base.window_state import WindowState
from leanchat.ui.main_window.frame import WindowFrame
from leanchat.ui.startup.lifecycle import run_lifecycle


@contextlib.asynccontextmanager
async def launch_app():
    """Yield the frame of a running application, and shut it down on exit."""
    directories = AppDirectories.from_environment()
    frame = WindowFrame(state := WindowState(directories))
    frame.show()
    lifecycle_task = asyncio.ensure_future(run_lifecycle(frame, directories, state))
    try:
        yield frame
    finally:
        frame.force_close()
        lifecycle_task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await lifecycle_task
        frame.deleteLater()
