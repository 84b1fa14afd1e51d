"""Makes a clone runnable: a virtual environment in `.venv`, the libraries of Qt, and bubblewrap.

Only the standard library is used here, since nothing else is installed yet.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"


def install_project(*extras: str) -> None:
    """Install Leanchat with `extras`, unless they are installed and no dependency has changed."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs on whatever `python3` is
        sys.exit("Leanchat needs Python 3.11 or newer.")
    requirements = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    digest = hashlib.sha256(requirements).hexdigest()[:16]
    stamps = [VENV / f"installed-{name}-{digest}" for name in ("app", *extras)]
    if all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing into {VENV} …", file=sys.stderr, flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    target = f".[{','.join(extras)}]" if extras else "."
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    run_command([*pip, "--constraint", CONSTRAINTS, "--editable", target])
    run_command([PYTHON, "-m", "compileall", "-q", "app"])
    for stamp in stamps:
        stamp.touch()


def install_qt_libraries() -> None:
    """Install missing libraries with apt-get. Without it, Leanchat names them at launch."""
    sys.path.insert(0, str(ROOT / "app"))
    from leanchat.system.qt_libraries import find_missing_libraries

    if shutil.which("apt-get"):
        missing = [library.apt for library in find_missing_libraries()]
        if missing and (status := install_packages("Qt", missing)):
            sys.exit(status)


def install_sandbox() -> None:
    """Install bubblewrap, unless that has failed before. Leanchat also runs without it."""
    stamp = VENV / "failed-bubblewrap"
    is_needed = shutil.which("apt-get") and not shutil.which("bwrap") and not stamp.exists()
    if is_needed and install_packages("The command sandbox", ["bubblewrap"]):
        stamp.touch()


def install_packages(purpose: str, packages: "list[str]") -> int:
    """Return the exit status of apt-get, or 0 if this user has no way to run it."""
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not shutil.which("sudo"):
        return 0
    print(f"{purpose} needs system packages: {' '.join(packages)}", file=sys.stderr, flush=True)
    install = [*sudo, "apt-get", "install", "-qq", "--no-install-recommends", *packages]
    status = subprocess.call([*sudo, "apt-get", "update", "-qq"], stdout=sys.stderr)
    return status or subprocess.call(install, stdout=sys.stderr)


def exec_python(*arguments: str) -> None:
    """Replace this process with the virtual environment's Python."""
    if os.name == "nt":
        sys.exit(subprocess.call([PYTHON, *arguments]))
    os.execv(PYTHON, [PYTHON, *arguments])


def run_command(command: "list[str | Path]") -> None:
    if status := subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(status)
