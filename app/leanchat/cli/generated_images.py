"""Saves the images that a model generates under `leanchat ask`."""

import itertools
from pathlib import Path

from leanchat.cli.terminal import write_stderr
from leanchat.core.errors import LeanchatError
from leanchat.core.messages import Message
from leanchat.core.parts import ImagePart


def list_generated_images(message: Message) -> list[ImagePart]:
    parts = message.parts if message.role == "assistant" else ()
    return [part for part in parts if isinstance(part, ImagePart)]


def save_images(images: list[ImagePart], directory: Path | None, chat_id: str) -> None:
    """Write `images` to new files in `directory`. Without one, say how to get them."""
    for image in images:
        if directory is None:
            write_stderr(
                f"• {image.name} is stored in the chat: see `leanchat export {chat_id} --format "
                "html`, or pass --image-directory."
            )
            continue
        try:
            write_stderr(f"• Saved {_write_new_file(image, directory)}")
        except OSError as error:
            raise LeanchatError(
                f"Can't save {image.name} in {directory}: {error.strerror}. The chat holds it."
            ) from error


def _write_new_file(image: ImagePart, directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    paths = (
        directory / f"image-{number}{Path(image.name).suffix}" for number in itertools.count(1)
    )
    path = next(path for path in paths if not path.exists())
    with path.open("xb") as file:
        file.write(image.data)
    return path
