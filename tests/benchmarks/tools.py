"""The tools against their speed targets: `python -m tests.benchmarks.tools`.

Needs Node.js, for the reference MCP server, `grep` and `diff`.
"""

import asyncio
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from leanchat.core.approval import ApprovalDecision
from leanchat.documents.attachments import read_attachment
from leanchat.engine.engine import Engine
from leanchat.system.worker import stop_workers
from tests.benchmarks.report import compute_p95, print_measurement
from tests.documents import samples
from tests.support.mcp_servers.edge_case_server import create_edge_case_config
from tests.support.mcp_servers.reference_servers import create_node_server_config
from tests.support.tool_harness import ToolHarness

FILE_COUNT = 20_000


async def measure_duration_s(awaitable):
    start = time.perf_counter()
    await awaitable
    return time.perf_counter() - start


async def measure_longest_stall_ms(awaitable):
    task, longest = asyncio.ensure_future(awaitable), 0.0
    while not task.done():
        longest = max(longest, await measure_duration_s(asyncio.sleep(0.001)))
    task.result()
    return longest * 1000


async def measure_parallel_calls(harness):
    for name, tool, arguments in (
        ("commands", "run_command", {"command": "sleep 1"}),
        ("MCP calls", "all__trigger-long-running-operation", {"duration": 1, "steps": 1}),
    ):
        calls = asyncio.gather(
            *(harness.call_expecting_success(tool, **arguments) for _ in range(10))
        )
        print_measurement(
            f"Ten one-second {name}", await measure_duration_s(calls), "s", at_most=1.5
        )


async def measure_mcp_overhead(harness):
    """With a remembered approval, read from the real store, beside the SDK's bare client."""
    harness.decision = ApprovalDecision("chat")
    server = stdio_client(
        StdioServerParameters(**create_node_server_config("everything")), subprocess.DEVNULL
    )
    async with Client(server) as client:
        leanchat_times, sdk_times = [], []
        for _ in range(300):
            harness.history.clear()
            leanchat_times.append(
                await measure_duration_s(harness.call_expecting_success("all__echo", message="Hi"))
            )
            sdk_times.append(await measure_duration_s(client.call_tool("echo", {"message": "Hi"})))
    for name, statistic in (("median", statistics.median), ("p95", compute_p95)):
        added_ms = (statistic(leanchat_times) - statistic(sdk_times)) * 1000
        print_measurement(f"Added to an MCP call, {name}", added_ms, "ms", at_most=5)


def generate_lines(generator, count):
    words = [f"{a}_{b}" for a in ("load", "save", "item", "view", "list") for b in range(40)]
    return "\n".join(" ".join(generator.choices(words, k=9)) for _ in range(count))


async def measure_search(harness):
    generator = random.Random(1)
    texts = [generate_lines(generator, round(generator.lognormvariate(4, 1))) for _ in range(200)]
    for number in range(FILE_COUNT):
        needle = "\nneedle_17 here" * (number % 1000 == 0)
        harness.create_file(
            f"{number % 40}/{number % 1000}/{number}.py", generator.choice(texts) + needle
        )
    for has_gitignore in (False, True):
        if has_gitignore:
            harness.create_file(".gitignore", "\n".join(f"*.x{n}\nbuild{n}/" for n in range(40)))
        for pattern in ("needle_17", "(needle|pin)_[0-9]+"):
            command = ["grep", "-rnE", pattern, str(harness.granted_directory)]
            leanchat_times, grep_times = [], []
            for _ in range(5):
                leanchat_times.append(
                    await measure_duration_s(
                        harness.call_expecting_success("search_files", pattern=pattern)
                    )
                )
                grep_times.append(
                    await measure_duration_s(asyncio.to_thread(subprocess.check_output, command))
                )
            assert harness.history[-1].result.text.count("needle_17") == FILE_COUNT // 1000
            name = f"Search for {pattern}{', with .gitignore' * has_gitignore}"
            print_measurement(name, min(leanchat_times) / min(grep_times), "× grep", at_most=2)
    harness.create_file("slow/a", "a" * 10_000_000 + "!")
    stall_ms = await measure_longest_stall_ms(
        harness.call_expecting_success("search_files", pattern="(a|aa)+$", path="slow")
    )
    print_measurement("Longest stall under the pattern (a|aa)+$", stall_ms, "ms")


async def measure_edit(harness):
    """The whole call, with its approval and its write, beside `diff -u` of the same change."""
    generator = random.Random(3)
    for record_count in (650, 6500):
        records = [
            {
                "id": index,
                "name": f"Item {index}",
                "active": generator.random() < 0.5,
                "tags": ["a"],
            }
            for index in range(record_count)
        ]
        text = json.dumps(records, indent=2)
        old_path = harness.create_file("old.json", text)
        for old_text, new_text in (('"name"', '"title"'), ("true", "false")):
            leanchat_times, diff_times = [], []
            for _ in range(5):
                harness.history.clear()
                path = harness.create_file("new.json", text)
                call = harness.call_expecting_success(
                    "edit_file",
                    path=path.name,
                    old_text=old_text,
                    new_text=new_text,
                    replace_all=True,
                )
                leanchat_times.append(await measure_duration_s(call))
                diff = asyncio.to_thread(
                    subprocess.run, ["diff", "-u", old_path, path], capture_output=True
                )
                diff_times.append(await measure_duration_s(diff))
            name = f"Replace every {old_text} in {len(text) // 1000} KB of JSON"
            print_measurement(name, 1000 * min(leanchat_times), "ms")
            print_measurement("    to diff -u", min(leanchat_times) / min(diff_times), "×")


async def measure_large_inputs(harness):
    generator = random.Random(2)
    path = harness.create_file("a.pdf", samples.create_pdf(["Text"]))
    await asyncio.to_thread(stop_workers)
    seconds = await measure_duration_s(asyncio.to_thread(read_attachment, path))
    print_measurement("Start the worker process for a first PDF", seconds, "s")
    for pages in (300, 3000):
        path = harness.create_file(
            "a.pdf", samples.create_pdf([generate_lines(generator, 50) for _ in range(pages)])
        )
        seconds = await measure_duration_s(asyncio.to_thread(read_attachment, path))
        print_measurement(f"Attach a PDF of {pages} pages", seconds, "s", at_most=pages / 300)
    for megabytes in (10, 64):
        stall_ms = await measure_longest_stall_ms(
            harness.call_expecting_success("big__big", chunk="x", times=megabytes * 10**6)
        )
        print_measurement(f"Longest stall under an MCP result of {megabytes} MB", stall_ms, "ms")


async def main(directory):
    harness = ToolHarness(directory / "home", directory / "project")
    harness.granted_directory.mkdir()
    harness.options["run_command"] = True
    engine = await Engine.open_engine(harness.directories)
    harness.registry, harness.mcp = engine.tools, engine.tools.mcp
    try:
        await harness.start_servers(
            all=create_node_server_config("everything"), big=create_edge_case_config()
        )
        for run_measurement in (
            measure_parallel_calls,
            measure_mcp_overhead,
            measure_search,
            measure_edit,
            measure_large_inputs,
        ):
            await run_measurement(harness)
    finally:
        await engine.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_path:
        asyncio.run(main(Path(temporary_path).resolve()))
