"""The entry point to the sandbox: its status, each chat's session, and each command's setup."""

import asyncio
import contextlib
import os
import threading
import time
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from leanchat.core.approval import SandboxStatus
from leanchat.system.cancellation import await_shielded_futures
from leanchat.tools.sandbox.backend import Launcher
from leanchat.tools.sandbox.control_guard import ControlFileGuard
from leanchat.tools.sandbox.layout_builder import Workspace, build_layout
from leanchat.tools.sandbox.probe import probe_sandbox
from leanchat.tools.sandbox.session import SandboxSession
from leanchat.tools.sandbox.workspace_scan import scan_workspace

MIN_CHECK_INTERVAL_S = 0.5
_CHECK_INTERVAL_FACTOR = 20
"""The interval between two scans, as a multiple of the duration of one."""

_HOST_VARIABLES = frozenset(
    [
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "XAUTHORITY",
        "DBUS_SESSION_BUS_ADDRESS",
        "XDG_RUNTIME_DIR",
        "SSH_AUTH_SOCK",
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "ALL_PROXY",
        "FTP_PROXY",
        "TMP",
        "TEMP",
    ]
)
"""They name sockets, servers and directories that the sandbox cannot reach."""
_CACHE_VARIABLES = ("XDG_CACHE_HOME", "npm_config_cache", "GOCACHE", "MPLCONFIGDIR")
"""The home directory is read-only, so these caches move to the temporary directory."""


@dataclass(eq=False)
class ConfinedCommand:
    """The sandbox of one command."""

    launcher: Launcher
    environment: dict[str, str]
    guard: ControlFileGuard
    quarantined_paths: list[Path] = field(default_factory=list)
    """Set once the command has ended."""

    async def wait_for_unprotected_path(self) -> Path:
        """Return the first result of `ControlFileGuard.find_unprotected_path`."""
        interval_s = MIN_CHECK_INTERVAL_S
        while True:
            await asyncio.sleep(interval_s)
            started_at = time.monotonic()
            if path := await asyncio.to_thread(self.guard.find_unprotected_path):
                return path
            duration_s = time.monotonic() - started_at
            interval_s = max(MIN_CHECK_INTERVAL_S, _CHECK_INTERVAL_FACTOR * duration_s)


class SandboxManager:
    """Use `confine_command` only after `get_status` has reported an available sandbox."""

    def __init__(self) -> None:
        self._probe: asyncio.Future[SandboxStatus] | None = None
        self._sessions: dict[str, SandboxSession] = {}
        self._sessions_lock = threading.Lock()
        self._running_commands: set[ConfinedCommand] = set()
        self._approved_paths: list[Path] = []
        """What the approved calls that are now running may change."""

    async def get_status(self, *, refresh: bool = False) -> SandboxStatus:
        if refresh or not self._probe:
            self._probe = asyncio.ensure_future(asyncio.to_thread(probe_sandbox))
        return await asyncio.shield(self._probe)

    @contextlib.asynccontextmanager
    async def confine_command(
        self,
        chat_id: str,
        workspace: Workspace,
        working_directory: Path,
        environment: Mapping[str, str],
    ) -> AsyncIterator[ConfinedCommand]:
        """Wrap the life of one command. Raises `OSError` or `LeanchatError` if it cannot start."""
        stack = contextlib.ExitStack()

        def prepare_command() -> ConfinedCommand:
            session = self._open_session(chat_id)
            session_directories = [other.directory for other in list(self._sessions.values())]
            hidden_directories = [*workspace.hidden_directories, *session_directories]
            scope = replace(workspace, hidden_directories=hidden_directories)
            scan = scan_workspace(scope.granted_directories, hidden_directories)
            layout = build_layout(scope, scan, environment, session.directory)
            launcher = stack.enter_context(session.backend.open_launcher(layout, working_directory))
            guard = ControlFileGuard(scope, scan, layout)
            return ConfinedCommand(launcher, _adapt_environment(environment, launcher), guard)

        async def finish_command() -> None:
            await asyncio.wait([preparation])
            await asyncio.to_thread(stack.close)
            if not preparation.exception():
                command = preparation.result()
                try:
                    command.quarantined_paths = await asyncio.to_thread(
                        command.guard.quarantine_new_files, self._approved_paths
                    )
                finally:
                    self._running_commands.discard(command)

        preparation = asyncio.ensure_future(asyncio.to_thread(prepare_command))
        try:
            command = await asyncio.shield(preparation)
            self._running_commands.add(command)
            yield command
        finally:
            # A separate task, so that cancellation cannot skip the quarantine.
            cleanup = asyncio.ensure_future(finish_command())
            await await_shielded_futures([cleanup])
            cleanup.result()

    @contextlib.asynccontextmanager
    async def approve_changes(self, paths: Collection[Path]) -> AsyncIterator[None]:
        """Wrap an approved call, so that its control files are not taken for a command's."""
        self._approved_paths += paths
        try:
            yield
            for command in list(self._running_commands):
                await asyncio.to_thread(command.guard.accept_paths, paths)
        finally:
            for path in paths:
                self._approved_paths.remove(path)

    async def close_session(self, chat_id: str) -> None:
        """Delete the chat's temporary directory. Its commands must have ended."""
        await asyncio.to_thread(self._close_session, chat_id)

    async def close(self) -> None:
        await asyncio.gather(*map(self.close_session, list(self._sessions)))

    def _close_session(self, chat_id: str) -> None:
        with self._sessions_lock:
            session = self._sessions.pop(chat_id, None)
        if session:
            session.close()

    def _open_session(self, chat_id: str) -> SandboxSession:
        with self._sessions_lock:
            if chat_id not in self._sessions:
                self._sessions[chat_id] = SandboxSession()
            return self._sessions[chat_id]


def _adapt_environment(environment: Mapping[str, str], launcher: Launcher) -> dict[str, str]:
    inherited = {
        name: value for name, value in environment.items() if name.upper() not in _HOST_VARIABLES
    }
    cache_directory = os.path.join(launcher.variables["TMPDIR"], ".cache")  # noqa: PTH118
    return inherited | dict.fromkeys(_CACHE_VARIABLES, cache_directory) | dict(launcher.variables)
