"""Converts a downloaded or embedded file into tool output."""

from leanchat.core.file_images import locate_images
from leanchat.core.parts import FilePart, ImagePart

MAX_IMAGE_TOKENS = 12_000
"""Unlike text, the images of a result are not paginated, so each request pays for all of them."""


def limit_file_images(file: FilePart) -> tuple[str, tuple[ImagePart, ...]]:
    """Return the text, which starts with a note if images were omitted, and the first images."""
    images, available_tokens = list[ImagePart](), MAX_IMAGE_TOKENS
    for _, _, image in locate_images(file):
        available_tokens -= image.tokens
        if available_tokens < 0:
            note = f"[Note: Only the first {len(images)} of {len(file.images)} images follow.]"
            return f"{note}\n{file.text}", tuple(images)
        images.append(image)
    return file.text, tuple(images)
