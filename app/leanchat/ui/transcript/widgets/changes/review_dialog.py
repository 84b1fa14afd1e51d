"""The review of a turn: its changed files beside their combined diff."""

import asyncio

from PySide6.QtCore import QCoreApplication, QSize
from PySide6.QtWidgets import QWidget

from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import ChangesContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.widgets.changes.controls import RestoreControls
from leanchat.ui.transcript.widgets.changes.diff_view import CombinedDiffView
from leanchat.ui.transcript.widgets.changes.formatting import (
    create_file_item,
    format_file_state,
    format_turn_title,
)
from leanchat.ui.widgets.containers import HBox
from leanchat.ui.widgets.dialogs import Dialog, run_dialog
from leanchat.ui.widgets.item_list import ItemList, ListItem
from leanchat.ui.widgets.tasks import LatestTask

MAX_SIZE = QSize(1120, 760)
LIST_WIDTH = 250
MIN_WIDTH_FOR_LIST = 720
MAX_LISTED_FILE_COUNT = 10_000
"""The list is built at once. The diff continues to the last file."""


class ReviewDialog(Dialog):
    """Stays open after an Undo or a Redo, and shows the new state."""

    def __init__(self, model: TranscriptModel, content: ChangesContent, window: QWidget) -> None:
        self.file_list = ItemList(self.tr("Changed files"), has_uniform_rows=True)
        self.diff_view = CombinedDiffView(model.engine.tools.checkpoints.load_diffs)
        self.controls = controls = RestoreControls(model, "", self.diff_view)
        panes = HBox(self.file_list, self.diff_view, spacing=16, expanding=self.diff_view)
        note = HBox(controls.note_label, controls.uncertain_button, expanding=controls.note_label)
        buttons = (controls.redo_button, controls.undo_button)
        title = format_turn_title(content.turn)
        super().__init__(window, title, panes, note, extra_buttons=buttons)
        self._model = model
        self._list_task = LatestTask(self)
        self._position = content.turn_position
        controls.undo_button.setText(self.tr("Undo all"))
        controls.redo_button.setText(self.tr("Redo all"))
        controls.restored.connect(self._reload_content)
        self.file_list.item_chosen.connect(self.show_file)
        self.file_list.item_button_pressed.connect(lambda index, _: controls.restore_file(index))
        self.diff_view.restore_requested.connect(controls.restore_file)
        self.diff_view.file_scrolled.connect(self._highlight_file)
        px = get_theme().scale_px
        max_size = QSize(px(MAX_SIZE.width()), px(MAX_SIZE.height()))
        self.resize(max_size.boundedTo(window.size() - QSize(32, 32)))
        self.file_list.setFixedWidth(px(LIST_WIDTH))
        has_space = self.width() >= px(MIN_WIDTH_FOR_LIST)
        self.file_list.setVisible(has_space and len(content.turn.files) > 1)
        self._show_content(content)
        self.diff_view.setFocus()

    def show_file(self, index: int) -> None:
        self.diff_view.show_file(index)
        self._highlight_file(index)

    def _highlight_file(self, index: int) -> None:
        if index != self.file_list.active_value:
            self.file_list.active_value = index
            self.file_list.scrollTo(self.file_list.model().index(index, 0))
            self.file_list.viewport().update()

    def _reload_content(self) -> None:
        if content := self._model.view_state.changes.get(self._position):
            self._show_content(content)
        else:
            self.accept()

    def _show_content(self, content: ChangesContent) -> None:
        self.diff_view.set_files(content.turn.files)
        self.controls.show_content(content)
        self._list_task.start_task(self._load_list(content))

    async def _load_list(self, content: ChangesContent) -> None:
        self.file_list.set_items(await asyncio.to_thread(_create_list_items, content))


def _create_list_items(content: ChangesContent) -> list[ListItem]:
    skipped_paths = {file.path for file in content.report.skipped_files} if content.report else ()
    skipped_text = QCoreApplication.translate("ReviewDialog", "skipped")
    items = []
    for index, file in enumerate(content.turn.files[:MAX_LISTED_FILE_COUNT]):
        parent, _, name = file.name.rstrip("/").rpartition("/")
        state = skipped_text if file.path in skipped_paths else format_file_state(file)
        items.append(create_file_item(index, file, name, state or parent.rpartition("/")[2]))
    return items


async def show_review_dialog(
    model: TranscriptModel, content: ChangesContent, file_index: int, window: QWidget
) -> None:
    dialog = ReviewDialog(model, content, window)
    dialog.show_file(file_index)
    await run_dialog(dialog)
