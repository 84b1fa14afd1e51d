"""Marks the long tool results of imported chats, which format 1 stored as plain reasoning."""

import sqlite3
from contextlib import suppress
from dataclasses import replace

from leanchat.core.messages import Message
from leanchat.core.parts import Part, ReasoningPart
from leanchat.core.store_errors import DamagedContentError
from leanchat.store import message_rows

_IMPORT_SOURCES = ("ChatGPT", "Claude")
_RESULT_PREFIXES = ("Result:\n```", "Error:\n```")


def mark_imported_results(message: Message) -> Message:
    if message.reply is None or message.reply.connection not in _IMPORT_SOURCES:
        return message
    return replace(message, parts=tuple(map(_mark_result, message.parts)))


def index_imported_results(db: sqlite3.Connection) -> None:
    """Store each message that has such a result again, with its id. A damaged one is skipped."""
    rows = db.execute(
        "SELECT id, chat FROM messages WHERE role = 'assistant'"
        r""" AND (instr(parts, '"Result:\n```') OR instr(parts, '"Error:\n```'))"""
    ).fetchall()
    for message_id, chat_key in rows:
        with suppress(DamagedContentError):
            stored = message_rows.load_message(db, message_rows.get_row(db, message_id))
            if (message := mark_imported_results(stored)) != stored:
                message_rows.delete_message(db, message_id)
                message_rows.insert_message(db, chat_key, message, message.parent_id, message_id)


def _mark_result(part: Part) -> Part:
    if isinstance(part, ReasoningPart) and part.text.startswith(_RESULT_PREFIXES):
        return replace(part, is_tool_result=True)
    return part
