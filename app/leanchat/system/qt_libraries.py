"""Checks for the Linux system libraries without which Qt aborts instead of raising an error."""

import ctypes
import os
import sys
from typing import NamedTuple


class SystemLibrary(NamedTuple):
    """A shared library's file name, and the package that provides it in each package manager."""

    file: str
    apt: str
    dnf: str
    pacman: str


COMMON_LIBRARIES = (
    SystemLibrary("libEGL.so.1", "libegl1", "libglvnd-egl", "libglvnd"),
    SystemLibrary("libGL.so.1", "libgl1", "libglvnd-glx", "libglvnd"),
    SystemLibrary("libX11.so.6", "libx11-6", "libX11", "libx11"),
    SystemLibrary("libbrotlidec.so.1", "libbrotli1", "libbrotli", "brotli"),
    SystemLibrary("libdbus-1.so.3", "libdbus-1-3", "dbus-libs", "dbus"),
    SystemLibrary("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
    SystemLibrary("libglib-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    SystemLibrary("libgssapi_krb5.so.2", "libgssapi-krb5-2", "krb5-libs", "krb5"),
    SystemLibrary("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon", "libxkbcommon"),
)
X11_LIBRARIES = (
    SystemLibrary("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb", "libx11"),
    SystemLibrary("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    SystemLibrary("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    SystemLibrary("libxcb-image.so.0", "libxcb-image0", "xcb-util-image", "xcb-util-image"),
    SystemLibrary("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    SystemLibrary(
        "libxcb-render-util.so.0",
        "libxcb-render-util0",
        "xcb-util-renderutil",
        "xcb-util-renderutil",
    ),
    SystemLibrary("libxcb-util.so.1", "libxcb-util1", "xcb-util", "xcb-util"),
    SystemLibrary(
        "libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"
    ),
    *(
        SystemLibrary(f"libxcb-{name}.so.{version}", f"libxcb-{name}{version}", "libxcb", "libxcb")
        for name, version in (
            ("randr", 0),
            ("render", 0),
            ("shape", 0),
            ("shm", 0),
            ("sync", 1),
            ("xfixes", 0),
            ("xkb", 1),
        )
    ),
)
WAYLAND_LIBRARIES = (
    SystemLibrary("libwayland-client.so.0", "libwayland-client0", "libwayland-client", "wayland"),
    SystemLibrary("libwayland-cursor.so.0", "libwayland-cursor0", "libwayland-cursor", "wayland"),
)

_INSTALL_COMMANDS = {"apt": "apt install", "dnf": "dnf install", "pacman": "pacman -S"}


def get_gui_startup_error() -> str | None:
    """Return why no window can open, or None. Call it before importing `PySide6.QtWidgets`."""
    if sys.platform != "linux":
        return None
    if _get_platform_libraries() is None:
        return "Leanchat's window needs a display, and there is none; `leanchat ask` works without."
    return _format_install_hint(missing) if (missing := find_missing_libraries()) else None


def find_missing_libraries() -> list[SystemLibrary]:
    if sys.platform != "linux":
        return []
    required = COMMON_LIBRARIES + (_get_platform_libraries() or ())
    return [library for library in required if not _can_load_library(library.file)]


def _get_platform_libraries() -> tuple[SystemLibrary, ...] | None:
    """Return the libraries of the platform plugin that Qt will use; None without a display."""
    if plugins := os.environ.get("QT_QPA_PLATFORM"):
        plugin = plugins.partition(";")[0]
        if plugin.startswith("wayland"):
            return WAYLAND_LIBRARIES
        return X11_LIBRARIES if plugin == "xcb" else ()
    if os.environ.get("WAYLAND_DISPLAY"):
        return WAYLAND_LIBRARIES
    return X11_LIBRARIES if os.environ.get("DISPLAY") else None


def _can_load_library(file: str) -> bool:
    # Qt loads the same files next, so this adds little startup time.
    try:
        ctypes.CDLL(file)
    except OSError:
        return False
    return True


def _format_install_hint(missing: list[SystemLibrary]) -> str:
    import shutil

    for manager, command in _INSTALL_COMMANDS.items():
        if shutil.which(manager):
            packages = " ".join(dict.fromkeys(getattr(library, manager) for library in missing))
            return f"Leanchat's window needs more system libraries: sudo {command} {packages}"
    files = ", ".join(library.file for library in missing)
    return f"Leanchat's window needs these system libraries, which are missing: {files}."
