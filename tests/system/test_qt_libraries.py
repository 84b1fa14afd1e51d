import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest

from leanchat.system import qt_libraries
from leanchat.system.qt_libraries import COMMON_LIBRARIES, X11_LIBRARIES, get_gui_startup_error

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system libraries")


@pytest.fixture(autouse=True)
def select_x11(monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("DISPLAY", ":0")


@pytest.mark.parametrize(
    ("manager", "expected_hint"),
    [
        ("apt", "sudo apt install libegl1 libxcb-cursor0"),
        ("dnf", "sudo dnf install libglvnd-egl xcb-util-cursor"),
        ("other", "libEGL.so.1, libxcb-cursor.so.0."),
    ],
)
def test_missing_library_error_names_packages(monkeypatch, manager, expected_hint):
    monkeypatch.setattr(
        qt_libraries, "_can_load_library", lambda file: not re.search("EGL|cursor", file)
    )
    monkeypatch.setattr(shutil, "which", lambda name: name == manager)
    assert get_gui_startup_error().endswith(expected_hint)


def test_missing_display_is_an_error_unless_offscreen(monkeypatch):
    monkeypatch.delenv("DISPLAY")
    assert "needs a display" in get_gui_startup_error()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert get_gui_startup_error() is None


def test_library_list_covers_qt_x11_dependencies():
    def list_dependencies(*files):
        output = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout
        return dict(re.findall(r"(\S+) => (\S+)", output))

    qt_directory = Path(PySide6.__file__).parent
    modules = [qt_directory / f"Qt{name}.abi3.so" for name in ("Network", "Svg", "Widgets")]
    dependencies = list_dependencies(qt_directory / "Qt/plugins/platforms/libqxcb.so", *modules)
    system_paths = {
        name: path for name, path in dependencies.items() if not path.startswith(str(qt_directory))
    }
    listed = {library.file for library in COMMON_LIBRARIES + X11_LIBRARIES}
    transitive = list_dependencies(*(system_paths[name] for name in listed & system_paths.keys()))
    unlisted = system_paths.keys() - listed - transitive.keys()
    base_library = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z|zstd|gthread-2.0)\.so")
    assert [name for name in unlisted if not base_library.match(name)] == []
    assert listed <= system_paths.keys()
