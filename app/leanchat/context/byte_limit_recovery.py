"""Makes a request smaller after HTTP 413, which does not state the server's byte limit."""

from collections.abc import Sequence

from leanchat.context.edit_state import EditState
from leanchat.context.placeholders import format_media_note
from leanchat.context.plans import RequestSize
from leanchat.context.truncation_detection import MIN_WINDOW_TOKENS
from leanchat.core.edits import ContextEdit, TrimEdit
from leanchat.core.file_images import get_sent_images
from leanchat.core.messages import Message
from leanchat.core.model import Model, supports_pdf
from leanchat.core.parts import FilePart, ImagePart, ToolResult
from leanchat.core.request import ModelRequest

_WINDOW_RATIO = 0.75
_BYTES_PER_TOKEN = 4


def trim_oldest_media(
    request: ModelRequest, history: Sequence[Message], edits: Sequence[ContextEdit]
) -> tuple[ContextEdit, ...]:
    """Return edits that omit the oldest half, by bytes, of the images and PDFs in `request`.

    Pinned results are exempt, and so is a user message that ends `history`.
    """
    pinned = EditState(edits).pinned
    candidates = [
        (history[message.position - 1], byte_count)
        for message in request.messages
        if (byte_count := _count_media_bytes(message, request.model))
        and message.position not in pinned
        and (message.role, message.position) != ("user", len(history))
    ]
    excess_bytes = sum(byte_count for _, byte_count in candidates) / 2
    trims: list[ContextEdit] = []
    for message, byte_count in candidates:
        if excess_bytes > 0:
            trims.append(TrimEdit(message.position, "limit", format_media_note(message)))
        excess_bytes -= byte_count
    return tuple(trims)


def compute_smaller_window(request: ModelRequest, size: RequestSize) -> int | None:
    """Return a window that shortens the text of `request`; None if that would not help."""
    media_bytes = sum(_count_media_bytes(message, request.model) for message in request.messages)
    window_tokens = int(_WINDOW_RATIO * min(size.total, size.window))
    is_mostly_text = size.total * _BYTES_PER_TOKEN > media_bytes
    return window_tokens if is_mostly_text and window_tokens >= MIN_WINDOW_TOKENS else None


def _count_media_bytes(message: Message, model: Model) -> int:
    """Count the images and PDFs that `model` is sent."""
    byte_count = 0
    for part in message.parts:
        if isinstance(part, ToolResult) and model.images:
            byte_count += sum(len(image.data) for image in part.images)
        elif (isinstance(part, ImagePart) and model.images) or (
            isinstance(part, FilePart) and supports_pdf(model, part)
        ):
            byte_count += len(part.data)
        elif isinstance(part, FilePart):
            byte_count += sum(len(image.data) for image in get_sent_images(model, part))
    return byte_count
