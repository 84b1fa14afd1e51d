"""The Linux backend: bubblewrap, inside a network namespace that a chat's commands share."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from leanchat.system.resolved_paths import open_resolved_path
from leanchat.tools.sandbox.backend import Launcher
from leanchat.tools.sandbox.layout import SandboxLayout
from leanchat.tools.sandbox.seccomp import compile_filter

assert sys.platform == "linux"

MAX_MOUNT_COUNT = 800
"""Each mount needs a file descriptor, and a process commonly has 1,024."""

_TEMPORARY_DIRECTORY = Path("/tmp")
_PRIVATE_MOUNTS = {Path("/dev"): "--dev", Path("/proc"): "--proc"}
_EXIT_TIMEOUT_S = 5
_EXIT_POLL_INTERVAL_S = 0.001


class BubblewrapBackend:
    """Keeps a user and a network namespace alive by their descriptors, without a process."""

    def __init__(self, temporary_directory: Path) -> None:
        self._temporary_directory = temporary_directory
        search_path = os.environ.get("PATH", os.defpath)
        self._bwrap = _find_program("bwrap", search_path)
        self._nsenter = _find_program("nsenter", search_path)
        self._namespaces = _create_namespaces(self._bwrap)

    @contextlib.contextmanager
    def open_launcher(self, layout: SandboxLayout, working_directory: Path) -> Iterator[Launcher]:
        if len(layout.rules) + len(layout.pinned_directories) > MAX_MOUNT_COUNT:
            raise OSError(f"the granted folders have over {MAX_MOUNT_COUNT} protected paths")
        with contextlib.ExitStack() as stack:
            descriptors = _Descriptors(stack)
            status_descriptor = descriptors.create_file()
            stack.callback(_wait_for_init_process, status_descriptor)
            arguments = [
                self._nsenter,
                "--preserve-credentials",
                *(f"--{kind}=/proc/{os.getpid()}/fd/{fd}" for kind, fd in self._namespaces.items()),
                *(self._bwrap, "--unshare-all", "--share-net", "--unshare-user"),
                *("--die-with-parent", "--new-session", "--cap-drop", "ALL"),
                *("--seccomp", descriptors.create_file(compile_filter())),
                *("--info-fd", status_descriptor),
                *("--bind", self._temporary_directory, _TEMPORARY_DIRECTORY),
                *_list_mount_arguments(layout, descriptors),
                *("--chdir", working_directory, "--"),
            ]
            variables = {"TMPDIR": str(_TEMPORARY_DIRECTORY)}
            yield Launcher(list(map(str, arguments)), variables, descriptors.numbers)

    def close(self) -> None:
        while self._namespaces:
            os.close(self._namespaces.popitem()[1])


class _Descriptors:
    """Opens the file descriptors that bubblewrap inherits. `stack` closes them."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.numbers: list[int] = []
        self._stack = stack

    def create_file(self, content: bytes = b"") -> int:
        with tempfile.TemporaryFile() as file:
            descriptor = self._add_descriptor(os.dup(file.fileno()))
        os.pwrite(descriptor, content, 0)
        return descriptor

    def open_path(self, path: Path) -> int:
        return self._add_descriptor(open_resolved_path(path, os.O_PATH))

    def _add_descriptor(self, descriptor: int) -> int:
        self._stack.callback(os.close, descriptor)
        self.numbers.append(descriptor)
        return descriptor


def _list_mount_arguments(layout: SandboxLayout, descriptors: _Descriptors) -> list[object]:
    rules = layout.rules | dict.fromkeys(layout.pinned_directories, "write")
    home = Path(os.path.realpath(Path.home()))
    # A write beside a granted directory in /tmp must fail, and not go to the private /tmp.
    empty_directories = {
        Path(*path.parts[:3])
        for path in (*rules, *layout.links, home)
        if _TEMPORARY_DIRECTORY in path.parents
        and layout.get_access(Path(*path.parts[:3])) == "hidden"
    }
    rules = dict.fromkeys(empty_directories, "hidden") | rules
    arguments: list[object] = []
    # The private /dev and /proc override a rule for themselves, but not one for /dev/shm/a.
    for path in sorted({*rules, *_PRIVATE_MOUNTS}, key=lambda path: len(path.parts)):
        if path in _PRIVATE_MOUNTS:
            arguments += [_PRIVATE_MOUNTS[path], path]
        elif rules[path] != "hidden":
            option = "--bind-fd" if rules[path] == "write" else "--ro-bind-fd"
            with contextlib.suppress(FileNotFoundError):
                arguments += [option, descriptors.open_path(path), path]
        elif path.is_dir():
            arguments += ["--tmpfs", path]
            empty_directories.add(path)
        elif os.path.lexists(path):
            # The mount forbids devices, so opening the file fails with "Permission denied".
            arguments += ["--ro-bind", os.devnull, path]
    for link, target in layout.links.items():
        arguments += ["--symlink", target, link]
    for path, substitute in layout.substitutes.items():
        arguments += ["--ro-bind", substitute, path]
    arguments += ["--dir", home]
    # Even without capabilities, root could write to /proc/sys.
    for path in (*empty_directories, Path("/proc"), Path("/")):
        arguments += ["--remount-ro", path]
    return arguments


@functools.cache
def _find_program(name: str, search_path: str) -> str:
    """The cache makes every session use the program that was probed."""
    directories = filter(os.path.isabs, search_path.split(os.pathsep))
    if path := shutil.which(name, path=os.pathsep.join(directories)):
        return path
    raise FileNotFoundError(f"{name} is not installed")


def _create_namespaces(bwrap: str) -> dict[str, int]:
    """Return descriptors of a new user namespace, and of a network namespace with a loopback."""
    command = [bwrap, "--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, "/bin/sh", "-c", "echo $$; read _"], stdin=pipe, stdout=pipe, stderr=pipe, env={}
    ) as process:
        assert process.stdout
        pid = process.stdout.readline().strip()
        if not pid.isdigit():
            message = process.communicate()[1].decode(errors="replace").strip()
            raise OSError(message or f"bwrap exited with status {process.returncode}")
        return {
            kind: os.open(f"/proc/{int(pid)}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")
        }


def _wait_for_init_process(status_descriptor: int) -> None:
    """Wait until the sandbox's process 1 has exited, which it does after all the others."""
    deadline = time.monotonic() + _EXIT_TIMEOUT_S
    # The status is empty if bubblewrap did not get as far as creating the process.
    with contextlib.suppress(ValueError, psutil.Error):
        process = psutil.Process(json.loads(os.pread(status_descriptor, 4096, 0))["child-pid"])
        while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(_EXIT_POLL_INTERVAL_S)
