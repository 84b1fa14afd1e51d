"""Converts dropped or pasted data into attachments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QCoreApplication, QMimeData
from PySide6.QtGui import QImage

from leanchat.core.parts import Attachment

AttachmentReader = Callable[[], Attachment | Path]
"""A blocking function to run in a thread. For a directory it returns the path."""


def is_attachment(data: QMimeData) -> bool:
    from leanchat.documents.attachments import LONG_PASTE_CHARACTERS

    return (
        bool(_get_local_paths(data)) or _is_image(data) or len(data.text()) > LONG_PASTE_CHARACTERS
    )


def create_mime_readers(data: QMimeData) -> list[tuple[str, AttachmentReader]]:
    """Return a name and a reader for each item in `data`. The readers do not reference `data`."""
    from leanchat.documents.attachments import create_text_attachment

    if paths := _get_local_paths(data):
        return create_path_readers(paths)
    if _is_image(data):
        name = QCoreApplication.translate("Composer", "Pasted image") + ".png"
        return [(name, partial(_encode_image, name, QImage(data.imageData())))]
    name = QCoreApplication.translate("Composer", "Pasted text")
    return [(name, partial(create_text_attachment, name, data.text()))]


def create_path_readers(paths: list[Path]) -> list[tuple[str, AttachmentReader]]:
    return [(path.name, partial(_read_path, path)) for path in paths]


def format_name_filters() -> str:
    """Return the file dialog's filters. "All files" is the default, since any text file works."""
    from leanchat.documents.formats import EXTRACTED_SUFFIXES, IMAGE_SUFFIXES

    suffixes_by_title = {
        QCoreApplication.translate("Composer", "All files"): ("",),
        QCoreApplication.translate("Composer", "Documents"): EXTRACTED_SUFFIXES,
        QCoreApplication.translate("Composer", "Images"): IMAGE_SUFFIXES,
    }
    return ";;".join(
        f"{title} (*{' *'.join(suffixes)})" for title, suffixes in suffixes_by_title.items()
    )


def _get_local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _is_image(data: QMimeData) -> bool:
    # Office programs copy text with an image of it; browsers copy an image with its URL.
    text = data.text().strip()
    return data.hasImage() and (not text or text.startswith(("http://", "https://", "data:")))


def _read_path(path: Path) -> Attachment | Path:
    from leanchat.documents.attachments import read_attachment

    return path if path.is_dir() else read_attachment(path)


def _encode_image(name: str, image: QImage) -> Attachment:
    from leanchat.documents.attachments import parse_attachment

    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stub wrongly requires bytes.
    return parse_attachment(name, bytes(buffer.data().data()))
