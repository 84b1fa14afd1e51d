"""The row that has a card for each file of a turn."""

import contextlib
from itertools import islice

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import ImagePart
from leanchat.core.store_errors import NotFoundError
from leanchat.documents.formats import IMAGE_SUFFIXES
from leanchat.documents.result_file import ResultFile
from leanchat.engine.engine import Engine
from leanchat.engine.result_file_service import FileReference
from leanchat.ui.base.theme import get_theme
from leanchat.ui.shared.formatting import format_file_size, join_fields
from leanchat.ui.transcript.models.rows import ResultsContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.models.view_state import LoadedResults
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.results.file_actions import FileActions, get_file_icon
from leanchat.ui.transcript.widgets.results.picture_view import PictureView
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import STRETCH, Card, HBox, VBox
from leanchat.ui.widgets.labels import ElidedLabel, IconLabel, format_tooltip
from leanchat.ui.widgets.tasks import LatestTask

COLLAPSED_CARD_COUNT = 4
CARD_HEIGHT = 56
CARD_GAP = 8
CARD_PADDING = 15
TOP_GAP = 12
MAX_THUMBNAIL_HEIGHT = 260


class FileCard(Card):
    """A file's name, size and actions, and a picture's thumbnail. A click opens the preview."""

    preview_requested = Signal(object)
    """Carries the `FileReference`."""

    def __init__(self, engine: Engine, parent: QWidget) -> None:
        super().__init__(parent=parent)
        self._reference: FileReference | None = None
        self._thumbnail: ImagePart | None = None
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._icon = IconLabel("file", "text")
        self.name_label = ElidedLabel(role="strong", mode=Qt.TextElideMode.ElideMiddle)
        self.detail_label = ElidedLabel(role="meta")
        self.preview_button = Button(self.tr("Preview"), "link", on_click=self._request_preview)
        self.file_actions = FileActions(engine)
        self.picture = PictureView(self)
        self._header = QWidget(self)
        labels = VBox(STRETCH, self.name_label, self.detail_label, STRETCH, spacing=2)
        HBox(
            self._icon,
            labels,
            HBox(self.preview_button, self.file_actions, spacing=4),
            spacing=12,
            margins=(CARD_PADDING, 0, 10, 0),
            expanding=labels,
            parent=self._header,
        )

    def show_file(
        self, file: ResultFile, reference: FileReference, thumbnail: ImagePart | None
    ) -> None:
        self._reference = reference
        self._icon.set_icon(get_file_icon(file), "text")
        self.setAccessibleName(file.name)
        self.name_label.setText(file.name)
        self.name_label.setToolTip(format_tooltip(str(file.path or file.name)))
        location = file.path.parent.name if file.path else self.tr("Kept in this chat")
        self.detail_label.setText(join_fields(format_file_size(file.size_bytes), location))
        self.file_actions.show_file(file, reference)
        self.picture.setVisible(thumbnail is not None)
        if thumbnail and thumbnail is not self._thumbnail:
            self.picture.show_picture(thumbnail.data, file.name)
        self._thumbnail = thumbnail

    def update_layout(self, width: int) -> int:
        px = get_theme().scale_px
        height = px(CARD_HEIGHT)
        self._header.resize(width, height)
        if thumbnail := self._thumbnail:
            size = QSize(px(thumbnail.width), px(thumbnail.height))
            max_size = QSize(width - 2 * px(CARD_PADDING), px(MAX_THUMBNAIL_HEIGHT))
            size.scale(size.boundedTo(max_size), Qt.AspectRatioMode.KeepAspectRatio)
            self.picture.setGeometry((width - size.width()) // 2, height, *size.toTuple())
            height += size.height() + px(CARD_PADDING)
        return height

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_inside = self.rect().contains(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and is_inside:
            self._request_preview()

    def _request_preview(self) -> None:
        self.preview_requested.emit(self._reference)


class ResultsWidget(RowWidget[ResultsContent]):
    """Has no height until a path resolves. The last result is kept, so scrolling moves nothing."""

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self._model = model
        self._load_task = LatestTask(self)
        self._cards: list[FileCard] = []
        self.visible_cards: list[FileCard] = []
        self.more_button = Button(role="link", on_click=self._toggle_expansion)
        self.more_button.setParent(self)

    def bind_content(self, is_new_row: bool) -> None:
        self._show_cards()
        self._load_task.start_task(self._load_results())

    def update_layout(self, width: int) -> int:
        px, bottom = get_theme().scale_px, 0
        for card in self.visible_cards:
            top = bottom + px(CARD_GAP if bottom else TOP_GAP)
            card.setGeometry(0, top, width, card.update_layout(width))
            bottom = top + card.height()
        if not self.more_button.isHidden():
            self.more_button.setGeometry(px(8), bottom, *self.more_button.sizeHint().toTuple())
            bottom += self.more_button.height()
        return bottom

    def _get_results(self) -> LoadedResults:
        key = (self.row.position, self.content.paths)
        return self._model.view_state.loaded_results.get(key) or LoadedResults({}, {})

    def _show_cards(self) -> None:
        files, thumbnails = self._get_results()
        hidden_count = len(files) - COLLAPSED_CARD_COUNT
        is_expanded = self.content.is_expanded
        card_count = len(files) if is_expanded else min(len(files), COLLAPSED_CARD_COUNT)
        while len(self._cards) < card_count:
            self._cards.append(FileCard(self._model.engine, self))
            self._cards[-1].preview_requested.connect(self._model.preview_requested)
        self.visible_cards = self._cards[:card_count]
        for index, card in enumerate(self._cards):
            card.setVisible(index < card_count)
        for card, (file, reference) in zip(self.visible_cards, files.items(), strict=False):
            card.show_file(file, reference, thumbnails.get(file))
        self.more_button.setVisible(hidden_count > 0)
        more_text = self.tr("Show {count} more").format(count=hidden_count)
        self.more_button.setText(self.tr("Show fewer") if is_expanded else more_text)

    def _toggle_expansion(self) -> None:
        self._model.set_expanded(self.row.key, not self.content.is_expanded)

    async def _load_results(self) -> None:
        service, chat_id = self._model.engine.result_files, self._model.chat_id
        view_state, key = self._model.view_state, (self.row.position, self.content.paths)

        def publish_results() -> None:
            results = LoadedResults(files, thumbnails.copy())
            if results != view_state.loaded_results.get(key):
                view_state.loaded_results[key] = results
                self._show_cards()
                self.relayout_requested.emit()

        known_thumbnails = self._get_results().thumbnails
        with contextlib.suppress(NotFoundError):  # The chat was deleted meanwhile.
            files = await service.list_files(chat_id, *key)
            thumbnails = {file: known_thumbnails[file] for file in files.keys() & known_thumbnails}
            publish_results()
            for file in islice(files, COLLAPSED_CARD_COUNT):
                if file.suffix in IMAGE_SUFFIXES and file not in thumbnails:
                    with contextlib.suppress(LeanchatError):  # The preview gives the reason.
                        thumbnails[file] = await service.create_thumbnail(file)
                        publish_results()
