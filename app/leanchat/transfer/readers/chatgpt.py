"""Parses the chats of a ChatGPT export, and loads the attachments that they reference."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from leanchat.core.chats import Chat
from leanchat.core.errors import LeanchatError
from leanchat.core.parts import Citation, JsonObject, Part, ReasoningPart, TextPart
from leanchat.documents.attachments import parse_attachment
from leanchat.documents.file_reader import check_size
from leanchat.store.chat_snapshot import ChatSnapshot
from leanchat.transfer.readers.export_files import ExportBundle, ExportFile
from leanchat.transfer.readers.third_party import (
    MessageNode,
    build_snapshot,
    create_missing_attachment_text,
    create_tool_call_text,
    create_tool_result_part,
    get_list,
    get_object,
    get_objects,
    get_string,
    get_timestamp,
)

MAX_MANIFEST_BYTES = 20_000_000

_FILE_ID = re.compile(r"file[-_][A-Za-z0-9]+")
# ChatGPT embeds citations and entities in a reply as markers, delimited by these characters.
_MARKER_CHARACTERS = "【\ue200\ue201\ue202\ue203\ue204\ue205\ue206"
_MARKER = re.compile(
    "\ue200[^\ue200\ue201]*\ue201|【[^【】†]{1,20}†[^【】]{0,200}】|[\ue200-\ue206]"
)
_ENTITY_NAME = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"')
_HIDDEN_CONTENT_TYPES = ("user_editable_context", "model_editable_context", "reasoning_recap")


class ChatGptFiles:
    """The attachments and manifests of one ChatGPT export."""

    def __init__(self, bundle: ExportBundle) -> None:
        self._bundle = bundle
        self.missing_count = 0
        """The referenced attachments that are missing or unreadable."""

    def load_attachment(self, pointer: str, name: str) -> Part:
        """Return the attachment, or a text part that says why it is unavailable."""
        export_file = self._files_by_id.get(_parse_file_id(pointer))
        if export_file is None:
            self.missing_count += 1
            return create_missing_attachment_text(name)
        name = name or get_string(self._original_names, export_file.name) or export_file.name
        try:
            check_size(name, export_file.size_bytes)
            with export_file.open_stream() as file:
                return parse_attachment(name, file.read())
        except LeanchatError as error:
            self.missing_count += 1
            return TextPart(f"[{error.message}]")

    def list_missing_shards(self) -> list[str]:
        logical_files = get_object(self._read_manifest("export_manifest.json"), "logical_files")
        listed_paths = get_list(get_object(logical_files, "conversations.json"), "files")
        existing_names = {export_file.name for export_file in self._bundle.list_files()}
        names = (name.rpartition("/")[2] for name in listed_paths if isinstance(name, str))
        return [name for name in names if name not in existing_names]

    @cached_property
    def _files_by_id(self) -> dict[str, ExportFile]:
        return {
            _parse_file_id(export_file.name): export_file
            for export_file in self._bundle.list_files()
            if _FILE_ID.match(export_file.name)
        }

    @cached_property
    def _original_names(self) -> JsonObject:
        return self._read_manifest("conversation_asset_file_names.json")

    def _read_manifest(self, name: str) -> JsonObject:
        """Merge the JSON objects in the files called `name`. An invalid file is ignored."""
        manifest: JsonObject = {}
        for export_file in self._bundle.list_files():
            if export_file.name == name and export_file.size_bytes <= MAX_MANIFEST_BYTES:
                with (
                    suppress(LeanchatError, ValueError, RecursionError),
                    export_file.open_stream() as file,
                ):
                    manifest |= get_object({name: json.load(file)}, name)
        return manifest


def parse_chatgpt_chat(entry: JsonObject, files: ChatGptFiles) -> ChatSnapshot:
    default_model = get_string(entry, "default_model_slug")
    nodes: dict[str, MessageNode] = {}
    report_texts = {""}
    for key, node in get_object(entry, "mapping").items():
        if not isinstance(node, dict):
            continue
        nodes[key] = _parse_node(node, default_model, files)
        if report := _find_research_report(get_object(node, "message")):
            text = _extract_text(get_object(report, "content"))
            if text not in report_texts:  # Later messages repeat the widget's state.
                report_texts.add(text)
                _append_report(nodes[key], _parse_cited_text(text, get_object(report, "metadata")))
    chat = Chat(
        "",
        get_string(entry, "title"),
        get_timestamp(entry, "create_time"),
        get_timestamp(entry, "update_time"),
        pinned=entry.get("is_starred") is True,
        archived=entry.get("is_archived") is True,
    )
    source_id = get_string(entry, "conversation_id") or get_string(entry, "id")
    return build_snapshot("ChatGPT", source_id, chat, nodes, get_string(entry, "current_node"))


def _parse_node(node: JsonObject, default_model: str, files: ChatGptFiles) -> MessageNode:
    parent_key, message = get_string(node, "parent"), get_object(node, "message")
    content, metadata = get_object(message, "content"), get_object(message, "metadata")
    role = get_string(get_object(message, "author"), "role").strip().lower()
    content_type = get_string(content, "content_type")
    is_hidden = metadata.get("is_visually_hidden_from_conversation") is True
    if (
        is_hidden
        or content_type in _HIDDEN_CONTENT_TYPES
        or role not in ("user", "assistant", "tool")
    ):
        return MessageNode(parent_key)
    recipient = get_string(message, "recipient") or "all"
    is_step = role == "tool" or recipient != "all" or content_type in ("thoughts", "code")
    parts: list[Part] = []
    if content_type == "thoughts":
        parts += _parse_thoughts(content)
    elif (text := _extract_text(content)).strip():
        if role == "tool":
            parts.append(create_tool_result_part(_MARKER.sub(_format_page_marker, text)))
        elif role == "user":
            parts.append(TextPart(text))
        elif is_step:
            name = recipient if recipient != "all" else ""
            parts.append(create_tool_call_text(name, text, get_string(content, "language")))
        else:
            parts.append(_parse_cited_text(text, metadata))
    if metadata.get("attachments") or dict in map(type, get_list(content, "parts")):
        parts += _load_attachments(content, metadata, files)
    return MessageNode(
        parent_key,
        "user" if role == "user" else "assistant",
        parts,
        get_timestamp(message, "create_time"),
        get_string(metadata, "model_slug") or default_model,
        is_intermediate_step=is_step and role != "user",
    )


def _find_research_report(message: JsonObject) -> JsonObject:
    """Return the Deep Research report in the widget state of `message`, which may be hidden."""
    if not (sdk_metadata := get_object(get_object(message, "metadata"), "chatgpt_sdk")):
        return {}
    response_metadata = get_object(sdk_metadata, "tool_response_metadata")
    for state in (sdk_metadata.get("widget_state"), response_metadata.get("venus_widget_state")):
        with suppress(ValueError, RecursionError):
            parsed_state = json.loads(state) if isinstance(state, str) else state
            if isinstance(parsed_state, dict) and (
                report := get_object(parsed_state, "report_message")
            ):
                return report
    return {}


def _append_report(node: MessageNode, report: TextPart) -> None:
    if not node.parts:
        node.role, node.is_intermediate_step = "assistant", True
    node.parts.append(report)


def _extract_text(content: JsonObject) -> str:
    items = [
        get_string(item, "text") if isinstance(item, dict) else item
        for item in get_list(content, "parts")
    ]
    text = "\n".join(item for item in items if item and isinstance(item, str))
    return text or get_string(content, "text") or get_string(content, "result")


def _may_have_markers(text: str) -> bool:
    """Whether `text` may contain a marker. This is much faster than `_MARKER.search`."""
    return not text.isascii() and any(map(text.__contains__, _MARKER_CHARACTERS))


def _format_page_marker(marker: re.Match[str]) -> str:
    """Return the page title and host from a marker in a list of search results."""
    return " · ".join(marker[0].removesuffix("】").split("†")[1:])


def _parse_thoughts(content: JsonObject) -> list[Part]:
    items = [
        item
        for thought in get_objects(content, "thoughts")
        for item in (get_string(thought, "summary"), get_string(thought, "content"))
        if item.strip()
    ]
    return [ReasoningPart("\n\n".join(items))] if items else []


def _load_attachments(
    content: JsonObject, metadata: JsonObject, files: ChatGptFiles
) -> Iterator[Part]:
    """Load each file once. An uploaded image is in `content`, and by name in `metadata`."""
    images = [
        (_parse_file_id(get_string(item, "asset_pointer")), "")
        for item in get_objects(content, "parts")
        if item.get("content_type") == "image_asset_pointer"
    ]
    uploads = [
        (_parse_file_id(get_string(upload, "id")), get_string(upload, "name"))
        for upload in get_objects(metadata, "attachments")
    ]
    return (
        files.load_attachment(file_id, name) for file_id, name in dict(images + uploads).items()
    )


def _parse_cited_text(text: str, metadata: JsonObject) -> TextPart:
    """Return `text` without its markers, and with their sources as citations."""
    if not (
        metadata.get("content_references") or metadata.get("citations") or _may_have_markers(text)
    ):
        return TextPart(text)
    references = get_objects(metadata, "content_references")
    sources = [get_object(citation, "metadata") for citation in get_objects(metadata, "citations")]
    for reference in references:
        sources += [reference, *get_objects(reference, "items"), *get_objects(reference, "sources")]
    titles: dict[str, str] = {}
    for source in sources:
        url = get_string(source, "url")
        if url.startswith(("http://", "https://")) and not titles.get(url):
            titles[url] = get_string(source, "title")
    # A marker that is not a citation stands for text, such as a name or a link.
    replacements = {
        get_string(reference, "matched_text"): get_string(reference, "alt")
        for reference in references
    }

    def replace_marker(marker: re.Match[str]) -> str:
        if not marker[0].startswith("\ue200") or marker[0].startswith("\ue200cite"):
            return ""
        entity = _ENTITY_NAME.match(marker[0])
        return entity[1] if entity else replacements.pop(marker[0], "")

    citations = tuple(Citation(url, title) for url, title in titles.items())
    return TextPart(_MARKER.sub(replace_marker, text), citations)


def _parse_file_id(pointer: str) -> str:
    match = _FILE_ID.search(pointer.rpartition("//")[2])
    return match[0] if match else ""
