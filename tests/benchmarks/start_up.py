"""Start-up, memory and idle CPU of the real window, beside a bare PySide6 window.

    python -m tests.benchmarks.start_up [--runs N]

Needs Linux and Xvfb. The window is watched from outside, in the X server's own frame buffer:
it is visible at the first pixel it paints, and ready when the chat and the composer first look
as they do once it has settled.
"""

import argparse
import contextlib
import mmap
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import psutil

from leanchat.store.store import Store
from leanchat.system.directories import AppDirectories
from leanchat.ui.main_window.frame import DEFAULT_WINDOW_SIZE
from tests.benchmarks.big_store import populate_store
from tests.benchmarks.report import print_measurement
from tests.support.desktop_driver import start_virtual_display

WIDTH, HEIGHT = DEFAULT_WINDOW_SIZE
CHAT_LEFT = 300
WATCHED_LINES = (*range(60, HEIGHT - 130, 9), HEIGHT - 20)
"""The transcript and the composer's card, but not the blinking cursor or the ring."""
SETTLE_S = 3
SETTLE_CPU_S = 0.1
"""A program has settled when it uses at most this in `SETTLE_S`, and no pixel changes."""
TIMEOUT_S = 120
IDLE_S = 10

APP_COMMAND = [sys.executable, "-m", "leanchat"]
BARE_COMMAND = [
    sys.executable,
    "-c",
    "from PySide6.QtWidgets import QApplication, QTextBrowser\n"
    "app = QApplication([]); window = QTextBrowser()\n"
    f"window.resize({WIDTH}, {HEIGHT}); window.show(); app.exec()",
]
SETTINGS = 'model = "work/claude-sonnet-5"\n[connections.work]\napi = "anthropic"\n'


class ElapsedTime(NamedTuple):
    wall_s: float
    cpu_s: float


class LaunchMeasurement(NamedTuple):
    visible: ElapsedTime
    ready: ElapsedTime
    pss_mib: float
    idle_cpu_percent: float


class FrameBuffer:
    def __init__(self, display, pixels):
        self.display, self._pixels = display, pixels
        header = struct.unpack_from(">25I", pixels)
        self._line_bytes = header[12]
        self._start = header[0] + 12 * header[19]
        self.blank = self.compute_checksum()

    def compute_checksum(self):
        """A checksum of what the chat's column shows."""
        starts = (self._start + y * self._line_bytes for y in WATCHED_LINES)
        lines = (self._pixels[start + 4 * CHAT_LEFT : start + 4 * WIDTH] for start in starts)
        return zlib.crc32(b"".join(lines))


@contextlib.contextmanager
def open_frame_buffer(directory):
    with (
        start_virtual_display(
            "-nocursor", "-fbdir", directory, size=DEFAULT_WINDOW_SIZE
        ) as display,
        (directory / "Xvfb_screen0").open("rb") as file,
    ):
        yield FrameBuffer(display, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))


def get_cpu_s(pid):
    nanoseconds = 0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            nanoseconds += int((thread / "schedstat").read_text().split()[0])
    return nanoseconds / 1e9


def wait_until_settled(process, frame_buffer, start):
    """Return when the first frame and the final frame were first painted."""
    first_seen, last = {}, frame_buffer.blank
    stable_since, stable_cpu_s = start, 0.0
    while not first_seen or time.perf_counter() - stable_since < SETTLE_S:
        assert process.poll() is None, "the program exited"
        assert time.perf_counter() - start < TIMEOUT_S, "the program never settled"
        checksum, now = (
            frame_buffer.compute_checksum(),
            ElapsedTime(time.perf_counter() - start, get_cpu_s(process.pid)),
        )
        if checksum != last or now.cpu_s - stable_cpu_s > SETTLE_CPU_S:
            last, stable_since, stable_cpu_s = checksum, start + now.wall_s, now.cpu_s
        if checksum != frame_buffer.blank:
            first_seen.setdefault(checksum, now)
        time.sleep(0.004)
    return min(first_seen.values()), first_seen[last]


def measure_launch(command, home, frame_buffer, idle_s):
    environment = os.environ | {"DISPLAY": frame_buffer.display, "LEANCHAT_HOME": str(home)}
    environment |= {"QT_QPA_PLATFORM": "xcb", "LEANCHAT_DISCOVERY_PORTS": ""}
    # Both programs run on compiled bytecode, as they do once installed.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.parent / "pyc")}
    deadline = time.perf_counter() + TIMEOUT_S
    while frame_buffer.compute_checksum() != frame_buffer.blank:
        assert time.perf_counter() < deadline, "the screen never cleared"
        time.sleep(0.05)
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment) as process:
        try:
            visible, ready = wait_until_settled(process, frame_buffer, start)
            assert command is BARE_COMMAND or ready > visible, "no chat was shown"
            busy_s = get_cpu_s(process.pid)
            time.sleep(idle_s)
            idle_percent = 100 * (get_cpu_s(process.pid) - busy_s) / idle_s
            tree = [root := psutil.Process(process.pid), *root.children(recursive=True)]
            pss_mib = sum(member.memory_full_info().pss for member in tree) / 2**20
        finally:
            process.terminate()
    return LaunchMeasurement(visible, ready, pss_mib, idle_percent)


def set_last_chat(home, chat_id):
    directories = AppDirectories.from_home(home)
    with contextlib.closing(
        Store.open_store(directories.database_file, directories.backups)
    ) as store:
        store.backups.create_backup_if_due()
        chats = store.chats.list_chats(limit=2)
        other_id = next(chat.id for chat in chats if chat.id != chat_id)
        store.key_values.set("window/last-chat", chat_id)
        return other_id


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with (
        tempfile.TemporaryDirectory() as directory,
        open_frame_buffer(Path(directory)) as frame_buffer,
    ):
        home = Path(directory, "home")
        long_id = populate_store(home)
        AppDirectories.from_home(home).settings_file.write_text(SETTINGS)
        short_id = set_last_chat(home, long_id)
        for command in (BARE_COMMAND, APP_COMMAND):
            measure_launch(command, home, frame_buffer, 0.1)
        long = measure_launch(APP_COMMAND, home, frame_buffer, IDLE_S)
        pairs = [
            (
                measure_launch(BARE_COMMAND, home, frame_buffer, 0.1),
                measure_launch(APP_COMMAND, home, frame_buffer, 0.1),
            )
            for _ in range(runs)
        ]
        set_last_chat(home, short_id)
        short = measure_launch(APP_COMMAND, home, frame_buffer, IDLE_S)

    print(f"5,000 chats, the last one of 10,000 messages; medians of {runs} runs")
    for clock in ElapsedTime._fields:
        kind = clock.removesuffix("_s")
        bare = statistics.median(getattr(run.visible, clock) for run, _ in pairs)
        print_measurement(f"A bare window is visible, {kind} time", bare * 1000, "ms")
        for milestone, target in (("visible", 2), ("ready", 3)):
            elapsed_s = statistics.median(
                getattr(getattr(run, milestone), clock) for _, run in pairs
            )
            print_measurement(
                f"Leanchat is {milestone}, {kind} time", elapsed_s / bare, "×", at_most=target
            )
    print_measurement("Memory of a bare window", pairs[0][0].pss_mib, "MiB")
    print_measurement(
        "Memory (PSS), idle in a chat of 100 messages", short.pss_mib, "MiB", at_most=110
    )
    print_measurement("Memory (PSS), idle in the long chat", long.pss_mib, "MiB", at_most=180)
    print_measurement(
        "Idle CPU", max(short.idle_cpu_percent, long.idle_cpu_percent), "%", at_most=1
    )


if __name__ == "__main__":
    main()
