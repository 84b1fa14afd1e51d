"""Times checkpoints: `python -m tests.benchmarks.checkpoints [DIRECTORY]`.

The small repository is the first 2,500 files of DIRECTORY, by default of the installed packages.
"""

import asyncio
import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from leanchat.tools.checkpoints.scanner import COARSE_TIMESTAMP_S
from tests.benchmarks.report import print_measurement
from tests.support.file_tree import read_tree
from tests.support.sample_notes import generate_text
from tests.support.tool_harness import ToolHarness
from tests.support.turn_recorder import TurnRecorder

SMALL_FILE_COUNT = 2500
LARGE_FILE_COUNT = 100_000


def copy_files(source, destination):
    paths = (
        path
        for path in sorted(source.rglob("*"))
        if path.is_file() and not {"__pycache__", ".git"} & set(path.parts)
    )
    for path in itertools.islice(paths, SMALL_FILE_COUNT):
        target = destination / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


def generate_files(destination):
    text = generate_text(200, 0)
    for index in range(LARGE_FILE_COUNT):
        directory = destination / str(index // 1000) / str(index // 20)
        if index % 20 == 0:
            directory.mkdir(parents=True)
        (directory / f"module_{index}.py").write_text(f"# {index}\n{text}")


async def measure_time(awaitable):
    """Return the elapsed time and the CPU time, including that of child processes."""
    started_at, cpu_s = time.perf_counter(), time.process_time() + sum(os.times()[2:4])
    await awaitable
    return time.perf_counter() - started_at, time.process_time() + sum(os.times()[2:4]) - cpu_s


async def measure_checkpoint(turns):
    """Time the scan before a command."""
    watch = turns.watch_directories()
    times = await measure_time(watch.__aenter__())
    await watch.__aexit__(None, None, None)
    return times


async def measure_unchanged(turns, run_count, limit_ms):
    samples = [await measure_checkpoint(turns) for _ in range(run_count)]
    for name, times in zip(
        ("  unchanged", "  the same by CPU time"), zip(*samples, strict=True), strict=True
    ):
        print_measurement(name, statistics.median(times) * 1000, "ms", at_most=limit_ms)


def commit_to_shadow_git(directory, git_directory):
    variables = {"GIT_DIR": str(git_directory), "GIT_WORK_TREE": str(directory)}
    environment = os.environ | variables | {"GIT_CONFIG_GLOBAL": os.devnull}
    for arguments in (["init", "-q"], ["add", "-A"], ["write-tree"]):
        command = ["git", *arguments]
        subprocess.run(command, env=environment, cwd=directory, check=True, capture_output=True)


async def measure_small_repository(root, source):
    copy_files(source, directory := root / "small")
    await asyncio.sleep(COARSE_TIMESTAMP_S)
    before = read_tree(directory)
    size_mb = sum(len(content or b"") for _, content in before.values()) / 1e6
    turns = TurnRecorder(ToolHarness(root / "small-home", directory))
    git_times = await measure_time(asyncio.to_thread(commit_to_shadow_git, directory, root / "git"))
    times = await measure_checkpoint(turns)
    print_measurement(
        f"First checkpoint of {SMALL_FILE_COUNT} files, {size_mb:.0f} MB", times[0], "s"
    )
    print_measurement("  speed against a shadow Git", git_times[0] / times[0], "×", at_least=2)
    print_measurement("  the same by CPU time", git_times[1] / times[1], "×", at_least=2)
    await measure_unchanged(turns, 21, limit_ms=50)
    names = [name for name, (_, content) in before.items() if content]
    async with turns.watch_directories():
        for name in random.Random(1).sample(names, 200):
            (directory / name).write_text("changed")
    undo_s, _ = await measure_time(turns.restore_turn("undo"))
    assert read_tree(directory) == before
    print_measurement("  Undo of 200 files", undo_s, "s")


async def measure_large_repository(root):
    generate_files(directory := root / "large")
    turns = TurnRecorder(ToolHarness(root / "large-home", directory))
    stalls = []

    async def measure_stalls():
        while True:
            stalls.append((await measure_time(asyncio.sleep(0.005)))[0] - 0.005)

    stall_task = asyncio.create_task(measure_stalls())
    first_s, first_cpu_s = await measure_checkpoint(turns)
    print_measurement(f"First checkpoint of {LARGE_FILE_COUNT} files", first_s, "s")
    print_measurement("  the same by CPU time", first_cpu_s, "s")
    await measure_unchanged(turns, 3, limit_ms=1000)
    stall_task.cancel()
    print_measurement("  longest stall of the event loop", max(stalls) * 1000, "ms", at_most=50)


async def main(source=None):
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        await measure_small_repository(root, Path(source or sysconfig.get_path("purelib")))
        await measure_large_repository(root)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
