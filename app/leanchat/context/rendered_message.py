"""Applies edits to one message, and measures the result for a model."""

import json
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple, assert_never

from leanchat.context.retrieval_format import format_retrieval
from leanchat.context.token_calibration import compute_margin_tokens
from leanchat.core.checklist import CHECKLIST_TOOL_NAME
from leanchat.core.edits import ClearEdit, PageEdit, RetrievalEdit, TrimEdit
from leanchat.core.file_images import get_sent_images
from leanchat.core.messages import MESSAGE_OVERHEAD_TOKENS, Message
from leanchat.core.model import Model, estimate_page_tokens, supports_pdf
from leanchat.core.parts import (
    FilePart,
    ImagePart,
    OpaquePart,
    Part,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)

_RESULT_OVERHEAD_TOKENS = 8
"""The call's id, which is sent twice, and the markup around it."""
_SERVER_PLACEHOLDER_TOKENS = MESSAGE_OVERHEAD_TOKENS + _RESULT_OVERHEAD_TOKENS + 10
"""The size of a result or a call after the server has cleared it."""
_BYTES_PER_TOKEN = 5

ModelKey = tuple[object, ...]
"""The fields of a `Model` that the size of a message depends on."""


class RenderInputs(NamedTuple):
    """Everything that the rendering of a message depends on, besides the message."""

    text_edit: ClearEdit | PageEdit | None
    trim_edit: TrimEdit | None
    drops_reasoning: bool
    model_key: ModelKey
    retrieval: RetrievalEdit | None = None


@dataclass(slots=True)
class RenderedMessage:
    """A message as it is sent to one model. Token counts are uncalibrated estimates."""

    inputs: RenderInputs
    edited: Message | None
    """None if the message is sent unchanged."""
    is_result: bool
    tokens: int = MESSAGE_OVERHEAD_TOKENS
    margin_tokens: int = 0
    """By how much the real count may exceed `tokens`."""
    reasoning_tokens: int = 0
    result_tokens: int = 0
    omitted_tokens: int = 0
    """What the edits have removed."""
    retrieved_tokens: int = 0
    server_result_tokens: int = 0
    """What the server would free by clearing this result."""
    server_input_tokens: int = 0
    """What the server would free by clearing the arguments of this reply's calls."""
    media_tokens: int = 0
    """The size of images, PDF page images and opaque parts."""
    image_count: int = 0
    has_file_media: bool = False
    """Whether a file is sent with images or as a PDF, which pagination would drop silently."""
    pdf_page_count: int = 0
    pdf_bytes: int = 0
    opaque_part_count: int = 0
    size_bytes: int = 0
    checksum: int = 0
    """A checksum of the edits. Dropping reasoning is excluded: later signatures stay valid."""


def create_model_key(model: Model) -> ModelKey:
    pdf_limits = model.pdf, model.max_pdf_pages, model.max_pdf_bytes, model.max_request_bytes
    return model.connection, model.id, model.api, model.images, model.local, *pdf_limits


def render_message(message: Message, inputs: RenderInputs, model: Model) -> RenderedMessage:
    text_edit, trim_edit, drops_reasoning, _, retrieval = inputs
    parts = message.parts
    if text_edit:
        parts = _replace_text(parts, text_edit)
    if trim_edit and not isinstance(text_edit, ClearEdit):
        parts = _trim_parts(parts, trim_edit)
    if drops_reasoning and message.role == "assistant":
        parts = _remove_reasoning(parts)
    retrieved_tokens = 0
    if retrieval:
        passages = TextPart(format_retrieval(retrieval.passages), hidden=True)
        parts, retrieved_tokens = (passages, *parts), passages.tokens
    edited = None if parts == message.parts else replace(message, parts=parts)
    rendered = RenderedMessage(inputs, edited, message.role == "tool")
    if text_edit or trim_edit:
        rendered.checksum = zlib.crc32(ascii((text_edit, trim_edit)).encode())
        rendered.omitted_tokens = message.tokens - (edited or message).tokens + retrieved_tokens
    if retrieval:
        rendered.checksum = zlib.crc32(ascii(retrieval).encode(), rendered.checksum)
        rendered.retrieved_tokens = retrieved_tokens
    _measure_parts(rendered, edited or message, model)
    if rendered.is_result:
        rendered.result_tokens = rendered.tokens
        rendered.server_result_tokens = max(0, rendered.tokens - _SERVER_PLACEHOLDER_TOKENS)
    return rendered


def is_pageable(part: Part) -> bool:
    """Return whether a `PageEdit` of a user message or a reply replaces `part`."""
    return isinstance(part, FilePart) or (isinstance(part, TextPart) and not part.hidden)


def _replace_text(parts: tuple[Part, ...], edit: ClearEdit | PageEdit) -> tuple[Part, ...]:
    result = parts[0] if parts and isinstance(parts[0], ToolResult) else None
    match edit:
        case ClearEdit():
            if result:
                return (ToolResult(result.call_id, result.name, edit.placeholder),)
            text = edit.placeholder
        case PageEdit():
            if result:
                return (replace(result, text=edit.text),)
            text = edit.text
        case _:
            assert_never(edit)
    start = next((index for index, part in enumerate(parts) if is_pageable(part)), 0)
    later_parts = (part for part in parts[start:] if not is_pageable(part))
    return (*parts[:start], TextPart(text), *later_parts)


def _trim_parts(parts: tuple[Part, ...], edit: TrimEdit) -> tuple[Part, ...]:
    new_arguments = iter(edit.arguments)
    kept: list[Part] = []
    for part in parts:
        match part:
            case ToolResult():
                return (replace(part, text=f"{part.text}\n{edit.note}", images=()),)
            case ToolCall():
                arguments = next(new_arguments, part.arguments)
                is_unchanged = arguments == part.arguments
                kept.append(part if is_unchanged else replace(part, arguments=arguments))
            case FilePart():
                kept.append(replace(part, data=b"", images=()))
            case ImagePart() | OpaquePart() if edit.note:
                pass
            case _:
                kept.append(part)
    return (*kept, TextPart(edit.note)) if edit.note else tuple(kept)


def _remove_reasoning(parts: tuple[Part, ...]) -> tuple[Part, ...]:
    """Also remove the other parts' signatures and item ids, which refer to the reasoning."""
    return tuple(
        replace(part, native=None)
        if isinstance(part, TextPart | ToolCall) and part.native
        else part
        for part in parts
        if not isinstance(part, ReasoningPart)
    )


def _measure_parts(rendered: RenderedMessage, message: Message, model: Model) -> None:
    """Add the sizes of the parts that `model` receives to `rendered`."""
    is_from_model = message.reply is not None and message.reply.is_from_model(model)
    for part in message.parts:
        text = ""
        images: tuple[ImagePart, ...] = ()
        match part:
            case TextPart():
                text = part.text
                rendered.tokens += part.tokens
            case ToolResult():
                text, images = part.text, part.images
                image_tokens = sum(image.tokens for image in images)
                rendered.tokens += _RESULT_OVERHEAD_TOKENS + part.tokens - image_tokens
            case ToolCall():
                text = json.dumps(part.arguments, ensure_ascii=False)
                if part.name != CHECKLIST_TOOL_NAME:
                    rendered.server_input_tokens += max(0, part.tokens - _SERVER_PLACEHOLDER_TOKENS)
                rendered.tokens += part.tokens
            case ImagePart():
                images = (part,)
            case FilePart():
                text, images = part.text, get_sent_images(model, part)
                rendered.tokens += part.tokens
                rendered.has_file_media |= bool(images) or supports_pdf(model, part)
                if supports_pdf(model, part):
                    page_tokens = estimate_page_tokens(model, part)
                    rendered.pdf_page_count += part.pages
                    rendered.pdf_bytes += len(part.data)
                    rendered.tokens += page_tokens
                    rendered.media_tokens += page_tokens
                    rendered.size_bytes += _compute_base64_size(part.data)
            case ReasoningPart() if is_from_model:
                text = part.text
                rendered.tokens += part.tokens
                rendered.reasoning_tokens += max(1, part.tokens)
            case OpaquePart() if is_from_model:
                rendered.opaque_part_count += 1
                rendered.tokens += part.tokens
                rendered.media_tokens += part.tokens
        rendered.margin_tokens += compute_margin_tokens(text, model.local)
        for image in images if model.images else ():
            rendered.tokens += image.tokens
            rendered.media_tokens += image.tokens
            rendered.image_count += 1
            rendered.size_bytes += _compute_base64_size(image.data)
    if rendered.reasoning_tokens and message.reply and not rendered.edited:
        # Signed reasoning is often longer than its visible text.
        hidden_tokens = message.reply.usage.output - rendered.tokens
        rendered.margin_tokens = max(rendered.margin_tokens, hidden_tokens)
    rendered.size_bytes += rendered.tokens * _BYTES_PER_TOKEN


def _compute_base64_size(data: bytes) -> int:
    return len(data) * 4 // 3
