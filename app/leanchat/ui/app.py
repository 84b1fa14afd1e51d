"""Entry point of the window. Imports are deferred so that the frame is painted first."""

import contextlib
import gc
import os
import sys

from leanchat.core.errors import LeanchatError
from leanchat.system.directories import AppDirectories
from leanchat.system.input_method import get_input_method_variables
from leanchat.system.qt_libraries import get_gui_startup_error

FIRST_PAINT_TIMEOUT_MS = 300


def main() -> None:
    gc.disable()  # Imports create little garbage; `GarbageCollector` takes over after them.
    if error_message := get_gui_startup_error():
        sys.exit(error_message)

    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from leanchat.ui.base.theme import get_unapplied_theme
    from leanchat.ui.base.window_state import WindowState
    from leanchat.ui.main_window.frame import APP_TITLE, WindowFrame
    from leanchat.ui.startup.single_instance import SingleInstance

    os.environ.update(fcitx_variables := get_input_method_variables(os.environ))
    app = QApplication(sys.argv[:1])
    if fcitx_variables:
        from leanchat.ui.base.key_order import KeyOrderFilter

        KeyOrderFilter(app)
    app.setApplicationName(APP_TITLE)
    app.setDesktopFileName("leanchat")
    app.setQuitOnLastWindowClosed(False)
    directories = AppDirectories.from_environment()
    # Opening the store raises the same error, which the window then displays.
    with contextlib.suppress(LeanchatError):
        directories.create_directories()
    instance = SingleInstance(directories)
    if not instance.acquire_lock():
        return
    state = WindowState(directories)
    get_unapplied_theme().set_appearance(state.theme, state.zoom_percent)
    frame = WindowFrame(state)
    frame.show()
    first_paint = QEventLoop()
    frame.painted.connect(first_paint.quit)
    QTimer.singleShot(FIRST_PAINT_TIMEOUT_MS, first_paint, first_paint.quit)
    first_paint.exec()

    from leanchat.ui.startup.runner import run_application

    run_application(app, frame, directories, state, instance)
