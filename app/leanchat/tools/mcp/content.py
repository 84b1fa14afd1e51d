"""Converts MCP content blocks into text, images and attachments. Decoding blocks the thread."""

import base64
from collections.abc import Iterable
from typing import assert_never

import mcp_types as types

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import Attachment, FilePart, ImagePart
from leanchat.documents.attachments import create_text_attachment, parse_attachment
from leanchat.tools.definition import ToolOutput
from leanchat.tools.document_output import limit_file_images
from leanchat.tools.mcp.structured_content import format_structured_content

ResourceContents = types.TextResourceContents | types.BlobResourceContents


def is_plain_text(result: types.CallToolResult) -> bool:
    """Return whether converting `result` takes less time than switching to a thread."""
    match result.content:
        case [types.TextContent()]:
            return result.structured_content is None
    return False


def convert_tool_result(result: types.CallToolResult) -> ToolOutput:
    texts, images = list[str](), tuple[ImagePart, ...]()
    for part in map(_convert_block, result.content):
        if isinstance(part, ImagePart):
            images += (part,)
        else:
            text, file_images = (part, ()) if isinstance(part, str) else limit_file_images(part)
            texts.append(text)
            images += file_images
    if structured_text := format_structured_content(result):
        texts.append(structured_text)
    text = "\n".join(texts) or ("[An image.]" if images else "[The tool returned nothing.]")
    return ToolOutput(text, images, is_error=bool(result.is_error))


def convert_prompt_blocks(
    blocks: Iterable[types.ContentBlock],
) -> tuple[str, tuple[Attachment, ...]]:
    parts = list(map(_convert_block, blocks))
    text = "\n\n".join(part for part in parts if isinstance(part, str))
    return text, tuple(part for part in parts if not isinstance(part, str))


def convert_resource(contents: ResourceContents, name: str = "") -> Attachment:
    name = name or contents.uri.rstrip("/").rpartition("/")[2] or contents.uri
    if isinstance(contents, types.TextResourceContents):
        return create_text_attachment(name, contents.text)
    return _decode_attachment(name, contents.blob)


def _convert_block(block: types.ContentBlock) -> str | FilePart | ImagePart:
    try:
        match block:
            case types.TextContent():
                return block.text
            case types.ImageContent():
                extension = block.mime_type.rpartition("/")[2][:20]
                return _decode_attachment(f"image.{extension}", block.data)
            case types.EmbeddedResource():
                return convert_resource(block.resource)
            case types.ResourceLink():
                return f"[Resource {block.name}: {block.uri}] {block.description or ''}".strip()
            case types.AudioContent():
                return "[Audio, which is not passed on.]"
    except LeanchatError as error:
        return f"[{error.message}]"
    assert_never(block)


def _decode_attachment(name: str, encoded: str) -> Attachment:
    try:
        data = base64.b64decode(encoded)
    except ValueError as error:
        raise LeanchatError(
            TranslatableString("{name} is damaged: it is not valid base64.", name=name)
        ) from error
    return parse_attachment(name, data)
