"""Writes a message to the `messages`, `bulk` and `passages` tables, and reads it back.

The row in `messages` is a small preview. Binary data and the text of long files are payloads in
`bulk`. The searchable text is indexed in overlapping passages. The passages of a long tool result
also store its text, so that a search hit is read without loading the whole result.
"""

import functools
import json
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import Message
from leanchat.core.parts import JsonObject
from leanchat.core.store_errors import DamagedContentError, NotFoundError, StoreError
from leanchat.core.text import extract_searchable_text
from leanchat.store.codec import (
    decode_reply,
    deserialize_part,
    detect_damage,
    encode_dataclass,
    encode_json,
    replace_surrogates,
    serialize_value,
)
from leanchat.store.search import fts_index

MAX_INLINE_CHARACTERS = 4000
"""A longer tool result or file has only its first `PREVIEW_CHARACTERS` in `messages`."""
PREVIEW_CHARACTERS = 1000
NESTED_PREVIEW_CHARACTERS = 200
PASSAGE_CHARACTERS = 8000
OVERLAP_CHARACTERS = 200
CHAT_KEY_SHIFT = 20
"""A passage's id is `(chat_key << CHAT_KEY_SHIFT) + counter`, so each chat has one id range."""
REINDEX_CURSOR_KEY = "store/unindexed"
"""During a rebuild of the index, this record holds the id of the newest unindexed message."""

COLUMNS = "m.id, m.parent_id, m.position, m.role, m.created_at, m.reply, m.parts"

Payload = tuple[str, str | bytes]
"""A path into a message's parts, such as `0.images.1.data`, and the value at that path."""

# Cached, because nearly all replies of an import have the same metadata.
_encode_reply = functools.lru_cache(64)(encode_dataclass)


class MessageRow(NamedTuple):
    """The `COLUMNS` of one row of `messages`."""

    id: int
    parent_id: int | None
    position: int
    role: Any
    created_at: float
    reply_json: str | None
    parts_json: str


class EncodedMessage(NamedTuple):
    """The column values of a message, which can be computed outside a transaction."""

    reply_json: str | None
    parts_json: str
    payloads: list[Payload]
    passages: list[tuple[bytes, str | None]]
    """For each passage, its normalized text for the index, and its `text` column."""


def encode_message(message: Message) -> EncodedMessage:
    parts = serialize_value(message.parts)
    payloads = list(_extract_payloads(parts))
    text = extract_searchable_text(message)
    is_long_result = message.role == "tool" and len(text) > MAX_INLINE_CHARACTERS
    if is_long_result or (message.role == "tool" and payloads):
        parts[0]["whole_tokens"] = message.result.tokens
    if is_long_result:
        parts[0]["text"] = text[:PREVIEW_CHARACTERS]
    passages = [
        (fts_index.encode_passage(passage), passage if is_long_result else None)
        for passage in split_passages(text)
    ]
    reply_json = _encode_reply(message.reply) if message.reply else None
    return EncodedMessage(reply_json, encode_json(parts), payloads, passages)


def insert_message(
    db: sqlite3.Connection,
    chat_key: int,
    message: Message,
    parent_id: int | None,
    message_id: int | None = None,
    *,
    encoded: EncodedMessage | None = None,
    index_batch: fts_index.IndexBatch | None = None,
) -> int:
    """Insert `message` at `message.position`, and return its id: `message_id`, or a new one.

    Its passages are added to `index_batch` if that is given, and otherwise indexed at once.
    """
    reply_json, parts_json, payloads, passages = encoded or encode_message(message)
    header = (message_id, chat_key, parent_id, message.position, message.role, message.created_at)
    message_id = db.execute(
        "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*header, reply_json, parts_json)
    ).lastrowid
    assert message_id
    insert_payloads(db, message_id, payloads)
    first_id, last_id = get_passage_id_range(chat_key)
    for indexed_text, stored_text in passages:
        passage_id = db.execute(
            "INSERT INTO passages VALUES"
            " (coalesce((SELECT max(id) FROM passages WHERE id BETWEEN ?1 AND ?2), ?1) + 1,"
            " ?3, ?4, ?5)",
            (first_id, last_id, message_id, fts_index.compute_checksum(indexed_text), stored_text),
        ).lastrowid
        if not passage_id or passage_id >= last_id:
            raise StoreError(
                TranslatableString(
                    "This chat has reached a million passages of text: start a new one."
                )
            )
        if index_batch:
            index_batch.add_passage(passage_id, indexed_text)
        else:
            fts_index.insert_passage(db, passage_id, indexed_text)
    return message_id


def insert_payloads(db: sqlite3.Connection, message_id: int, payloads: list[Payload]) -> None:
    for path, value in payloads:
        db.execute("INSERT INTO bulk VALUES (?, ?, ?)", (message_id, path, value))


def reindex_message(db: sqlite3.Connection, message_id: int) -> None:
    """Index the message again. Its checksums stay, so that damaged text remains detectable."""
    for passage_id, _, indexed_text in _encode_stored_passages(db, message_id) or ():
        fts_index.insert_passage(db, passage_id, indexed_text)


def delete_message(db: sqlite3.Connection, message_id: int) -> bool:
    """Delete the message's rows. Return False if some of its terms remain in the index.

    A contentless FTS5 table deletes a passage only when given the exact text that it indexed.
    """
    is_unindexed = db.execute(
        "SELECT 1 FROM memory WHERE key = ? AND CAST(value AS INTEGER) >= ?",
        (REINDEX_CURSOR_KEY, message_id),
    ).fetchone()
    passages = [] if is_unindexed else _encode_stored_passages(db, message_id)
    is_index_clean = passages is not None
    for passage_id, checksum, indexed_text in passages or ():
        if fts_index.compute_checksum(indexed_text) == checksum:
            fts_index.delete_passage(db, passage_id, indexed_text)
        else:
            is_index_clean = False
    db.execute("DELETE FROM passages WHERE message_id = ?", (message_id,))
    db.execute("DELETE FROM bulk WHERE message_id = ?", (message_id,))
    db.execute("DELETE FROM messages WHERE id = ?", (message_id,))
    return is_index_clean


def get_row(db: sqlite3.Connection, message_id: int) -> MessageRow:
    row = db.execute(f"SELECT {COLUMNS} FROM messages m WHERE id = ?", (message_id,)).fetchone()
    if not row:
        raise NotFoundError(TranslatableString("That message no longer exists."))
    return MessageRow._make(row)


def iterate_chat_rows(db: sqlite3.Connection, chat_key: int) -> Iterator[MessageRow]:
    """Return the rows of all branches of the chat, parents first."""
    rows = db.execute(f"SELECT {COLUMNS} FROM messages m WHERE chat = ? ORDER BY id", (chat_key,))
    return map(MessageRow._make, rows)


@detect_damage
def decode_preview(row: MessageRow) -> Message:
    """Return the message with long results and files truncated, and without binary data."""
    return _decode_message(row, json.loads(row.parts_json))


@detect_damage
def load_message(
    db: sqlite3.Connection, row: MessageRow, *, include_binary: bool = True
) -> Message:
    """Return the complete message, with its text from `passages` and its payloads from `bulk`."""
    parts = json.loads(row.parts_json)
    if row.role == "tool":
        is_preview = parts[0].pop("whole_tokens", None) is not None
        if not is_preview:
            return _decode_message(row, parts)
        passages = db.execute(
            "SELECT text FROM passages WHERE message_id = ? AND text NOT NULL ORDER BY id",
            (row.id,),
        )
        text = "".join(passage[:PASSAGE_CHARACTERS] for [passage] in passages)
        parts[0]["text"] = text or parts[0]["text"]
    if any(part["kind"] in ("image", "file", "result") for part in parts):
        payloads = db.execute(
            "SELECT path, value FROM bulk WHERE message_id = ? AND path LIKE ?",
            (row.id, "%" if include_binary else "%text"),
        )
        for path, value in payloads:
            _set_at_path(parts, path, value)
    return _decode_message(row, parts)


def load_searchable_text(db: sqlite3.Connection, message_id: int) -> str:
    return extract_searchable_text(load_message(db, get_row(db, message_id), include_binary=False))


def list_passage_checksums(db: sqlite3.Connection, message_id: int) -> list[tuple[int, int]]:
    """Return the id and the checksum of each passage of the message, in order."""
    return db.execute(
        "SELECT id, checksum FROM passages WHERE message_id = ? ORDER BY id", (message_id,)
    ).fetchall()


def get_passage_id_range(chat_key: int) -> tuple[int, int]:
    """Return the inclusive bounds of the chat's passage ids."""
    return chat_key << CHAT_KEY_SHIFT, ((chat_key + 1) << CHAT_KEY_SHIFT) - 1


def slice_passage(text: str, start: int) -> str:
    return text[start : start + PASSAGE_CHARACTERS + OVERLAP_CHARACTERS]


def split_passages(text: str) -> list[str]:
    text = replace_surrogates(text)
    return [slice_passage(text, start) for start in range(0, len(text), PASSAGE_CHARACTERS)]


def _encode_stored_passages(
    db: sqlite3.Connection, message_id: int
) -> list[tuple[int, int, bytes]] | None:
    """Return each passage's id, checksum and normalized text, or None if the message is damaged."""
    try:
        text = load_searchable_text(db, message_id)
    except DamagedContentError:
        return None
    passages = []
    for index, (passage_id, checksum) in enumerate(list_passage_checksums(db, message_id)):
        passage = slice_passage(text, index * PASSAGE_CHARACTERS)
        passages.append((passage_id, checksum, fts_index.encode_passage(passage)))
    return passages


def _extract_payloads(parts: list[JsonObject], path_prefix: str = "") -> Iterator[Payload]:
    """Yield the payloads of serialized `parts`, and remove them from `parts` in place."""
    for index, part in enumerate(parts):
        path = f"{path_prefix}{index}."
        if "data" in part:
            if part["data"]:
                yield f"{path}data", part["data"]
            part["data"] = ""
        if part.get("kind") == "file" and len(part["text"]) > MAX_INLINE_CHARACTERS:
            yield f"{path}text", replace_surrogates(part["text"])
            part["text"] = part["text"][:PREVIEW_CHARACTERS]
        for nested_index, nested in enumerate(part.get("nested_calls", ())):
            yield from _extract_nested_payloads(
                nested["result"], f"{path}nested_calls.{nested_index}.result."
            )
        yield from _extract_binary_payloads(part, path)


def _extract_nested_payloads(result: JsonObject, path: str) -> Iterator[Payload]:
    if len(result["text"]) > NESTED_PREVIEW_CHARACTERS:
        yield f"{path}text", replace_surrogates(result["text"])
        result["text"] = result["text"][:NESTED_PREVIEW_CHARACTERS]
    yield from _extract_binary_payloads(result, path)


def _extract_binary_payloads(part: JsonObject, path: str) -> Iterator[Payload]:
    for key in ("images", "files"):
        if key in part:
            yield from _extract_payloads(part[key], f"{path}{key}.")


def _set_at_path(container: Any, path: str, value: str | bytes) -> None:
    *parent_keys, last_key = path.split(".")
    for key in parent_keys:
        container = container[int(key) if key.isdigit() else key]
    container[last_key] = value


def _decode_message(row: MessageRow, parts: list[JsonObject]) -> Message:
    message_id, parent_id, position, role, created_at, reply_json, _ = row
    if role not in ("user", "assistant", "tool"):
        raise ValueError(f"Message {message_id} has the unknown role {role!r}.")
    return Message(
        role,
        tuple(map(deserialize_part, parts)),
        decode_reply(reply_json) if reply_json else None,
        created_at,
        message_id,
        parent_id,
        position,
    )
