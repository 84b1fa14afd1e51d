"""Imports synthetic ChatGPT exports with `leanchat import`, and once in the window.

    python -m tests.benchmarks.importing [--megabytes 500] [SCRIPT | limits | window ...]

Needs Linux, and free disk space of three times the export.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.report import compute_p95, print_measurement
from tests.benchmarks.synthetic_text import SCRIPTS, generate_sentences
from tests.store.factories import open_home_store
from tests.support.cli_runner import COMMAND
from tests.transfer.sample_exports import (
    OVER_LIMIT_EXPORTS,
    START_TIMESTAMP,
    create_chatgpt_message,
    create_chatgpt_tree,
)


class ImportMeasurement(NamedTuple):
    clock_s: float
    cpu_s: float
    peak_mib: float


def write_export(path, script, megabytes):
    """Write UTF-8, the densest form of an export, and return the size of its text in bytes."""
    generator, text_bytes, number = random.Random(1), 0, 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            nodes, parent = {}, None
            for n in range(generator.choice((2, 4, 10, 20, 60))):
                text = generate_sentences(
                    generator,
                    script,
                    generator.randint(4, 50) if n % 2 else generator.randint(1, 5),
                )
                text_bytes += len(text.encode())
                message = create_chatgpt_message(
                    "assistant" if n % 2 else "user",
                    text,
                    created_at=START_TIMESTAMP + n,
                    model_slug="gpt-5",
                )
                key = str(uuid.UUID(int=generator.getrandbits(128)))
                nodes[key], parent = (parent, {"id": key, **message}), key
            chat = create_chatgpt_tree(f"chat{number}", nodes, current_node=parent)
            file.write((b"," if number else b"[") + json.dumps(chat, ensure_ascii=False).encode())
            number += 1
        file.write(b"]")
    return text_bytes


def run_import(path, home, wrapper=(), status=0):
    # A child's peak memory starts at its parent's, so a small launcher process starts it.
    launcher = (
        "import resource, subprocess, sys;"
        "done = subprocess.run(sys.argv[1:], capture_output=True);"
        f"assert done.returncode == {status} and b'Traceback' not in done.stderr, done.stderr;"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    started = time.perf_counter()
    command = [sys.executable, "-c", launcher, *wrapper, *COMMAND, "import", path]
    output = subprocess.check_output(command, env=os.environ | {"LEANCHAT_HOME": str(home)})
    cpu_s, peak = map(float, output.split())
    return ImportMeasurement(time.perf_counter() - started, cpu_s, peak / 2**10)


def measure_command(script, megabytes):
    runs = []
    for size in (megabytes / 10, megabytes):
        with tempfile.TemporaryDirectory() as directory:
            home = Path(directory)
            text_bytes = write_export(home / "export.json", script, size)
            runs.append(run_import(home / "export.json", home))
            with open_home_store(home) as store:
                store_bytes = store.size_bytes
                assert store.search.search_chats(
                    store.messages.load_branch(store.chats.list_chats()[0].id, 0, 1)[0].text
                )
    small, large = runs
    print_measurement(
        f"{script}: {megabytes} MB",
        megabytes / large.clock_s,
        "MB/s",
        at_least=10 if script == "latin" else 5,
    )
    print_measurement("    by CPU time", megabytes / large.cpu_s, "MB/s")
    print_measurement(f"{script}: peak memory", large.peak_mib, "MiB", at_most=300)
    print_measurement(
        f"{script}: time against a tenth of it", large.clock_s / small.clock_s, "×", at_most=12
    )
    print_measurement("    by CPU time", large.cpu_s / small.cpu_s, "×")
    print_measurement(
        f"{script}: the store against its text", store_bytes / text_bytes, "×", at_most=2.5
    )


def measure_limits():
    for cause, create_export in OVER_LIMIT_EXPORTS.items():
        with tempfile.TemporaryDirectory() as directory:
            home = Path(directory)
            run = run_import(
                create_export(home / "export"), home, ["prlimit", "--as=1000000000"], status=1
            )
        print_measurement(f"refused within 1 GB: {cause}", run.clock_s, "s", at_most=2)
        print_measurement("    by CPU time", run.cpu_s, "s")


def measure_window(megabytes):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from leanchat.engine.engine import Engine
    from leanchat.system.directories import AppDirectories
    from leanchat.ui.base.event_loop import cancel_remaining_tasks, create_event_loop
    from leanchat.ui.main_window.window import MainWindow
    from tests.benchmarks.window import record_stalls

    async def import_in_window(home):
        engine = await Engine.open_engine(AppDirectories.from_home(home))
        window = MainWindow(engine)
        window.show()
        await asyncio.sleep(0.5)
        started = time.perf_counter()
        import_task = asyncio.ensure_future(engine.chats.import_chats(home / "export.json"))
        with record_stalls() as gaps:
            while not import_task.done():
                window.update()
                await asyncio.sleep(0.05)
        await import_task
        print_measurement(
            f"window: {megabytes} MB",
            megabytes / (time.perf_counter() - started),
            "MB/s",
            at_least=10,
        )
        print_measurement(
            "window: between two turns of its loop, p95",
            compute_p95([gap.clock for gap in gaps]),
            "ms",
        )
        print_measurement("window: longest stall", max(gap.clock for gap in gaps), "ms")
        await asyncio.sleep(0.5)  # for the chat list to read what came in
        await engine.close()
        await cancel_remaining_tasks()

    loop = create_event_loop(QApplication([]))
    with tempfile.TemporaryDirectory() as directory, loop:
        write_export(Path(directory) / "export.json", "latin", megabytes)
        loop.run_until_complete(import_in_window(Path(directory)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("parts", nargs="*", default=[*SCRIPTS, "limits", "window"])
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "window":
            measure_window(arguments.megabytes)
        elif part == "limits":
            measure_limits()
        else:
            measure_command(part, arguments.megabytes)
