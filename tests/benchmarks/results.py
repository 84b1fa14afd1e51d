"""Charts, diagrams and documents, through the worker: `python -m tests.benchmarks.results`."""

import json
import statistics
import time

from leanchat.documents.figures.figure import Figure, FigureStyle
from leanchat.documents.figures.rendering import render_figure
from leanchat.documents.writers.conversion import WRITER_MODULES, Resources, convert_markdown
from leanchat.system.worker import run_job, stop_workers
from tests.benchmarks.report import print_measurement

SECTION = (
    """## Region {number}

Sales **rose** by {number}% on [the plan](https://example.org/{number}).

1. First
2. Second

| Product | Units | Total |
|---|---|---|
"""
    + "| Item {number} | 1,{number:03} | €{number}.50 |\n" * 20
)


def measure_job_s(function, *arguments):
    started = time.perf_counter()
    run_job(function, *arguments, subject="The benchmark")
    return time.perf_counter() - started


def measure_chart_s(seed):
    rows = [{"month": f"M{number}", "total": number * seed % 17} for number in range(12)]
    encoding = {"x": {"field": "month"}, "y": {"field": "total", "type": "quantitative"}}
    source = json.dumps({"data": {"name": "q"}, "mark": "bar", "encoding": encoding})
    return measure_job_s(render_figure, Figure("chart", source), {"q": rows}, FigureStyle())


def main():
    first_times = []
    for _ in range(3):
        stop_workers()
        first_times.append(measure_chart_s(1))
    print_measurement("First chart, with the worker's start", min(first_times), "s", at_most=1)
    later_s = statistics.median(map(measure_chart_s, range(2, 13)))
    print_measurement("Later charts, median", later_s, "s", at_most=0.2)
    diagram = Figure("diagram", "flowchart TD\n" + "".join(f"{n} --> {n + 2}\n" for n in range(12)))
    diagram_s = min(measure_job_s(render_figure, diagram, {}, FigureStyle()) for _ in range(3))
    print_measurement("A diagram of 14 nodes", diagram_s, "s")
    for suffix in WRITER_MODULES:
        times = []
        for count in (1, 20, 200):  # The first run imports the writer.
            markdown = "\n".join(SECTION.format(number=number) for number in range(count))
            times.append(measure_job_s(convert_markdown, suffix, markdown, Resources()))
        print_measurement(f"{suffix} of 20 sections with a table each", times[1], "s")
        print_measurement("    ten times that", times[2] / times[1], "×", at_most=12)


if __name__ == "__main__":
    main()
