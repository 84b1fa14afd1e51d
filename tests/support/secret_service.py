"""A real Secret Service: GNOME Keyring on a session bus of its own."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support.subprocesses import require_program, start_process, wait_until_ready

# No service directories, so that the bus activates nothing, such as an unlock prompt.
_BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


@dataclass(frozen=True)
class SecretService:
    environment: dict[str, str]
    """The variables that make a process use this service."""

    def lock_collection(self) -> None:
        with self._open_collection() as collection:
            collection.lock()

    def list_secrets(self) -> list[str]:
        with self._open_collection() as collection:
            return [item.get_secret().decode() for item in collection.get_all_items()]

    def is_ready(self) -> bool:
        from secretstorage import SecretStorageException

        with contextlib.suppress(SecretStorageException), self._open_collection() as collection:
            return not collection.is_locked()
        return False

    @contextlib.contextmanager
    def _open_collection(self):
        from jeepney.io.blocking import open_dbus_connection
        from secretstorage import Collection

        with open_dbus_connection(self.environment["DBUS_SESSION_BUS_ADDRESS"]) as connection:
            yield Collection(connection)


@contextlib.contextmanager
def start_secret_service() -> Iterator[SecretService]:
    bus_program = require_program("dbus-daemon", "dbus")
    keyring_program = require_program("gnome-keyring-daemon", "gnome-keyring")
    with contextlib.ExitStack() as stack:
        # Not pytest's `tmp_path`, which can be too long for a socket.
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="keyring-"))
        socket, config = Path(directory, "bus"), Path(directory, "bus.conf")
        config.write_text(_BUS_CONFIG.format(socket=socket))
        address = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={socket}"}
        environment = (
            dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"), directory) | address
        )
        process_options = {"env": environment | {"PATH": os.defpath}, "stderr": subprocess.DEVNULL}
        bus_command = [bus_program, "--nofork", "--print-address", f"--config-file={config}"]
        stack.enter_context(
            start_process(bus_command, stdout=subprocess.PIPE, **process_options)
        ).stdout.readline()
        keyring_command = [keyring_program, "--foreground", "--unlock", "--components=secrets"]
        daemon = stack.enter_context(
            start_process(
                keyring_command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **process_options
            )
        )
        daemon.stdin.write(b"password")
        daemon.stdin.close()
        backend = {"PYTHON_KEYRING_BACKEND": "keyring.backends.SecretService.Keyring"}
        service = SecretService(address | backend)
        wait_until_ready(service.is_ready, daemon)
        yield service
