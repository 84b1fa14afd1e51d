"""What the sandbox adds to a command: `python -m tests.benchmarks.sandbox [DIRECTORY...]`.

It measures an empty directory, generated repositories, and each DIRECTORY, which it does not
change. Commands in `auto` mode alternate with approved ones without the sandbox. Both get a
checkpoint.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.report import compute_p95, print_measurement
from tests.support.tool_harness import ToolHarness

SAMPLE_COUNT = 20
TARGET_MS = 50
SUFFIXES = (".py", ".py", ".py", ".js", ".js", ".html", ".md", ".png", ".po", ".json")


def create_repository(directory, file_count):
    """Ten files in each subdirectory, and a typical set of control and secret files."""
    names = [f"src/p{index // 100}/m{index // 10}/f{index}" for index in range(file_count)]
    names = [name + SUFFIXES[index % 10] for index, name in enumerate(names)]
    for name in (*names, ".env", "AGENTS.md", ".github/ci.yml", ".vscode/tasks.json"):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(f"{name}\n" * 50)
    subprocess.run("git init -q && git add --all", shell=True, cwd=directory, check=True)
    return directory


async def measure_command_ms(harness, *, has_sandbox):
    harness.options["sandbox"] = has_sandbox
    start = time.perf_counter()
    await harness.call_expecting_success("run_command", command="true")
    return (time.perf_counter() - start) * 1000


async def measure_directory(name, directory, profile, target_ms=TARGET_MS):
    harness = ToolHarness(profile, directory)
    harness.options |= {"run_command": True, "permission_mode": "auto"}
    await measure_command_ms(harness, has_sandbox=False)
    first_ms = await measure_command_ms(harness, has_sandbox=True)
    status = await harness.registry.commands.sandbox.get_status()
    assert status.is_available, status.description
    added_ms = [
        await measure_command_ms(harness, has_sandbox=True)
        - await measure_command_ms(harness, has_sandbox=False)
        for _ in range(SAMPLE_COUNT)
    ]
    await harness.registry.close()
    median_ms = statistics.median(added_ms)
    print_measurement(f"{name}: added, median", median_ms, "ms", at_most=target_ms)
    print_measurement(f"{name}: added, p95", compute_p95(added_ms), "ms")
    print_measurement(f"{name}: the first command, with the probe", first_ms, "ms")


async def run_benchmark(root):
    (root / "empty").mkdir()
    await measure_directory("Empty", root / "empty", root / "profile")
    for file_count, target_ms in ((2_500, TARGET_MS), (25_000, None)):
        directory = create_repository(root / str(file_count), file_count)
        await asyncio.sleep(2)  # A checkpoint rereads files that are younger than this.
        await measure_directory(f"{file_count:,} files", directory, root / "profile", target_ms)
    for directory in map(Path, sys.argv[1:]):
        await measure_directory(directory.name, directory.resolve(), root / "profile", None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        asyncio.run(run_benchmark(Path(temporary_directory).resolve()))
