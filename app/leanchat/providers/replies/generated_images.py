"""Adds a file name and dimensions to the images that a model generated."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace

import PIL.Image

from leanchat.core.parts import ImagePart, Part

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")


def describe_images(parts: Iterable[Part]) -> Iterator[Part]:
    """Yield `parts`. Only an image's header is read, and its bytes are never changed."""
    image_count = 0
    for part in parts:
        if isinstance(part, ImagePart):
            image_count += 1
            part = _describe_image(part, f"image-{image_count}")
        yield part


def _describe_image(part: ImagePart, stem: str) -> ImagePart:
    try:
        with PIL.Image.open(io.BytesIO(part.data), formats=_FORMATS) as image:
            subtype, (width, height) = str(image.format).lower(), image.size
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        return replace(part, name=f"{stem}.svg" if part.media_type == "image/svg+xml" else stem)
    return ImagePart(f"image/{subtype}", part.data, f"{stem}.{subtype}", width, height)
