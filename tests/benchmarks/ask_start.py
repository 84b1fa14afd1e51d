"""From launch to the first request: `leanchat ask` beside `llm`, against the same server."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import leanchat
from tests.benchmarks.report import print_measurement
from tests.benchmarks.rounds import TimedProvider
from tests.support.installers import install_python_programs

RUN_COUNT = 15

if __name__ == "__main__":
    compileall.compile_dir(leanchat.__path__[0], quiet=1)  # as pip has done for llm
    leanchat_program, llm_program = (
        Path(sys.executable).with_name("leanchat"),
        install_python_programs("llm") / "llm",
    )
    with tempfile.TemporaryDirectory() as directory, TimedProvider() as fake:
        home, fake.key = Path(directory), None
        fake.write_settings(home, "compatible")
        (home / "extra-openai-models.yaml").write_text(
            "- model_id: fake\n  model_name: fake-model\n"
            f"  api_base: {fake.get_base_url('compatible')}"
        )
        os.environ.update(LEANCHAT_HOME=directory, LLM_USER_PATH=directory)
        commands = {
            "leanchat ask": [leanchat_program, "ask", "Hi"],
            "llm": [llm_program, "-m", "fake", "Hi"],
        }
        times_ms = {name: [] for name in commands}
        for _ in range(RUN_COUNT):
            for name, command in commands.items():
                started = time.perf_counter()
                subprocess.run(command, check=True, input=b"", capture_output=True)
                times_ms[name].append(1000 * (fake.request_times[-1] - started))
    medians = {name: statistics.median(times) for name, times in times_ms.items()}
    for name, median in medians.items():
        print_measurement(f"{name}: launch to first request", median, "ms")
    print_measurement(
        "leanchat ask, to llm", medians["leanchat ask"] / medians["llm"], "×", at_most=0.6
    )
