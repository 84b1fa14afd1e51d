"""Stores context edits. An edit applies on every branch that contains its anchor message."""

import sqlite3
from collections.abc import Sequence

from leanchat.core.edits import ContextEdit, PinEdit
from leanchat.store import message_tree
from leanchat.store.codec import decode_edit, encode_dataclass
from leanchat.store.connection_pool import ConnectionPool


class EditRepository:
    """The context edits of all chats. Lists are in the order of insertion."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool

    def add_edits(self, chat_id: str, anchor_id: int, edits: Sequence[ContextEdit]) -> None:
        """Anchor `edits` to `anchor_id`, except a `PinEdit`, which is anchored to its target."""
        with self._pool.begin_write() as db:
            chat_key = message_tree.get_chat_key(db, chat_id)
            for edit in edits:
                pinned_id = None
                if isinstance(edit, PinEdit):
                    pinned_id = message_tree.get_message_id_at(db, chat_key, edit.target)
                insert_edit(db, chat_key, pinned_id or anchor_id, edit)

    def list_branch_edits(self, chat_id: str, after_position: int = 0) -> list[ContextEdit]:
        return [edit for _, edit in self.list_anchored_edits(chat_id, after_position)]

    def list_anchored_edits(
        self, chat_id: str, after_position: int = 0, *, all_branches: bool = False
    ) -> list[tuple[int, ContextEdit]]:
        """Return `(anchor_id, edit)` for each edit that is anchored after `after_position`."""
        with self._pool.begin_read() as db:
            rows = db.execute(
                "SELECT anchor_id, edit FROM edits e LEFT JOIN branch b USING (chat, position)"
                " WHERE e.chat = ? AND e.position > ? AND (? OR b.message_id = anchor_id)"
                " ORDER BY e.id",
                (message_tree.get_chat_key(db, chat_id), after_position, all_branches),
            )
            return [(anchor_id, decode_edit(edit_json)) for anchor_id, edit_json in rows]


def insert_edit(db: sqlite3.Connection, chat_key: int, anchor_id: int, edit: ContextEdit) -> None:
    position, _ = message_tree.get_position_and_parent(db, chat_key, anchor_id)
    db.execute(
        "INSERT INTO edits (chat, anchor_id, position, edit) VALUES (?, ?, ?, ?)",
        (chat_key, anchor_id, position, encode_dataclass(edit)),
    )
