"""Allows one window per profile. A second launch raises the first window and exits."""

import time
import zlib
from collections.abc import Callable

from PySide6.QtCore import QLockFile, QObject, Signal

from leanchat.system.directories import AppDirectories

LOCK_TIMEOUT_S = 10


class SingleInstance(QObject):
    """A lock file for the profile, and a local socket to which later launches connect."""

    _stop_requested = Signal()

    def __init__(self, directories: AppDirectories) -> None:
        super().__init__()
        self._lock = QLockFile(str(directories.data / "window.lock"))
        # The lock is stale only when its process has exited, regardless of age.
        self._lock.setStaleLockTime(0)
        self._socket_name = f"leanchat-{zlib.crc32(bytes(directories.data)):08x}"

    def acquire_lock(self) -> bool:
        """Return False if another instance holds the lock and was asked to raise its window."""
        deadline = time.monotonic() + LOCK_TIMEOUT_S
        while not self._lock.tryLock(0) and time.monotonic() < deadline:
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                break
            if self._notify_running_instance():
                return False
            # The other instance is not listening: it is starting or quitting.
            time.sleep(0.05)
        return True

    def start_listening(self, on_second_launch: Callable[[], object]) -> None:
        from PySide6.QtNetwork import QLocalServer

        server = QLocalServer(self)
        server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)

        def accept_connection() -> None:
            server.nextPendingConnection().deleteLater()
            on_second_launch()

        server.newConnection.connect(accept_connection)
        self._stop_requested.connect(server.close)
        QLocalServer.removeServer(self._socket_name)
        server.listen(self._socket_name)

    def stop_listening(self) -> None:
        self._stop_requested.emit()

    def release_lock(self) -> None:
        self._lock.unlock()

    def _notify_running_instance(self) -> bool:
        from PySide6.QtNetwork import QLocalSocket

        socket = QLocalSocket()
        socket.connectToServer(self._socket_name)
        return socket.waitForConnected(500)
