"""Starts and kills the programs that tests need."""

import contextlib
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator

import pytest

from leanchat.system.processes import kill_process_tree


def require_program(program: str, package: str) -> str:
    return shutil.which(program) or pytest.skip(f"{program} is missing: install {package}")


@contextlib.contextmanager
def start_process(command: list[str], **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            kill_process_tree(process.pid)


def wait_until_ready(is_ready: Callable[[], object], process: subprocess.Popen) -> None:
    deadline = time.monotonic() + 120
    while not is_ready():
        assert process.poll() is None, f"{process.args} exited with {process.returncode}"
        assert time.monotonic() < deadline, f"{process.args} never became ready"
        time.sleep(0.03)
