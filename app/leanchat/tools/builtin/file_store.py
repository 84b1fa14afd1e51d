"""The `write_file` tool of a chat that has no directory. It stores the file in its result."""

import asyncio

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject, StoredFile
from leanchat.core.request import ToolSchema
from leanchat.tools.builtin.groups import STORED_FILES_GROUP
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput
from leanchat.tools.file_names import create_file_name


class StoreFileTool:
    """Changes nothing outside the chat, so it declares no effect and needs no approval.

    Nearly every first request declares it, so its schema is a literal and its imports are deferred.
    """

    definition = ToolDefinition(
        schema=ToolSchema(
            "write_file",
            "Create a file for the user to save, only if they ask for one. "
            "For .docx, .xlsx, .pptx and .pdf, content is Markdown, charts included.",
            {
                "type": "object",
                "properties": {"path": {"type": "string"}, "content": {"type": "string"}},
                "required": ["path", "content"],
            },
        ),
        title=TranslatableString("Create files in the chat"),
        action_label=TranslatableString("Write"),
        group=STORED_FILES_GROUP,
        primary_argument="path",
    )

    def is_available(self, context: ToolContext) -> bool:
        """The user would not see a child chat's file below the parent's reply."""
        return context.child_chat_id is None

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        from leanchat.tools.builtin.file_write import WriteFileArguments

        parsed = WriteFileArguments.parse_arguments(arguments)
        name = create_file_name(parsed.path)

        async def execute_call() -> ToolOutput:
            data, notes = await _encode_content(name, parsed.content, context)
            status = f"Created {name}. The user sees it below your reply, and can save it."
            return ToolOutput("\n".join([status, *notes]), files=(StoredFile(name, data),))

        title = TranslatableString("Create {name}?", name=name)
        return PreparedCall(ApprovalPrompt(title), [], execute_call)


async def _encode_content(
    name: str, content: str, context: ToolContext
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes of the file, and notes for the model."""
    from leanchat.documents.file_reader import check_size
    from leanchat.documents.formats import (
        DOCUMENT_SUFFIXES,
        IMAGE_SUFFIXES,
        WRITABLE_SUFFIXES,
        get_suffix,
    )
    from leanchat.tools.builtin.file_change import escape_new_formulas
    from leanchat.tools.builtin.file_write import convert_document
    from leanchat.tools.builtin.file_writer import MAX_FILE_BYTES

    suffix = get_suffix(name)
    if suffix in WRITABLE_SUFFIXES:
        document = await convert_document(name, name, content, context)
        return document.data, document.notes
    if suffix in (*DOCUMENT_SUFFIXES, *IMAGE_SUFFIXES):
        raise LeanchatError(
            f"{name} was not written: the formats are text and {', '.join(WRITABLE_SUFFIXES)}."
        )
    text, notes = await asyncio.to_thread(escape_new_formulas, suffix, content, "")
    # Without a byte order mark, Excel reads a CSV file in the system's code page.
    data = text.encode("utf-8-sig" if suffix == ".csv" and not text.isascii() else "utf-8")
    check_size(name, len(data), MAX_FILE_BYTES)
    return data, notes
