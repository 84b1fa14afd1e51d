"""Synchronizes the theme and the zoom with the settings."""

from PySide6.QtCore import QObject

from leanchat.engine.engine import Engine
from leanchat.ui.base.theme import MAX_ZOOM_PERCENT, MIN_ZOOM_PERCENT, get_theme
from leanchat.ui.base.window_state import WindowState
from leanchat.ui.widgets.tasks import subscribe_to_topics


class AppearanceController(QObject):
    """Writes theme and zoom changes to the settings, and applies the settings to the theme."""

    def __init__(self, engine: Engine, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = engine.settings
        self._state = state
        self._pending_zoom_percent: int | None = None
        self._apply_settings()
        subscribe_to_topics(engine, ["settings"], self._apply_settings, self)

    async def set_theme(self, scheme: str) -> None:
        await self._settings.update_values({("window", "theme"): scheme})

    async def adjust_zoom(self, delta_percent: int) -> None:
        await self.set_zoom(
            (self._pending_zoom_percent or get_theme().zoom_percent) + delta_percent
        )

    async def set_zoom(self, percent: int) -> None:
        """Save the zoom. Calls made during a save are coalesced into one further save."""
        is_saving = self._pending_zoom_percent is not None
        self._pending_zoom_percent = min(max(percent, MIN_ZOOM_PERCENT), MAX_ZOOM_PERCENT)
        if is_saving:
            return
        try:
            saved_percent = None
            while saved_percent != self._pending_zoom_percent:
                saved_percent = self._pending_zoom_percent
                await self._settings.update_values({("window", "zoom"): saved_percent / 100})
        finally:
            self._pending_zoom_percent = None

    def _apply_settings(self) -> None:
        if self._settings.is_loaded and not self._settings.error_message:
            options = self._settings.value.window
            self._state.theme, self._state.zoom_percent = options.theme, round(options.zoom * 100)
            get_theme().set_appearance(self._state.theme, self._state.zoom_percent)
