"""Runs functions in reusable child processes, with a timeout and a memory limit.

Use `run_cancellable` from async code, so that cancellation kills the job's process.
`multiprocessing` is not used: its children inherit the API keys in the environment.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.system import worker_process
from leanchat.system.cancellation import raise_if_canceled
from leanchat.system.processes import NO_CONSOLE_FLAGS

T = TypeVar("T")

TIMEOUT_S = 60
MEMORY_LIMIT_BYTES = 2_000_000_000
MAX_IDLE_WORKERS = 2
MAX_IDLE_MEMORY_BYTES = 250_000_000

_POLL_INTERVAL_S = 0.02
_INHERITED_VARIABLES = (
    *("PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "WINDIR", "TMPDIR", "TEMP", "TMP", "TZ"),
    *("LANG", "LC_ALL", "LC_CTYPE", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "APPDATA"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
)

_running_workers: set["Worker"] = set()
_idle_workers: list["Worker"] = []


class WorkerError(LeanchatError):
    """A job crashed its process, or exceeded its timeout or its memory limit."""


class Worker:
    """One child process, started on first use. Its module globals persist between jobs."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._interpreter_pid = 0
        """Differs from `_process.pid` on Windows, where a venv's executable is a launcher."""
        self._job_lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return (process := self._process) is not None and process.poll() is None

    def run_job(
        self,
        function: Callable[..., T],
        *args: object,
        subject: str,
        timeout_s: float = TIMEOUT_S,
        memory_limit_bytes: int = MEMORY_LIMIT_BYTES,
    ) -> T:
        """Block until the process returns `function(*args)`. All three must be picklable.

        A `LeanchatError` from `function` is re-raised. A `WorkerError` names `subject`. After one,
        or after a cancellation, the next job starts a new process.
        """
        job = pickle.dumps(partial(function, *args))
        with self._job_lock, ThreadPoolExecutor(1, "worker-pipe") as executor:
            raise_if_canceled()
            try:
                process = self._ensure_process()
                outcome = executor.submit(self._exchange_job, process, job, timeout_s)
                deadline = time.monotonic() + timeout_s
                while not wait([outcome], _POLL_INTERVAL_S).done:
                    raise_if_canceled()
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if self.measure_memory_bytes() > memory_limit_bytes:
                        raise MemoryError
                result: T
                result, job_error = outcome.result()
                if isinstance(job_error, MemoryError):
                    raise job_error
            except BaseException as error:
                self.stop_process()
                if not isinstance(error, Exception):
                    raise
                message = _describe_failure(error, subject, timeout_s, memory_limit_bytes)
                raise WorkerError(message, details=repr(error)) from error
        if job_error:
            raise job_error
        return result

    def measure_memory_bytes(self) -> int:
        """Return the resident set size, or 0 without a process. macOS ignores `RLIMIT_AS`."""
        import psutil

        with contextlib.suppress(psutil.Error):
            if pid := self._interpreter_pid:
                return psutil.Process(pid).memory_info().rss
        return 0

    def stop_process(self) -> None:
        """Kill the process. Any thread may call this; a running job raises `WorkerError`."""
        process, self._process = self._process, None
        _running_workers.discard(self)
        if process:
            process.kill()
            # Exiting this context closes the pipes and waits for the process.
            with contextlib.suppress(OSError), process:
                pass

    def _ensure_process(self) -> subprocess.Popen[bytes]:
        if (process := self._process) and process.poll() is None:
            return process
        self.stop_process()
        if getattr(sys, "frozen", False):
            arguments = [worker_process.WORKER_FLAG]
        else:
            # -P keeps the working directory out of `sys.path`.
            arguments = ["-P", "-m", worker_process.__name__]
        self._interpreter_pid = 0
        self._process = process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ},
            start_new_session=True,
            creationflags=NO_CONSOLE_FLAGS,
        )
        _running_workers.add(self)
        return process

    def _exchange_job(self, process: subprocess.Popen[bytes], job: bytes, timeout_s: float) -> Any:
        assert process.stdin and process.stdout
        self._interpreter_pid = self._interpreter_pid or pickle.load(process.stdout)
        pickle.dump((job, timeout_s), process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)


def run_job(
    function: Callable[..., T],
    *args: object,
    subject: str,
    timeout_s: float = TIMEOUT_S,
    memory_limit_bytes: int = MEMORY_LIMIT_BYTES,
) -> T:
    """Call `Worker.run_job` on an idle worker, or on a new one so that no job waits for another."""
    try:
        worker = _idle_workers.pop()
    except IndexError:
        worker = Worker()
    try:
        return worker.run_job(
            function,
            *args,
            subject=subject,
            timeout_s=timeout_s,
            memory_limit_bytes=memory_limit_bytes,
        )
    finally:
        if (
            worker.is_running
            and len(_idle_workers) < MAX_IDLE_WORKERS
            and worker.measure_memory_bytes() <= MAX_IDLE_MEMORY_BYTES
        ):
            _idle_workers.append(worker)
        else:
            worker.stop_process()


@atexit.register
def stop_workers() -> None:
    for worker in list(_running_workers):
        worker.stop_process()


def _describe_failure(
    error: Exception, subject: str, timeout_s: float, memory_limit_bytes: int
) -> str:
    if isinstance(error, TimeoutError):
        return TranslatableString(
            "{name} takes longer to process than the {limit} s allowed.",
            name=subject,
            limit=f"{timeout_s:g}",
        )
    if isinstance(error, MemoryError):
        return TranslatableString(
            "{name} needs more memory than the {limit} MB allowed.",
            name=subject,
            limit=memory_limit_bytes // 10**6,
        )
    return TranslatableString("{name} crashed the worker process.", name=subject)
