"""False alarms of secret detection: `python -m tests.benchmarks.secret_detection DIRECTORY...`.

Give it checkouts of public repositories. Every file that is flagged by name or by content counts
as a false alarm, even a real key in a test fixture, so the rate is an upper bound.
"""

import argparse
from pathlib import Path

from leanchat.core.errors import LeanchatError
from leanchat.documents.text_encoding import decode_text
from leanchat.system.secret_detection import find_secret_line
from leanchat.system.secret_names import is_secret_filename
from tests.benchmarks.report import print_measurement


def list_text_files(directory):
    """Yield the path and text of each text file."""
    for path in sorted(directory.rglob("*")):
        if ".git" not in path.relative_to(directory).parts and path.is_file():
            try:
                yield path, decode_text(path.name, path.read_bytes()).text
            except LeanchatError:
                continue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print each flagged file")
    arguments = parser.parse_args()
    total_file_count = total_alarm_count = 0
    for directory in arguments.directories:
        file_count = alarm_count = 0
        for path, text in list_text_files(directory):
            file_count += 1
            if location := "name" if is_secret_filename(path.name) else find_secret_line(text):
                alarm_count += 1
                if arguments.verbose:
                    print(f"  {path}:{location}")
        print(f"{directory}: {alarm_count} of {file_count} text files")
        total_file_count += file_count
        total_alarm_count += alarm_count
    if not total_file_count:
        parser.error("the directories hold no text file")
    name = f"Flagged: {total_alarm_count} of {total_file_count} text files"
    print_measurement(name, 500 * total_alarm_count / total_file_count, "in 500", at_most=1)


if __name__ == "__main__":
    main()
