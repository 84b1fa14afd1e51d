"""The base classes of settings pages, and of the sheets that they open."""

from collections.abc import Callable, Coroutine, Mapping
from functools import reduce
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget
from shiboken6 import isValid

from leanchat.core.errors import LeanchatError
from leanchat.core.events import DataChanged, EngineEvent
from leanchat.core.options import Options
from leanchat.engine.engine import Engine
from leanchat.ui.shared.form_rows import create_section, update_tab_order
from leanchat.ui.shared.settings_form import FieldDisplay, SettingsForm
from leanchat.ui.widgets.containers import STRETCH, VBox
from leanchat.ui.widgets.dialogs import discard_after_confirmation
from leanchat.ui.widgets.tasks import LatestTask, spawn_task, subscribe_to_events
from leanchat.ui.widgets.typed_text import TypedTextTracker


class SettingsSheet(QWidget):
    """A subview, such as an editor, that replaces its page's content until it emits `finished`."""

    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._tracker: TypedTextTracker | None = None

    def showEvent(self, event: QShowEvent) -> None:
        self._tracker = self._tracker or TypedTextTracker(self)

    def has_typed_text(self) -> bool:
        """Return whether closing the sheet would lose text."""
        return self._tracker is not None and self._tracker.has_typed_text()

    def request_close(self) -> None:
        discard_after_confirmation(self, self.finished.emit, has_typed_text=self.has_typed_text())


class SettingsPage(QWidget):
    """A page that refreshes when it is shown, and on each event that `should_refresh` accepts."""

    REFRESH_TOPICS: tuple[str, ...] = ("settings",)
    """The `DataChanged` topics that refresh the page."""

    chat_opened = Signal(str, int, int)
    page_requested = Signal(str)
    sheet_opened = Signal()

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine
        self._forms: list[tuple[SettingsForm, tuple[str, ...]]] = []
        self._pending_save_count = 0
        self._load_task = LatestTask(self)
        self.sheet: SettingsSheet | None = None
        self._content = QWidget()
        self.content_layout = VBox(spacing=24, parent=self._content)
        self._layout = VBox(self._content, STRETCH, spacing=0, parent=self)
        subscribe_to_events(engine, self._handle_event, self)

    async def load_content(self) -> None:
        """Override to load the content that no form from `create_form` displays."""

    def should_refresh(self, event: EngineEvent) -> bool:
        return isinstance(event, DataChanged) and event.topic in self.REFRESH_TOPICS

    def open_sheet(self, sheet: SettingsSheet) -> None:
        self.close_sheet()
        self.sheet = sheet
        sheet.finished.connect(self.close_sheet)
        self._layout.insertWidget(0, sheet)
        sheet.show()
        update_tab_order(sheet)
        self.sheet_opened.emit()
        sheet.setFocus()
        self._content.hide()

    def close_sheet(self) -> None:
        sheet, self.sheet = self.sheet, None
        if sheet:
            self.setFocus()
            sheet.hide()
            sheet.deleteLater()
            self._content.show()
            self.refresh_page()

    def refresh_page(self) -> None:
        # While a save is pending, the settings are older than the values in the editors.
        if not self._pending_save_count:
            for form, table_path in self._forms:
                form.set_values(self._get_table(table_path))
        self._load_task.start_task(self.reload_content())

    async def reload_content(self) -> None:
        await self.load_content()
        update_tab_order(self)

    def create_form(self, *table_path: str, **displays: FieldDisplay | None) -> SettingsForm:
        """Create a form for the settings table at `table_path` that saves each change."""
        form = SettingsForm(type(self._get_table(table_path)), self, **displays)
        form.changed.connect(lambda name, value: self.save_settings({(*table_path, name): value}))
        self._forms.append((form, table_path))
        return form

    def save_settings(self, changes: Mapping[tuple[str, ...], Any]) -> None:
        async def save_changes() -> None:
            try:
                await self.engine.settings.update_values(changes)
            finally:
                self._pending_save_count -= 1

        self._pending_save_count += 1
        self.create_handler(save_changes)()

    def create_handler(
        self, operation: Callable[..., Coroutine[Any, Any, object]], *arguments: object
    ) -> Callable[[], object]:
        """Return a slot that runs `operation(*arguments)`, then refreshes, even on failure."""

        async def run_and_refresh() -> None:
            try:
                await operation(*arguments)
            except LeanchatError:
                refresh_if_valid()
                raise
            refresh_if_valid()

        def refresh_if_valid() -> None:
            # A field still emits `edited` when it loses focus during window teardown.
            if isValid(self):
                self.refresh_page()

        return lambda: spawn_task(run_and_refresh(), self)

    def add_section(
        self,
        title: str,
        *items: QWidget | QLayout,
        note: str = "",
        actions: tuple[QWidget, ...] = (),
    ) -> QWidget:
        section = create_section(title, *items, note=note, actions=actions)
        self.content_layout.addWidget(section)
        return section

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh_page()

    def _get_table(self, table_path: tuple[str, ...]) -> Options:
        settings: Options = self.engine.settings.value
        return reduce(getattr, table_path, settings)

    def _handle_event(self, event: EngineEvent) -> None:
        if self.isVisible() and self.should_refresh(event):
            self.refresh_page()
