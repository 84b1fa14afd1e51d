"""The `write_file` and `edit_file` tools."""

import asyncio
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.documents.file_reader import check_size
from leanchat.documents.formats import WRITABLE_SUFFIXES, get_suffix
from leanchat.documents.text_encoding import normalize_newlines
from leanchat.system.secret_detection import find_secret_line
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.diff import create_unified_diff
from leanchat.tools.builtin.existing_paths import resolve_existing_path
from leanchat.tools.builtin.file_change import (
    FileChange,
    TargetFile,
    convert_newlines,
    create_file_change,
    load_target_file,
    prepare_file_change,
)
from leanchat.tools.builtin.file_writer import MAX_FILE_BYTES
from leanchat.tools.builtin.groups import FILES_GROUP
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition

if TYPE_CHECKING:
    from leanchat.documents.writers.conversion import ConvertedDocument


class WriteFileArguments(ToolArguments):
    """Create a file, or replace one that you have read in full. For .docx, .xlsx, .pptx and .pdf,
    content is Markdown, charts included.
    """

    tool_name = "write_file"

    path: str
    content: str


class WriteFileTool(BuiltInTool):
    """Sets the entire content of a text file or document."""

    definition = ToolDefinition(
        schema=WriteFileArguments.create_tool_schema(),
        title=TranslatableString("Write files"),
        action_label=TranslatableString("Write"),
        group=FILES_GROUP,
        primary_argument="path",
        writes_files=True,
    )

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        parsed = WriteFileArguments.parse_arguments(arguments)
        path_policy = await self._create_path_policy(context)
        is_document = get_suffix(parsed.path) in WRITABLE_SUFFIXES
        target = await asyncio.to_thread(
            load_target_file, path_policy, parsed.path, context, is_document=is_document
        )
        name = target.resolved.display_name
        if target.data and not target.is_fully_read:
            remedy = "choose another name" if is_document else "use edit_file"
            raise LeanchatError(
                f"{name} exists, and you have not seen all of it: "
                f"{remedy}, or read it in full first."
            )
        if is_document:
            change = await _create_document_change(target, parsed, context)
        else:
            change = await asyncio.to_thread(_create_replacement, target, parsed.content)
        if target.data is None:
            title = TranslatableString("Create {name}?", name=name)
        else:
            title = TranslatableString("Replace {name}?", name=name)
        return prepare_file_change(change, title, self._checkpoints, context)


class EditFileArguments(ToolArguments):
    """Replace exact text in a file. It must occur once, unless replace_all."""

    tool_name = "edit_file"

    path: str
    old_text: str = Field(min_length=1)
    new_text: str
    replace_all: bool = False


class EditFileTool(BuiltInTool):
    """Replaces a substring of a text file."""

    definition = ToolDefinition(
        schema=EditFileArguments.create_tool_schema(),
        title=TranslatableString("Edit files"),
        action_label=TranslatableString("Edit"),
        group=FILES_GROUP,
        primary_argument="path",
        writes_files=True,
    )

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        parsed = EditFileArguments.parse_arguments(arguments)
        path_policy = await self._create_path_policy(context)
        await asyncio.to_thread(resolve_existing_path, path_policy, parsed.path)
        target = await asyncio.to_thread(load_target_file, path_policy, parsed.path, context)
        change = await asyncio.to_thread(_create_edit, target, parsed)
        title = TranslatableString("Edit {name}?", name=target.resolved.display_name)
        return prepare_file_change(change, title, self._checkpoints, context)


async def convert_document(
    path: str, name: str, markdown: str, context: ToolContext
) -> "ConvertedDocument":
    """Errors refer to `path` as `name`. A chart that cannot be drawn fails the call."""
    from leanchat.tools.document_creation import ResourceLoader, create_document

    assert context.nested_caller
    loader = ResourceLoader(context.nested_caller, context.combined_history)
    document = await create_document(path, markdown, loader)
    if document.problems:
        raise LeanchatError(f"{name} was not written. {' '.join(document.problems[:5])}")
    check_size(name, len(document.data), MAX_FILE_BYTES)
    return document


async def _create_document_change(
    target: TargetFile, arguments: WriteFileArguments, context: ToolContext
) -> FileChange:
    """Its diff shows the Markdown."""
    name = target.resolved.display_name
    document = await convert_document(arguments.path, name, arguments.content, context)
    diff = await asyncio.to_thread(create_unified_diff, name, None, arguments.content)
    return FileChange(target, document.data, diff, is_fully_known=True, notes=document.notes)


def _create_replacement(target: TargetFile, content: str) -> FileChange:
    if target.data:
        content = convert_newlines(content, reference_text=target.decoded.text)
    return create_file_change(target, content, is_fully_known=True)


def _create_edit(target: TargetFile, arguments: EditFileArguments) -> FileChange:
    name, text = target.resolved.display_name, target.decoded.text
    if target.data is None:
        raise LeanchatError(f"{name} does not exist.")
    normalized_text = normalize_newlines(text)
    old_text, new_text = map(normalize_newlines, (arguments.old_text, arguments.new_text))
    first_offset = normalized_text.find(old_text)
    if first_offset < 0:
        start, end, new_text = _match_inexactly(target, normalized_text, old_text, new_text)
        old_text = normalized_text[start:end]
        segments = [normalized_text[:start], normalized_text[end:]]
    elif arguments.replace_all or normalized_text.find(old_text, first_offset + 1) < 0:
        segments = normalized_text.split(old_text)
    else:
        raise LeanchatError(
            f"old_text occurs more than once in {name}: add the lines around it, "
            "or set replace_all."
        )
    new_text = convert_newlines(new_text, reference_text=text)
    added_length = (len(segments) - 1) * (len(new_text) - len(old_text))
    check_size(name, len(text) + added_length, MAX_FILE_BYTES)
    if "\r" in text:
        segments = list(_restore_line_endings(segments, old_text, text))
    return create_file_change(target, new_text.join(segments), is_fully_known=target.is_fully_read)


def _match_inexactly(
    target: TargetFile, text: str, old_text: str, new_text: str
) -> tuple[int, int, str]:
    """Return the only span that looks like `old_text`, and its new text, or raise an error."""
    from leanchat.tools.builtin import edit_matching

    name = target.resolved.display_name
    spans = edit_matching.find_equivalent_spans(text, old_text)
    if (
        len(spans) == 1
        and (adapted_text := edit_matching.adapt_edit(text, spans[0], old_text, new_text))
        is not None
    ):
        return *spans[0], adapted_text
    message = f"old_text is not in {name}: copy it exactly, with its indentation."
    # Quoting such a file would bypass the approval that reading it needs.
    if target.resolved.is_restricted or find_secret_line(text):
        raise LeanchatError(message)
    if len(spans) > 1:
        message += " Several passages look like it, so add the lines around it."
    elif not spans and (similar_span := edit_matching.find_similar_span(text, old_text)):
        spans = [similar_span]
    descriptions = (edit_matching.describe_span(text, span, old_text) for span in spans)
    raise LeanchatError("\n".join([message, *descriptions]))


def _restore_line_endings(segments: list[str], old_text: str, original_text: str) -> Iterator[str]:
    """Yield `segments` with the line endings of `original_text`, even if those are mixed."""
    line_endings = iter(re.findall(r"\r\n?|\n", original_text))
    for segment in segments:
        yield re.sub("\n", lambda _: next(line_endings), segment)
        for _ in range(old_text.count("\n")):
            next(line_endings, None)
