"""A cache of downloads and build products that is kept between test runs."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import platformdirs
from filelock import FileLock

# Resolved at import, because tests change HOME.
_DIRECTORY = Path(
    os.environ.get("LEANCHAT_TEST_CACHE") or platformdirs.user_cache_path("leanchat-tests")
).resolve()
# Tests also set proxy and certificate variables, which downloads must not inherit.
_ENVIRONMENT = dict(os.environ)


def get_cache_directory() -> Path:
    _DIRECTORY.mkdir(parents=True, exist_ok=True)
    return _DIRECTORY


def get_cached_directory(name: str, populate: Callable[[Path], object]) -> Path:
    """Return the directory `name`. Across all processes, `populate` is called on it once."""
    directory, marker_file = get_cache_directory() / name, get_cache_directory() / f"{name}.done"
    with FileLock(get_cache_directory() / f"{name}.lock"):
        if not (marker_file.exists() and directory.exists()):
            marker_file.unlink(missing_ok=True)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            with mock.patch.dict(os.environ, _ENVIRONMENT, clear=True):
                populate(directory)
            marker_file.touch()
    return directory
