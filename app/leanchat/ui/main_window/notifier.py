"""Notifications about chats that the user is not viewing."""

import contextlib
from collections.abc import Callable

from PySide6.QtCore import QObject, QProcess, QTimer, Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from leanchat.core.errors import LeanchatError
from leanchat.core.events import EngineEvent, InputRequested, RunFinished
from leanchat.engine.engine import Engine
from leanchat.ui.main_window.frame import APP_TITLE
from leanchat.ui.sidebar.chat_items import get_chat_title
from leanchat.ui.widgets.labels import format_display_line
from leanchat.ui.widgets.tasks import spawn_task, subscribe_to_events
from leanchat.ui.widgets.toast import TOAST_DURATION_MS, show_toast

LINUX_PLATFORMS = ("xcb", "wayland")


class ChatNotifier(QObject):
    """Reports that a run has ended or needs input.

    It shows a toast if the chat is not visible, and a desktop notification if the window is
    inactive.
    """

    chat_requested = Signal(str)

    def __init__(
        self, engine: Engine, window: QWidget, is_chat_visible: Callable[[str], bool]
    ) -> None:
        super().__init__(window)
        self._engine = engine
        self._window = window
        self._is_chat_visible = is_chat_visible
        self._tray: QSystemTrayIcon | None = None
        self._last_chat_id = ""
        self._tray_timer = QTimer(self, singleShot=True, interval=TOAST_DURATION_MS * 2)
        subscribe_to_events(engine, self._handle_event, self)

    def _handle_event(self, event: EngineEvent) -> None:
        match event:
            case InputRequested(chat_id, unresolved_count=1):
                text = self.tr("“{title}” needs your answer.")
            case RunFinished(chat_id, "error"):
                text = self.tr("“{title}” ended with an error.")
            case RunFinished(chat_id) if event.outcome != "stopped":
                text = self.tr("“{title}” has a reply.")
            case _:
                return
        spawn_task(self._notify_user(chat_id, text), self)

    async def _notify_user(self, chat_id: str, text: str) -> None:
        is_visible, is_active = self._is_chat_visible(chat_id), self._window.isActiveWindow()
        if is_visible and is_active:
            return
        with contextlib.suppress(LeanchatError):
            chat = await self._engine.chats.get_chat(chat_id)
            if chat.parent_id:  # Its parent reports its input requests, and the end of the work.
                return
            text = text.format(title=format_display_line(get_chat_title(chat))[:60])
            if not is_visible:
                show_toast(
                    self._window, text, self.tr("Show"), lambda: self.chat_requested.emit(chat_id)
                )
            if not is_active:
                self._last_chat_id = chat_id
                self.show_desktop_notification(text)

    def show_desktop_notification(self, text: str) -> None:
        QApplication.alert(self._window.window())
        # `text` is the title, since Linux desktops interpret markup in a notification's body.
        if QSystemTrayIcon.isSystemTrayAvailable():
            if not self._tray:
                self._tray = QSystemTrayIcon(QApplication.windowIcon(), self)
                self._tray.messageClicked.connect(self._request_last_chat)
                self._tray.activated.connect(self._request_last_chat)
                self._tray_timer.timeout.connect(self._tray.hide)
            self._tray.show()
            self._tray_timer.start()
            self._tray.showMessage(text, APP_TITLE, QApplication.windowIcon(), TOAST_DURATION_MS)
        elif QApplication.platformName() in LINUX_PLATFORMS:
            # GNOME has no system tray, which Qt requires for notifications.
            QProcess.startDetached("notify-send", ["-a", APP_TITLE, "-i", "leanchat", "--", text])

    def _request_last_chat(self) -> None:
        self.chat_requested.emit(self._last_chat_id)
