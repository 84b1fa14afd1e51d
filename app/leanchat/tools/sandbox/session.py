"""The sandbox of one chat: its backend and its private temporary directory."""

import subprocess
import sys
import tempfile
from pathlib import Path

from leanchat.tools.sandbox.backend import SandboxBackend

_CLEANUP_SCRIPT = 'read _; chmod -R u+rwX "$0"; rm -rf "$0"'


class SandboxSession:
    """Its constructor and `close` block. The constructor raises `OSError` without a sandbox."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="leanchat-sandbox-")).resolve()
        # It blocks on its standard input, which also closes if Leanchat is killed.
        self._cleanup_process = subprocess.Popen(
            ["/bin/sh", "-c", _CLEANUP_SCRIPT, self.directory],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env={"PATH": "/usr/bin:/bin:/run/current-system/sw/bin"},
        )
        try:
            (temporary_directory := self.directory / "tmp").mkdir()
            self.backend = _create_backend(temporary_directory)
        except OSError:
            self._cleanup_process.communicate()
            raise

    def close(self) -> None:
        self.backend.close()
        self._cleanup_process.communicate()


def _create_backend(temporary_directory: Path) -> SandboxBackend:
    if sys.platform == "linux":
        from leanchat.tools.sandbox.bubblewrap import BubblewrapBackend

        return BubblewrapBackend(temporary_directory)
    from leanchat.tools.sandbox.seatbelt import SeatbeltBackend

    return SeatbeltBackend(temporary_directory)
