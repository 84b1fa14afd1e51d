"""Installs third-party programs from the lock files in `tests/locks`, once per lock file."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.download_cache import get_cached_directory
from tests.support.subprocesses import require_program

LOCKS_DIRECTORY = Path(__file__).parent.parent / "locks"


def install_python_programs(name):
    """Install `name` into a virtual environment of its own, and return its scripts directory."""
    lock_file = LOCKS_DIRECTORY / name / "requirements.txt"
    scripts = "Scripts" if sys.platform == "win32" else "bin"

    def install_packages(directory):
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        # With --no-deps, a package that the lock file omits is missing instead of unpinned.
        options = ["--quiet", "--no-deps", "--requirement", lock_file]
        subprocess.run([directory / scripts / "pip", "install", *options], check=True)

    cache_key = f"{name}-{_hash_file(lock_file)}-{sys.implementation.cache_tag}"
    return get_cached_directory(cache_key, install_packages) / scripts


def install_node_packages(name):
    """Install `name`, and return its `node_modules` directory."""
    npm = require_program("npm", "Node.js")
    lock_file = LOCKS_DIRECTORY / name / "package-lock.json"

    def install_packages(directory):
        shutil.copytree(lock_file.parent, directory, dirs_exist_ok=True)
        options = ["--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([npm, "ci", *options], cwd=directory, check=True)

    return (
        get_cached_directory(f"{name}-{_hash_file(lock_file)}", install_packages) / "node_modules"
    )


def _hash_file(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]
