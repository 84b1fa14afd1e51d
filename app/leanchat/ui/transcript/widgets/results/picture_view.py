"""A picture that is loaded and decoded in the background, at the size at which it is shown."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from leanchat.core.errors import LeanchatError
from leanchat.ui.base.language import translate_text
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.widgets.viewer_dialogs import decode_image
from leanchat.ui.widgets.painting import create_antialiased_painter
from leanchat.ui.widgets.tasks import LatestTask

PictureSource = bytes | Callable[[], Awaitable[bytes]]
"""An encoded image, or a function that renders one."""


class PictureView(QWidget):
    """Fills its area, on white, because a transparent chart or a page assumes that."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.image = QImage()
        self._source: PictureSource = b""
        self._error_message = ""
        self._load_task = LatestTask(self)

    def show_picture(self, source: PictureSource, name: str) -> None:
        self._source, self.image, self._error_message = source, QImage(), ""
        self.setAccessibleName(name)
        self._load_task.start_task(self._load_image())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self.image.isNull():
            self._load_task.start_task(self._load_image())

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, radius = get_theme().colors, get_theme().scale_px(4)
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
        with create_antialiased_painter(self) as painter:
            painter.fillPath(
                outline, colors.sidebar if self.image.isNull() else Qt.GlobalColor.white
            )
            painter.setClipPath(outline)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.rect(), self.image)
            painter.setClipping(False)
            painter.strokePath(outline, colors.hairline)
            painter.setPen(colors.secondary)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect(), flags, self._error_message)

    async def _load_image(self) -> None:
        try:
            if callable(self._source):
                self._source = await self._source()
        except LeanchatError as error:
            self._error_message = translate_text(error.message)
        else:
            size = None
            while size != self.size():  # The view can be resized while the thread decodes.
                size = self.size()
                self.image = await asyncio.to_thread(
                    decode_image, self._source, size, self.devicePixelRatio()
                )
        self.update()
