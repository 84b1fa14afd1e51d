"""Validates what the user typed, and converts it to a message."""

from collections.abc import Sequence

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.limits import MAX_INPUT_BYTES
from leanchat.core.messages import Message
from leanchat.core.parts import Attachment, TextPart


def create_user_message(text: str, attachments: Sequence[Attachment] = ()) -> Message:
    """Raises `LeanchatError` if the message is empty or `text` exceeds `MAX_INPUT_BYTES`."""
    encoded = text.encode(errors="replace")  # A lone surrogate can be neither stored nor sent.
    if len(encoded) > MAX_INPUT_BYTES:
        raise LeanchatError(
            TranslatableString(
                "The message is over the limit of {limit} MB.", limit=MAX_INPUT_BYTES // 10**6
            )
        )
    if not text.strip() and not attachments:
        raise LeanchatError(TranslatableString("The message is empty."))
    text_parts = (TextPart(encoded.decode()),) if text.strip() else ()
    return Message("user", (*attachments, *text_parts))
