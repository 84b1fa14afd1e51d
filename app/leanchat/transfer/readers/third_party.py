"""Shared by the ChatGPT and Claude parsers: lenient JSON accessors, and building the message tree.

An accessor returns an empty value for a key that is missing or has another type. Tool calls are
converted to text, so that every provider accepts the chat and no call is executed again.
"""

import functools
import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

from leanchat.core.chats import Chat
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import JsonObject, Part, ReasoningPart, TextPart
from leanchat.documents.markdown.formatting import format_code_block
from leanchat.store.chat_snapshot import ChatSnapshot
from leanchat.transfer.import_report import SKIPPED_EMPTY, SkippedEntryError

MAX_TIMESTAMP = 32_503_680_000
"""The year 3000, which every operating system can format."""
MAX_VISIBLE_OUTPUT_CHARACTERS = 2000

_get_reply_info = functools.lru_cache(64)(ReplyInfo)


def get_string(container: JsonObject, key: str) -> str:
    return value if isinstance(value := container.get(key), str) else ""


def get_object(container: JsonObject, key: str) -> JsonObject:
    return value if isinstance(value := container.get(key), dict) else {}


def get_list(container: JsonObject, key: str) -> list[Any]:
    return value if isinstance(value := container.get(key), list) else []


def get_objects(container: JsonObject, key: str) -> list[JsonObject]:
    return [item for item in get_list(container, key) if isinstance(item, dict)]


def get_timestamp(container: JsonObject, key: str) -> float:
    """Return Unix time from seconds, milliseconds or ISO 8601, or 0 if it is missing or invalid."""
    value = container.get(key)
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{9,}(\.[0-9]*)?\s*", value):
        value = float(value)
    elif isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value.strip())
        except ValueError:
            return 0.0
        value = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    if not isinstance(value, (int, float)) or not 0 < value < MAX_TIMESTAMP * 1000:
        return 0.0
    return float(value if value < MAX_TIMESTAMP else value / 1000)


def create_tool_call_text(name: str, text: str, language: str = "") -> TextPart:
    return TextPart(f"Used {name or 'a tool'}:\n{format_code_block(text, language)}")


def create_tool_result_part(text: str, *, is_error: bool = False) -> Part:
    """Return a long result as reasoning, which is collapsed and searched, but not sent."""
    output = f"{'Error' if is_error else 'Result'}:\n{format_code_block(text)}"
    if len(text) <= MAX_VISIBLE_OUTPUT_CHARACTERS:
        return TextPart(output)
    return ReasoningPart(output, is_tool_result=True)


def create_missing_attachment_text(name: str) -> TextPart:
    return TextPart(f"[{name or 'An attachment'} is not in the export]")


@dataclass(slots=True)
class MessageNode:
    """A message of a third-party export, identified by a string key."""

    parent_key: str
    role: Literal["user", "assistant"] = "user"
    parts: list[Part] = field(default_factory=list)
    """Empty for a hidden node."""
    created_at: float = 0.0
    model: str = ""
    is_intermediate_step: bool = False
    """Whether the next node continues the same reply, as after reasoning or a tool call."""


def build_snapshot(
    source: str, source_id: str, chat: Chat, nodes: dict[str, MessageNode], leaf_key: str
) -> ChatSnapshot:
    """Convert the visible `nodes` to messages. An unknown `leaf_key` selects the newest leaf.

    The chat's id is derived from `source` and `source_id`, so a second import finds the same chat.
    """
    visible_keys, children = _build_visible_tree(nodes)
    messages: list[Message] = []
    message_ids: dict[str | None, int] = {}
    stack: list[tuple[str, Message | None]] = [(key, None) for key in reversed(children[None])]
    while stack:
        key, parent = stack.pop()
        step_keys = [key]
        while nodes[key].is_intermediate_step and len(children[key]) == 1:
            if nodes[children[key][0]].role != "assistant":
                break
            [key] = children[key]
            step_keys.append(key)
        steps = [nodes[step_key] for step_key in step_keys]
        message = _create_message(source, steps, len(messages) + 1, parent, chat)
        messages.append(message)
        message_ids.update(dict.fromkeys(step_keys, message.id))
        stack.extend((child_key, message) for child_key in reversed(children[key]))
    if not messages:
        raise SkippedEntryError(SKIPPED_EMPTY)
    timestamps = [message.created_at for message in messages]
    parent_ids = {message.parent_id for message in messages}
    leaves = (message for message in messages if message.id not in parent_ids)
    newest_leaf = max(leaves, key=lambda leaf: (leaf.created_at, leaf.id))
    identity = ascii((source, source_id or (chat.created_at, timestamps[0], messages[0].text)))
    first_words = " ".join(messages[0].text[:200].split())[:60]
    chat = replace(
        chat,
        id=hashlib.sha256(identity.encode()).hexdigest()[:16],
        title=" ".join(chat.title[:500].split()) or first_words,
        created_at=chat.created_at or min(timestamps),
        updated_at=chat.updated_at or max(timestamps),
        leaf_id=message_ids.get(visible_keys.get(leaf_key), newest_leaf.id),
    )
    return ChatSnapshot(chat, messages)


def _build_visible_tree(
    nodes: dict[str, MessageNode],
) -> tuple[dict[str, str | None], dict[str | None, list[str]]]:
    """Return each node's nearest visible ancestor or itself, and the visible children by age."""
    all_children = defaultdict(list)
    for key, node in nodes.items():
        all_children[node.parent_key].append(key)
    visible_keys: dict[str, str | None] = {}
    children: dict[str | None, list[str]] = defaultdict(list)
    root_keys = [key for key, node in nodes.items() if node.parent_key not in nodes]
    # A node that no root reaches is in or below a cycle, whose first node becomes a root.
    for root_key in (*root_keys, *nodes):
        stack: list[tuple[str, str | None]] = [(root_key, None)]
        while stack:
            key, ancestor_key = stack.pop()
            if key in visible_keys:
                continue
            if nodes[key].parts:
                children[ancestor_key].append(key)
            visible_keys[key] = key if nodes[key].parts else ancestor_key
            stack.extend((child, visible_keys[key]) for child in reversed(all_children[key]))
    for siblings in children.values():
        if len(siblings) > 1 and all(nodes[key].created_at for key in siblings):
            siblings.sort(key=lambda key: nodes[key].created_at)
    return visible_keys, children


def _create_message(
    source: str, steps: list[MessageNode], message_id: int, parent: Message | None, chat: Chat
) -> Message:
    first, model, parts = steps[0], "", list[Part]()
    for step in steps:
        model = step.model or model
        parts += step.parts
    return Message(
        first.role,
        _separate_paragraphs(parts) if len(parts) > 1 else tuple(parts),
        _get_reply_info(source, model) if first.role == "assistant" else None,
        first.created_at or (parent.created_at if parent else chat.created_at),
        message_id,
        parent.id if parent else None,
        parent.position + 1 if parent else 1,
    )


def _separate_paragraphs(parts: list[Part]) -> tuple[Part, ...]:
    """End each text part but the last with a blank line, since `Message.text` concatenates them."""
    text_parts = [(index, part) for index, part in enumerate(parts) if isinstance(part, TextPart)]
    for index, part in text_parts[:-1]:
        parts[index] = replace(part, text=part.text.rstrip("\n") + "\n\n")
    return tuple(parts)
