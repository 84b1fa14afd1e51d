"""Finds passages, through the index or by a table scan, and reads their text."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Collection, Generator
from typing import NamedTuple

from leanchat.store import message_rows
from leanchat.store.message_rows import CHAT_KEY_SHIFT, PASSAGE_CHARACTERS
from leanchat.store.search.tokenizer import QueryTerm

PassageIds = Generator[int, None, None]
"""Passage ids in descending order. Close it: an open cursor keeps erased text in the journal."""


class Passage(NamedTuple):
    """A slice of a message's searchable text that starts at `offset`."""

    message_id: int
    offset: int
    text: str


class PassageReader:
    """Reads passages in one transaction. An empty `chat_keys` selects all chats."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # The last loaded message, so that a long attachment is read once for all its passages.
        self._cached_message_id = 0
        self._cached_text = ""

    def read_passage(self, passage_id: int) -> Passage:
        message_id, text, first_id = self._db.execute(
            "SELECT message_id, text,"
            " (SELECT min(id) FROM passages WHERE message_id = p.message_id)"
            " FROM passages p WHERE id = ?",
            (passage_id,),
        ).fetchone()
        offset = (passage_id - first_id) * PASSAGE_CHARACTERS
        if text is None:
            if self._cached_message_id != message_id:
                self._cached_text = message_rows.load_searchable_text(self._db, message_id)
                self._cached_message_id = message_id
            text = message_rows.slice_passage(self._cached_text, offset)
        return Passage(message_id, offset, text)

    def query_index(self, fts_query: str, chat_keys: Collection[int] = ()) -> PassageIds:
        chat_filter = _build_chat_filter("rowid", chat_keys)
        return self._select_ids(
            f"SELECT rowid FROM words(:fts_query) WHERE {chat_filter} ORDER BY rowid DESC",
            {"fts_query": fts_query},
        )

    def scan_passages(
        self, term: QueryTerm, fts_query: str = "", chat_keys: Collection[int] = ()
    ) -> PassageIds:
        """Yield the passages that match `fts_query` and may contain `term`; the caller verifies.

        Without `fts_query`, this scans the table. LIKE compares unfolded text, so the term is
        matched both folded and as typed.
        """
        if fts_query:
            tables = "words(:fts_query) w JOIN passages p ON p.id = w.rowid JOIN messages m"
            id_column = "w.rowid"
        elif chat_keys:
            tables, id_column = "passages p CROSS JOIN messages m", "p.id"
        else:
            tables, id_column = "messages m CROSS JOIN passages p", "m.id"
        parameters = {"fts_query": fts_query}
        passage_conditions, message_conditions = [], []
        for index, text in enumerate(dict.fromkeys([term.folded, term.original])):
            json_text = json.dumps(text, ensure_ascii=False)[1:-1]
            parameters[f"text{index}"] = _build_like_pattern(text)
            # The wildcards skip the brackets that enclose the JSON of every message.
            parameters[f"json{index}"] = f"___{_build_like_pattern(json_text)}__"
            passage_conditions.append(f"p.text LIKE :text{index} ESCAPE '!'")
            message_conditions.append(f"m.parts LIKE :json{index} ESCAPE '!'")
        message_conditions.append("m.id IN (SELECT message_id FROM bulk WHERE path LIKE '%text')")
        in_passage, in_message = " OR ".join(passage_conditions), " OR ".join(message_conditions)
        return self._select_ids(
            f"SELECT p.id FROM {tables}"
            f" WHERE m.id = p.message_id AND {_build_chat_filter(id_column, chat_keys)}"
            f" AND (m.role = 'tool' OR {in_message})"
            f" AND coalesce({in_passage}, m.role != 'tool' OR {in_message})"
            f" ORDER BY {id_column} DESC",
            parameters,
        )

    def _select_ids(self, statement: str, parameters: dict[str, str]) -> PassageIds:
        with contextlib.closing(self._db.execute(statement, parameters)) as rows:
            for [passage_id] in rows:
                yield passage_id


def _build_chat_filter(id_column: str, chat_keys: Collection[int]) -> str:
    """Return an SQL condition for the passages of `chat_keys`.

    Its range does not bound the cost of an FTS5 query, which reads up to the first match beyond it.
    """
    if not chat_keys:
        return "TRUE"
    first_id, _ = message_rows.get_passage_id_range(min(chat_keys))
    _, last_id = message_rows.get_passage_id_range(max(chat_keys))
    return (
        f"{id_column} BETWEEN {first_id} AND {last_id}"
        f" AND {id_column} >> {CHAT_KEY_SHIFT} IN ({', '.join(map(str, chat_keys))})"
    )


def _build_like_pattern(text: str) -> str:
    """Return a LIKE pattern, with `!` as its escape character, for values that contain `text`."""
    return "%" + re.sub("[%_!]", r"!\g<0>", text) + "%"
