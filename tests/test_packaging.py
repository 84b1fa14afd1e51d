import re
from pathlib import Path

PACKAGING_DIRECTORY = Path(__file__).parents[1] / "packaging"
MIN_MACOS_BY_PYSIDE_VERSION = {"6.12": "14.0"}
"""From the platform tag of PySide6's macOS wheel. Add a row when the pin changes."""


def test_the_bundle_requires_the_macos_that_the_pinned_pyside_requires():
    constraints = (PACKAGING_DIRECTORY / "constraints.txt").read_text()
    spec = (PACKAGING_DIRECTORY / "leanchat.spec").read_text()
    [pyside_version] = re.findall(r"pyside6-essentials==(\d+\.\d+)", constraints)
    [min_macos] = re.findall(r'"LSMinimumSystemVersion": "(.+?)"', spec)
    assert min_macos == MIN_MACOS_BY_PYSIDE_VERSION[pyside_version]
