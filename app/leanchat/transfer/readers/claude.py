"""Parses the chats of a Claude export."""

import json
from collections.abc import Iterator

from leanchat.core.chats import Chat
from leanchat.core.parts import Citation, FilePart, JsonObject, Part, ReasoningPart, TextPart
from leanchat.store.chat_snapshot import ChatSnapshot
from leanchat.transfer.readers.third_party import (
    MessageNode,
    build_snapshot,
    create_missing_attachment_text,
    create_tool_call_text,
    create_tool_result_part,
    get_object,
    get_objects,
    get_string,
    get_timestamp,
)


def parse_claude_chat(entry: JsonObject) -> ChatSnapshot:
    nodes: dict[str, MessageNode] = {}
    previous_key = ""
    for index, message in enumerate(get_objects(entry, "chat_messages")):
        key = get_string(message, "uuid")
        key = key if key and key not in nodes else f"#{index}"
        is_user = get_string(message, "sender").strip().lower() in ("human", "user")
        nodes[key] = MessageNode(
            get_string(message, "parent_message_uuid") or previous_key,
            "user" if is_user else "assistant",
            [*_parse_content(message), *_parse_attachments(message)],
            get_timestamp(message, "created_at"),
            get_string(entry, "model"),
        )
        previous_key = key
    chat = Chat(
        "",
        get_string(entry, "name"),
        get_timestamp(entry, "created_at"),
        get_timestamp(entry, "updated_at"),
        pinned=entry.get("is_starred") is True,
    )
    leaf_key = get_string(entry, "current_leaf_message_uuid")
    return build_snapshot("Claude", get_string(entry, "uuid"), chat, nodes, leaf_key)


def _parse_content(message: JsonObject) -> list[Part]:
    parts = [part for block in get_objects(message, "content") if (part := _parse_block(block))]
    text = get_string(message, "text")
    return parts or ([TextPart(text)] if text.strip() else [])


def _parse_block(block: JsonObject) -> Part | None:
    match block.get("type"):
        case "text" | "voice_note" if (text := get_string(block, "text")).strip():
            return TextPart(text, _parse_citations(block))
        case "thinking" if (text := get_string(block, "thinking")).strip():
            return ReasoningPart(text)
        case "tool_use":
            return _parse_tool_use(get_string(block, "name"), get_object(block, "input"))
        case "tool_result" if text := _extract_result_text(block):
            return create_tool_result_part(text, is_error=block.get("is_error") is True)
    return None


def _parse_citations(block: JsonObject) -> tuple[Citation, ...]:
    sources = [source | get_object(source, "details") for source in get_objects(block, "citations")]
    citations = (
        Citation(get_string(source, "url"), get_string(source, "title")) for source in sources
    )
    return tuple(
        dict.fromkeys(
            citation for citation in citations if citation.url.startswith(("http://", "https://"))
        )
    )


def _parse_tool_use(name: str, arguments: JsonObject) -> Part:
    """Return a call as text: an artifact's content, or otherwise the arguments as JSON."""
    if name == "artifacts" and (content := get_string(arguments, "content")):
        title = " ".join(get_string(arguments, "title").split())
        return create_tool_call_text(
            f"artifacts ({title})" if title else name, content, get_string(arguments, "language")
        )
    return create_tool_call_text(name, json.dumps(arguments, ensure_ascii=False), "json")


def _extract_result_text(block: JsonObject) -> str:
    lines = [
        get_string(item, key)
        for item in get_objects(block, "content")
        for key in ("title", "url", "text")
    ]
    return "\n".join(filter(None, lines)) or get_string(block, "content")


def _parse_attachments(message: JsonObject) -> Iterator[Part]:
    attachment_names = set()
    for attachment in get_objects(message, "attachments"):
        name = get_string(attachment, "file_name")
        attachment_names.add(name)
        if text := get_string(attachment, "extracted_content"):
            yield FilePart(name or "Pasted text", "text/plain", text)
        else:
            yield create_missing_attachment_text(name)
    for file in get_objects(message, "files"):
        if (name := get_string(file, "file_name")) not in attachment_names:
            yield create_missing_attachment_text(name)
