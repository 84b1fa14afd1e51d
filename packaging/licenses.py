"""Collects the licenses of the software that the frozen app bundles."""

import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

_UNBUNDLED_PACKAGES = {
    "altgraph",
    "leanchat",
    "macholib",
    "pefile",
    "pillow_heif",
    "pip",
    "setuptools",
}
_NOTICE = re.compile(r"(^|/)(licen[sc]es?/|(licen[sc]e|copying|notice)[^/]*$)", re.IGNORECASE)
_CODE_SUFFIXES = (".py", ".pyc", ".pyi")

_PREAMBLE = """\
Leanchat carries the software below.

Qt and PySide6 are used unchanged under the GNU LGPL, version 3
(https://www.gnu.org/licenses/lgpl-3.0.txt). They are separate files in the app's folder, which you
may replace. Their source is at https://download.qt.io/official_releases/.
"""


def format_notices() -> str:
    sections = [f"{'=' * 79}\n{title}\n\n{text.strip()}\n" for title, text in _iterate_licenses()]
    return "\n".join([_PREAMBLE, *sections])


def _iterate_licenses() -> Iterator[tuple[str, str]]:
    home = Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"))
    yield f"Python {sys.version.split()[0]}", (home / "LICENSE.txt").read_text("utf-8")
    # Qt's wheels contain no license text. Debian-based systems have a copy.
    for path in sorted(Path("/usr/share/common-licenses").glob("*GPL-3")):
        yield f"{path.name}, for Qt and PySide6", path.read_text("utf-8")
    for package in sorted(metadata.distributions(), key=lambda package: package.name.lower()):
        if package.name not in _UNBUNDLED_PACKAGES:
            yield f"{package.name} {package.version}", _read_license_text(package)


def _read_license_text(package: metadata.Distribution) -> str:
    fields = package.metadata
    names = [fields.get("License-Expression"), fields.get("License")]
    names += [line for line in fields.get_all("Classifier", []) if line.startswith("License")]
    texts = [
        file.read_binary().decode(errors="replace")
        for file in package.files or []
        if _NOTICE.search(file.as_posix()) and file.suffix not in _CODE_SUFFIXES
    ]
    if not (found := list(filter(None, [*names, *texts]))):
        sys.exit(f"{package.name} states no licence, so it cannot be shipped.")
    return "\n\n".join(found)
