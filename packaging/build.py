"""Builds the frozen app and this system's installers into dist/: `python3 packaging/build.py`."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"


def main() -> None:
    # A new environment each time, because any package in it may be bundled.
    shutil.rmtree(BUILD, ignore_errors=True)
    venv.create(BUILD / "venv", with_pip=True)
    python = BUILD / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for command in (
        [*install, "--constraint", HERE / "constraints.txt", f"{HERE.parent}[freeze]"],
        [python, HERE / "freeze.py", BUILD, HERE.parent / "dist"],
    ):
        if status := subprocess.call(command):
            sys.exit(status)


if __name__ == "__main__":
    main()
