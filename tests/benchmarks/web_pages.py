"""Web pages as Markdown: `python -m tests.benchmarks.web_pages DIRECTORY`.

Give it `test/test-pages` of mozilla/readability, in which each directory has a `source.html` and
the article as `expected.html`. A page's retention is the share of the article's word trigrams that
the Markdown contains. Every third page is held out: tune only with `--split tuning`.
"""

import argparse
import re
import statistics
import time
from pathlib import Path

import lxml.html

from leanchat.core.tokens import estimate_tokens
from leanchat.documents.html import convert_html_to_markdown
from tests.benchmarks.report import print_measurement

URL = "https://pages.test/article"
MIN_RETENTION = 0.98
WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
LINK_TARGET = re.compile(r"\]\(\w+:\S*\)")


def list_trigrams(text):
    words = WORD.findall(text)
    return list(zip(words, words[1:], words[2:], strict=False))


def measure_retention(expected_html, markdown):
    """Return the retention, and the text nodes that are incomplete in `markdown`."""
    found = set(list_trigrams(LINK_TARGET.sub(" ", markdown)))
    texts = lxml.html.fromstring(expected_html).xpath(
        "//text()[not(ancestor::style or ancestor::script)]"
    )
    is_found = [trigram in found for text in texts for trigram in list_trigrams(text)]
    missing_texts = [text for text in texts if not found.issuperset(list_trigrams(text))]
    return statistics.mean(is_found or [1]), missing_texts


def measure_pages(name, directories, *, verbose):
    token_counts, passed_count = [], 0
    for directory in directories:
        markdown = convert_html_to_markdown((directory / "source.html").read_bytes(), URL)
        expected_html = (directory / "expected.html").read_text(encoding="utf-8")
        retention, missing_texts = measure_retention(expected_html, markdown)
        token_counts.append(estimate_tokens(markdown))
        passed_count += retention >= MIN_RETENTION
        if verbose and retention < MIN_RETENTION:
            examples = [" ".join(text.split())[:60] for text in missing_texts[:4]]
            print(f"  {directory.name}: {retention:.1%}, missing {examples}")
    label = f"{name}: {passed_count} of {len(directories)} keep {MIN_RETENTION:.0%} of their prose"
    print_measurement(label, 100 * passed_count / len(directories), "%", at_least=95)
    print_measurement("    median size", statistics.median(token_counts), "tokens")


def create_table_page(size_bytes):
    row = "<tr><td>{0}</td><td>Item number {0}</td><td>{0}.50</td><td>in stock</td></tr>\n"
    rows = "".join(map(row.format, range(10_000, 10_000 + size_bytes // len(row.format(10_000)))))
    header = "<tr><th>Id</th><th>Name</th><th>Price</th><th>State</th></tr>"
    return f"<html><body><h1>Stock</h1><table>{header}{rows}</table></body></html>"


def measure_cpu_time(function, *arguments):
    durations_s = []
    for _ in range(5):
        start = time.process_time()
        function(*arguments)
        durations_s.append(time.process_time() - start)
    return min(durations_s)


def measure_tables():
    durations_s = []
    for size_bytes in (136_000, 1_360_000):
        page = create_table_page(size_bytes)
        durations_s.append(measure_cpu_time(convert_html_to_markdown, page, URL))
        ratio = durations_s[-1] / measure_cpu_time(lxml.html.document_fromstring, page)
        print_measurement(f"A table of {size_bytes // 1000} KB", 1000 * durations_s[-1], "ms")
        print_measurement("    to lxml's parsing", ratio, "×")
    print_measurement("Ten times the table", durations_s[1] / durations_s[0], "×", at_most=12)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--split", choices=["tuning", "held-out", "all"], action="append")
    parser.add_argument("--verbose", action="store_true", help="print each page that misses")
    arguments = parser.parse_args()
    directories = sorted(path.parent for path in arguments.directory.glob("*/source.html"))
    if not directories:
        parser.error(f"{arguments.directory} has no */source.html")
    held_out = directories[::3]
    splits = {
        "tuning": [directory for directory in directories if directory not in held_out],
        "held-out": held_out,
        "all": directories,
    }
    for name in arguments.split or splits:
        measure_pages(name, splits[name], verbose=arguments.verbose)
    measure_tables()


if __name__ == "__main__":
    main()
