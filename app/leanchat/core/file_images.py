"""Locates the images of an attached file by their markers in its text."""

import re
from typing import NamedTuple

from leanchat.core.model import Model, estimate_page_tokens, supports_pdf
from leanchat.core.parts import FilePart, ImagePart

_MARKER = re.compile(r"\[(Image \d+)(?:: [^][\n]*)?\]")


class LocatedImage(NamedTuple):
    """An image, and the offsets of its marker."""

    start: int
    end: int
    image: ImagePart


def locate_images(file: FilePart, base_offset: int = 0) -> list[LocatedImage]:
    """Return the images in text order. One that has several markers belongs to the first."""
    remaining = {image.name: image for image in file.images}
    return [
        LocatedImage(base_offset + marker.start(), base_offset + marker.end(), image)
        for marker in (_MARKER.finditer(file.text) if remaining else ())
        if (image := remaining.pop(marker[1], None))
    ]


def get_sent_images(model: Model, file: FilePart) -> tuple[ImagePart, ...]:
    """Return the images that `model` receives with the text. A native PDF contains its own."""
    return file.images if model.images and not supports_pdf(model, file) else ()


def estimate_media_tokens(model: Model, file: FilePart) -> int:
    """Return what the images or PDF pages of `file` cost `model`, in addition to `file.tokens`."""
    image_tokens = sum(image.tokens for image in get_sent_images(model, file))
    return image_tokens + estimate_page_tokens(model, file)
