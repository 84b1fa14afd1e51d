"""Runs the `leanchat` command in a child process."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "leanchat"]


def run_cli(*arguments, stdin=b"", status=0):
    """Assert that the command exits with `status`. Its output is decoded, with line ends kept."""
    process = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True)
    process.stdout, process.stderr = process.stdout.decode(), process.stderr.decode()
    assert process.returncode == status, process.stdout + process.stderr
    assert "Traceback" not in process.stderr
    return process


def run_cli_json(*arguments, **options):
    return [
        json.loads(line) for line in run_cli(*arguments, "--json", **options).stdout.splitlines()
    ]
