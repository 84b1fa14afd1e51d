"""Starts and stops one llama.cpp subprocess, whose code is in `server_process`."""

import contextlib
import json
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.providers.local import server_process
from leanchat.system.logs import register_log_secret
from leanchat.system.processes import NO_CONSOLE_FLAGS, filter_environment

_ILLEGAL_INSTRUCTION_EXIT_CODES = (-4, 0xC000001D)
_SIGKILL_EXIT_CODE = -9


class ModelServer:
    """A llama.cpp subprocess, started by the constructor. The methods block."""

    def __init__(self, path: Path, window_tokens: int) -> None:
        self.path = path
        self.window_tokens = window_tokens
        self.key = secrets.token_urlsafe(24)
        register_log_secret(self.key)
        # An unnamed file, because llama.cpp may quote a chat in an error.
        self._stderr_file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `stop_process`)
        if getattr(sys, "frozen", False):
            arguments = [server_process.SERVE_MODEL_FLAG]
        else:
            # -P keeps the script's directory out of `sys.path`.
            arguments = ["-P", server_process.__file__]
        self._process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr_file,
            env=filter_environment(),
            start_new_session=True,
            creationflags=NO_CONSOLE_FLAGS,
        )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def load_model(self) -> str:
        """Wait until the model has loaded, and return the server's base URL."""
        assert self._process.stdin and self._process.stdout
        # The key is sent on stdin, because other users can read a process's arguments.
        config = {"path": str(self.path), "window_tokens": self.window_tokens, "key": self.key}
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps(config).encode() + b"\n")
            self._process.stdin.flush()
            for line in self._process.stdout:
                if line.startswith(b"http://127.0.0.1:"):
                    return f"{line.decode().strip()}/v1"
        raise self._create_startup_error()

    def stop_process(self) -> None:
        self._process.kill()
        # Exiting these contexts closes the pipes and waits for the process.
        with contextlib.suppress(OSError), self._stderr_file, self._process:
            pass

    def _create_startup_error(self) -> LeanchatError:
        exit_code, details = self._process.wait(), ""
        with contextlib.suppress(ValueError):  # `stop_process` may have closed the file.
            self._stderr_file.seek(0)
            details = self._stderr_file.read().decode(errors="replace")[-2000:]
        if exit_code in _ILLEGAL_INSTRUCTION_EXIT_CODES:
            reason = TranslatableString("this computer's processor is too old for it")
        elif "libgomp" in details:
            reason = TranslatableString(
                "llama.cpp needs the system's package libgomp1 (libgomp on Fedora)"
            )
        elif "unknown model architecture" in details:
            reason = TranslatableString(
                "this version of llama.cpp does not support its architecture"
            )
        elif exit_code == _SIGKILL_EXIT_CODE or "alloc" in details:
            reason = TranslatableString("there is too little memory for it and its window")
        else:
            reason = TranslatableString("the file is damaged, incomplete or not a chat model")
        return LeanchatError(
            TranslatableString("Can't start {name}: {reason}.", name=self.path.name, reason=reason),
            details=details,
            remedy="model",
        )
