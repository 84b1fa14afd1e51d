"""Tests that the sandbox confines a command, using only files and sockets that it creates."""

import contextlib
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

from leanchat.core.approval import SandboxStatus
from leanchat.core.i18n import TranslatableString
from leanchat.tools.sandbox.layout_builder import Workspace, build_layout
from leanchat.tools.sandbox.session import SandboxSession
from leanchat.tools.sandbox.workspace_scan import scan_workspace

PROBE_TIMEOUT_S = 20

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_PRIVATE_TEXT = "private-text"
_SCRIPT = """echo > allowed
echo > ../outside/denied; echo > .git/denied
for file in ../outside/private .env; do read -r line < "$file" && echo "$line"; done
echo > "/dev/tcp/127.0.0.1/$0"
"""


def probe_sandbox() -> SandboxStatus:
    """Return whether the sandbox can be trusted on this computer. It blocks."""
    if sys.platform not in ("linux", "darwin"):
        return SandboxStatus(False, TranslatableString("This operating system has no sandbox."))
    name = "bubblewrap" if sys.platform == "linux" else "Seatbelt"
    try:
        with contextlib.closing(SandboxSession()) as session:
            is_confined = _run_probe(session)
    except (OSError, subprocess.TimeoutExpired) as error:
        return SandboxStatus(False, _describe_error(error))
    if not is_confined:
        description = TranslatableString(
            "There is no sandbox: {name} did not confine a test command.", name=name
        )
        return SandboxStatus(False, description)
    return SandboxStatus(True, TranslatableString("Commands are confined by {name}.", name=name))


def _run_probe(session: SandboxSession) -> bool:
    """Return whether the script was confined. Raises `OSError` if it did not run."""
    granted, outside = session.directory / "granted", session.directory / "outside"
    (granted / ".git").mkdir(parents=True)
    outside.mkdir()
    for path in (granted / ".env", outside / "private"):
        path.write_text(f"{_PRIVATE_TEXT}\n")
    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    scan = scan_workspace([granted], ())
    layout = build_layout(Workspace([granted]), scan, environment, session.directory)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        session.backend.open_launcher(layout, granted) as launcher,
    ):
        process = subprocess.run(
            [*launcher.arguments, "bash", "-c", _SCRIPT, str(server.getsockname()[1])],
            pass_fds=launcher.descriptors,
            cwd=granted,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_TIMEOUT_S,
            check=False,
        )
        has_connection = bool(select.select([server], [], [], 0)[0])
    if not (granted / "allowed").exists():
        raise OSError(process.stderr.decode(errors="replace").strip() or "it ran no command")
    has_written = (outside / "denied").exists() or (granted / ".git/denied").exists()
    return not (has_connection or has_written or _PRIVATE_TEXT.encode() in process.stdout)


def _describe_error(error: Exception) -> str:
    if sys.platform == "linux" and isinstance(error, FileNotFoundError) and not error.filename:
        return TranslatableString(
            "There is no sandbox: {reason}. Install the packages bubblewrap and util-linux.",
            reason=error,
        )
    with contextlib.suppress(OSError):
        if _APPARMOR_SWITCH.read_text().strip() == "1":
            return TranslatableString(
                "There is no sandbox: AppArmor restricts user namespaces. "
                "The manual's page on permissions shows how to allow them for bubblewrap."
            )
    reason = str(error).partition("\n")[0][:200].rstrip(".")
    return TranslatableString("There is no sandbox: {reason}.", reason=reason)
