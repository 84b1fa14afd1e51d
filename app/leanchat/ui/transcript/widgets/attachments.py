"""The images and files of a message or a tool result, as tiles that open on a click."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from leanchat.core.messages import Message
from leanchat.core.parts import Attachment, FilePart, ImagePart
from leanchat.ui.base.icons import get_icon
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.models.rows import AttachmentsContent
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.viewer_dialogs import (
    copy_image,
    decode_image,
    save_image,
    show_image_dialog,
    show_text_dialog,
)
from leanchat.ui.widgets.labels import format_display_line, format_tooltip
from leanchat.ui.widgets.menus import Menu
from leanchat.ui.widgets.painting import create_antialiased_painter, paint_focus_ring
from leanchat.ui.widgets.tasks import LatestTask, spawn_task

MAX_THUMBNAIL_SIZE = QSize(320, 200)
MAX_GENERATED_IMAGE_SIZE = QSize(320, 320)
MIN_THUMBNAIL_SIZE = QSize(40, 40)
MAX_FILE_TILE_WIDTH = 240
TILE_GAP = 8


class AttachmentTile(QAbstractButton):
    """One attachment. It is sized from metadata, so that decoding its thumbnail moves nothing."""

    def __init__(self, part: Attachment, max_size: QSize, parent: QWidget) -> None:
        super().__init__(parent)
        px = get_theme().scale_px
        self.part = part
        self.thumbnail = QImage()
        self.name = format_display_line(part.name) or self.tr("Picture")
        self.setAccessibleName(self.name)
        self.setToolTip(format_tooltip(self.name))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        if isinstance(part, ImagePart):
            size = QSize(part.width or 160, part.height or 160)
            size.scale(size.boundedTo(max_size), Qt.AspectRatioMode.KeepAspectRatio)
            self.resize(size.expandedTo(MIN_THUMBNAIL_SIZE) * get_theme().zoom_percent / 100)
        else:
            text_width = self.fontMetrics().horizontalAdvance(self.name)
            self.resize(min(text_width + px(48), px(MAX_FILE_TILE_WIDTH)), px(32))

    def paintEvent(self, event: QPaintEvent) -> None:
        px, colors = get_theme().scale_px, get_theme().colors
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), px(8), px(8))
        with create_antialiased_painter(self) as painter:
            painter.fillPath(outline, colors.sidebar)
            if isinstance(self.part, FilePart):
                get_icon("file-text").paint(painter, QRect(px(10), 0, px(16), self.height()))
                rect = self.rect().adjusted(px(34), 0, -px(10), 0)
                name = self.fontMetrics().elidedText(
                    self.name, Qt.TextElideMode.ElideMiddle, rect.width()
                )
                painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, name)
            elif self.thumbnail.isNull():
                rect = QRect(self.width() // 2 - px(8), 0, px(16), self.height())
                get_icon("image").paint(painter, rect)
            else:
                rect = QRect(self.rect().topLeft(), self.thumbnail.deviceIndependentSize().toSize())
                rect.moveCenter(self.rect().center())
                painter.setClipPath(outline)
                painter.drawImage(rect, self.thumbnail)
                painter.setClipping(False)
            painter.strokePath(outline, colors.hairline)
            if self.hasFocus():
                paint_focus_ring(painter, self.rect())


class AttachmentGrid(QWidget):
    """Lays out a message's tiles in wrapping lines, and decodes their thumbnails in a thread."""

    def __init__(self, model: TranscriptModel, parent: QWidget) -> None:
        super().__init__(parent)
        self.tiles: list[AttachmentTile] = []
        self._model = model
        self._cache_key: object = None
        self._decode_task = LatestTask(self)

    def show_attachments(self, message: Message | None) -> None:
        # The nested results of a script share its message.
        call_id = message.result.call_id if message and message.role == "tool" else ""
        cache_key = (message and message.id, call_id, get_theme().zoom_percent)
        if cache_key == self._cache_key:
            return
        self._cache_key = cache_key
        self._decode_task.cancel_task()
        for tile in self.tiles:
            tile.hide()
            tile.deleteLater()
        self.tiles = []
        if message is None:
            return
        max_size = MAX_GENERATED_IMAGE_SIZE if message.role == "assistant" else MAX_THUMBNAIL_SIZE
        for index, part in enumerate(get_attachments(message)):
            tile = AttachmentTile(part, max_size, self)
            if isinstance(part, ImagePart):
                tile.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
                tile.customContextMenuRequested.connect(partial(self._show_menu, message, index))
            tile.clicked.connect(
                lambda _=False, index=index: spawn_task(self._open_attachment(message, index), self)
            )
            tile.show()
            self.tiles.append(tile)
        if any(isinstance(tile.part, ImagePart) for tile in self.tiles):
            self._decode_task.start_task(self._decode_thumbnails(message))

    def layout_tiles(self, width: int, *, align_right: bool = False) -> int:
        """Position the tiles within `width`, and return the resulting height."""
        gap = get_theme().scale_px(TILE_GAP)
        x = top = bottom = 0
        for tile in reversed(self.tiles) if align_right else self.tiles:
            if x and x + tile.width() > width:
                x, top = 0, bottom + gap
            tile.move(width - x - tile.width() if align_right else x, top)
            x += tile.width() + gap
            bottom = max(bottom, top + tile.height())
        self.resize(width, bottom)
        return bottom

    async def _decode_thumbnails(self, message: Message) -> None:
        parts = get_attachments(await self._model.load_full_message(message))
        for tile, part in zip(self.tiles, parts, strict=False):
            if isinstance(part, ImagePart):
                tile.thumbnail = await asyncio.to_thread(
                    decode_image, part.data, tile.size(), self.devicePixelRatio()
                )
                tile.update()

    def _show_menu(self, message: Message, index: int, position: QPoint) -> None:
        async def apply_action(action: Callable[[ImagePart], Awaitable[None]]) -> None:
            part = get_attachments(await self._model.load_full_message(message))[index]
            assert isinstance(part, ImagePart)
            await action(part)

        menu, save = Menu(self), partial(save_image, self)
        menu.add_item(
            self.tr("Copy"), lambda: spawn_task(apply_action(copy_image), self), icon="copy"
        )
        menu.add_item(
            self.tr("Save…"), lambda: spawn_task(apply_action(save), self), icon="download"
        )
        menu.show_at(self.tiles[index].mapToGlobal(position))

    async def _open_attachment(self, message: Message, index: int) -> None:
        part = get_attachments(await self._model.load_full_message(message))[index]
        if isinstance(part, ImagePart):
            await show_image_dialog(self, part.name or self.tr("Picture"), part)
        else:
            await show_text_dialog(self, part.name, {self.tr("Text of the file"): part.text})


class AttachmentsWidget(RowWidget[AttachmentsContent]):
    """The attachments of a user message or a reply."""

    def __init__(self, model: TranscriptModel) -> None:
        super().__init__()
        self.grid = AttachmentGrid(model, self)

    def bind_content(self, is_new_row: bool) -> None:
        self.grid.show_attachments(self.content.message)

    def update_layout(self, width: int) -> int:
        return self.grid.layout_tiles(width, align_right=self.content.message.role == "user")


def get_attachments(message: Message) -> Sequence[Attachment]:
    if message.role == "tool":
        return message.result.images
    return [tile for part in message.attachments for tile in _split_image_file(part)]


def _split_image_file(part: Attachment) -> Sequence[Attachment]:
    """Show a tiled or multi-page image as the images that the model receives."""
    if isinstance(part, FilePart) and part.images and part.media_type.startswith("image/"):
        return [replace(image, name=part.name) for image in part.images]
    return [part]
