"""Dialogs that show a text or an image in full, whatever its size."""

import asyncio

from PySide6.QtCore import QBuffer, QCoreApplication, QSize, Qt
from PySide6.QtGui import QGuiApplication, QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import ImagePart
from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.widgets.copy_and_save import save_to_file
from leanchat.ui.widgets.buttons import Button, IconButton
from leanchat.ui.widgets.containers import HBox, VBox
from leanchat.ui.widgets.dialogs import Dialog, run_dialog
from leanchat.ui.widgets.labels import ElidedLabel, MessageLabel, format_display_line
from leanchat.ui.widgets.tasks import spawn_task
from leanchat.ui.widgets.text_views import DiffHighlighter, PagedTextView, create_large_dialog

MAX_TITLE_CHARACTERS = 90
MAX_IMAGE_PIXELS = 60_000_000
IMAGE_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
"""SVG is excluded, because it can refer to local files."""

_UNLIMITED_SIZE = QSize(MAX_IMAGE_PIXELS, MAX_IMAGE_PIXELS)

translate = QCoreApplication.translate


async def show_text_dialog(
    parent: QWidget,
    title: str,
    texts: dict[str, str],
    note: str = "",
    *,
    diff_name: str | None = None,
) -> None:
    """Show `texts` side by side, each under its key. `texts[diff_name]` is colored as a diff."""
    body = QWidget()
    panes = HBox(spacing=12)
    for name, text in texts.items():
        panes.addLayout(_create_text_pane(name, text, is_diff=name == diff_name), 1)
    VBox(MessageLabel(note, "secondary"), panes, spacing=12, expanding=panes, parent=body)
    dialog = create_large_dialog(parent.window(), _format_title(title), body)
    body.findChildren(PagedTextView)[0].view.setFocus()
    await run_dialog(dialog)


def _create_text_pane(name: str, text: str, *, is_diff: bool) -> VBox:
    def save_text() -> None:
        spawn_task(save_to_file(pane, "changes.diff" if is_diff else "text.txt", text), pane)

    save_button = IconButton("download", translate("Transcript", "Save…"), on_click=save_text)
    pane = PagedTextView(name, save_button)
    if is_diff:
        DiffHighlighter(pane.view.document())
    pane.set_text(text)
    return VBox(ElidedLabel(name, "meta"), pane, spacing=4, expanding=pane)


async def show_image_dialog(parent: QWidget, title: str, part: ImagePart) -> None:
    px, window, pixel_ratio = get_theme().scale_px, parent.window(), parent.devicePixelRatio()
    max_size = window.size() - QSize(px(96), min(px(200), window.height() * 3 // 5))
    image = await asyncio.to_thread(decode_image, part.data, max_size, pixel_ratio)
    label = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
    label.setPixmap(QPixmap.fromImage(image))
    if image.isNull():
        label.setText(translate("Transcript", "This picture is damaged, or too large to show."))
    label.setAccessibleName(title)
    save_text = translate("Transcript", "Save…")
    width = max(round(image.width() / pixel_ratio) + 48, 360)

    async def copy_and_close() -> None:
        await copy_image(part)
        dialog.reject()

    copy_button = Button(
        translate("Transcript", "Copy"), on_click=lambda: spawn_task(copy_and_close(), label)
    )
    dialog = Dialog(
        window,
        _format_title(title),
        label,
        accept_text=save_text,
        extra_buttons=[copy_button],
        width=width,
    )
    if await run_dialog(dialog):
        await save_image(window, part)


async def copy_image(part: ImagePart) -> None:
    """Put the image on the clipboard, at its full size."""
    image = await asyncio.to_thread(decode_image, part.data, _UNLIMITED_SIZE, 1)
    if image.isNull():
        raise LeanchatError(
            translate("Transcript", "This picture is damaged, or too large to show.")
        )
    QGuiApplication.clipboard().setImage(image)


async def save_image(parent: QWidget, part: ImagePart) -> None:
    await save_to_file(parent, "image." + part.media_type.rpartition("/")[2], part.data)


def decode_image(data: bytes, max_size: QSize, pixel_ratio: float) -> QImage:
    """Scale down to `max_size`. Invalid data, or over `MAX_IMAGE_PIXELS`, gives a null image."""
    buffer = QBuffer()
    buffer.setData(data)
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    size = reader.size() if reader.format() in IMAGE_FORMATS else QSize()
    if size.isEmpty() or size.width() * size.height() > MAX_IMAGE_PIXELS:
        return QImage()
    scaled_size = size.scaled(size.boundedTo(max_size), Qt.AspectRatioMode.KeepAspectRatio)
    reader.setScaledSize((scaled_size * pixel_ratio).expandedTo(QSize(1, 1)))
    image = reader.read()
    image.setDevicePixelRatio(pixel_ratio)
    return image


def _format_title(title: str) -> str:
    return format_display_line(title)[:MAX_TITLE_CHARACTERS]
