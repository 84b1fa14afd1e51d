"""The card that ends a turn which changed files."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt

from leanchat.tools.checkpoints.changes import FileDiff
from leanchat.ui.transcript.models.rows import ChangesContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.changes.controls import RestoreControls
from leanchat.ui.transcript.widgets.changes.formatting import (
    MAX_NAMED_FILE_COUNT,
    create_file_item,
    format_change_kind,
    format_file_name,
    format_file_state,
    format_line_counts,
    format_remainder,
    format_turn_title,
    format_undo_state,
)
from leanchat.ui.transcript.widgets.changes.review_dialog import show_review_dialog
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, Card, HBox, VBox
from leanchat.ui.widgets.item_list import ItemList, ListItem
from leanchat.ui.widgets.labels import ElidedLabel, IconLabel, Label
from leanchat.ui.widgets.tasks import LatestTask, spawn_task

MAX_COUNTED_FILE_COUNT = 30
"""A turn with more files shows no line totals, which need the diff of every file."""


class ChangesWidget(RowWidget[ChangesContent]):
    """Lists the first files. A click opens the review."""

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self._model = model
        self._diffs: Sequence[FileDiff] = ()
        self._diff_task = LatestTask(self)
        self.controls = controls = RestoreControls(model, "link", self)
        controls.undo_button.setText(self.tr("Undo"))
        controls.redo_button.setText(self.tr("Redo"))
        self.title_label = ElidedLabel(role="strong")
        self.count_labels = (Label(role="success"), Label(role="error"))
        self.state_label = ElidedLabel(role="secondary")
        self.review_button = Button(self.tr("Review"), "link", on_click=self._open_review)
        self.file_list = ItemList(self.tr("Changed files"))
        self.file_list.active_value = -1  # No row stays highlighted after a click.
        self.file_list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.file_list.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.file_list.item_chosen.connect(self._open_review)
        self.file_list.item_button_pressed.connect(lambda index, _: controls.restore_file(index))
        header = HBox(
            IconLabel("diff", "text"),
            self.title_label,
            *self.count_labels,
            self.state_label,
            STRETCH,
            controls.undo_button,
            controls.redo_button,
            self.review_button,
            margins=(9, 4, 6, 4),
        )
        label = controls.note_label
        label.setContentsMargins(0, 4, 0, 6)
        note = HBox(label, controls.uncertain_button, margins=(9, 0, 6, 0), expanding=label)
        self._card = Card()
        self._card.installEventFilter(self)
        VBox(header, self.file_list, note, spacing=0, margins=6, parent=self._card)
        VBox(self._card, parent=self)

    def bind_content(self, is_new_row: bool) -> None:
        turn = self.content.turn
        if is_new_row or len(self._diffs) > len(turn.files):
            self._diffs = ()
        self.title_label.setText(format_turn_title(turn))
        self.state_label.setText(format_undo_state(turn))
        self.controls.show_content(self.content)
        self._show_files()
        self._diff_task.start_task(self._load_diffs())

    def update_layout(self, width: int) -> int:
        self.file_list.setFixedHeight(self.file_list.get_content_height())
        return super().update_layout(width)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._open_review()
        return event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease)

    def _show_files(self) -> None:
        turn, items = self.content.turn, []
        for index, file in enumerate(turn.files[:MAX_NAMED_FILE_COUNT]):
            counts = " ".join(filter(None, format_line_counts(self._diffs[index : index + 1])))
            state = format_file_state(file) if turn.undoable_count else ""
            hints = (format_change_kind(file), state or counts)
            items.append(create_file_item(index, file, format_file_name(file), *hints))
        if remainder := format_remainder(len(turn.files)):
            items.append(ListItem(remainder, len(items), is_indented=True, is_muted=True))
        self.file_list.set_items(items)
        has_totals = len(self._diffs) == len(turn.files) and turn.undoable_count
        totals = format_line_counts(self._diffs if has_totals else ())
        for label, text in zip(self.count_labels, totals, strict=True):
            label.setText(text)
            label.setVisible(bool(text))

    async def _load_diffs(self) -> None:
        files = self.content.turn.files
        if len(files) > MAX_COUNTED_FILE_COUNT:
            files = files[:MAX_NAMED_FILE_COUNT]
        self._diffs = await self._model.engine.tools.checkpoints.load_diffs(files)
        self._show_files()

    def _open_review(self, file_index: int = 0) -> None:
        review = show_review_dialog(self._model, self.content, file_index, self.window())
        spawn_task(review, self._model)
