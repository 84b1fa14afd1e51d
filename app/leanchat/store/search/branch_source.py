"""A chat's current branch as a `PassageSource`: matches from the index, text from memory."""

import bisect
import contextlib
import itertools
import json
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from leanchat.core.messages import Message
from leanchat.core.text import extract_searchable_text
from leanchat.store import message_rows
from leanchat.store.message_rows import PASSAGE_CHARACTERS
from leanchat.store.search.passage_source import SourcePassage, TermMatches
from leanchat.store.search.query_dates import QueryDate
from leanchat.store.search.ranked_query import SearchTerm
from leanchat.store.search.tokenizer import QueryTerm

MAX_LISTED_POSITIONS = 2000
"""Up to this many positions are applied to the index's matches, and more only to the candidates."""
SIZE_SAMPLE_COUNT = 32
MAX_SCANNED_MESSAGES = 2000
MAX_SCANNED_CHARACTERS = 1_000_000
"""What the index cannot find is searched in this much of the newest text."""
LARGE_PASSAGE_COUNT = 20_000
MAX_SCANNED_MESSAGES_IF_LARGE = 200
"""In a large source, the lookups in the index need most of a query's time."""


class BranchSource:
    """The passages of `history` in one transaction. `TextSearch.search_branch` has the details."""

    def __init__(
        self,
        db: sqlite3.Connection,
        chat_key: int,
        history: Sequence[Message],
        positions: Collection[int] | None,
        get_weight: Callable[[Message], float],
    ) -> None:
        self._db = db
        self._history = history
        self._positions = range(1, len(history) + 1) if positions is None else positions
        self._get_weight = get_weight
        self._texts: dict[int, str] = {}
        """The searchable text of the loaded messages, by position."""
        self._passage_ids = self._list_passage_ids(chat_key)
        """In ascending order. For many positions, the ids of all branches of the chat."""

    @property
    def passage_count(self) -> int:
        return len(self._passage_ids)

    def estimate_character_count(self) -> float:
        sampled_ids = self._passage_ids[:: self.passage_count // SIZE_SAMPLE_COUNT + 1]
        lengths = [
            min(passage.end, len(passage.document_text)) - passage.start
            for passage in map(self.load_passage, sampled_ids)
            if passage
        ]
        return self.passage_count * sum(lengths) / max(1, len(lengths))

    def match_term(self, term: SearchTerm, limit: int) -> TermMatches:
        if term.date:
            return self._match_date(term.date, limit)
        passage_ids, total_count = self._query_index(term.fts_query, limit)
        if term.infix and len(passage_ids) < limit:
            scanned_ids = (id_ for id_, text in self._newest_passages if term.infix in text)
            passage_ids = {*passage_ids, *itertools.islice(scanned_ids, limit)}
        return TermMatches(passage_ids, max(total_count, len(passage_ids)))

    def match_substring(self, term: QueryTerm) -> TermMatches:
        ids = [
            id_
            for id_, text in self._newest_passages
            if term.original in text or term.folded in text.lower()
        ]
        return TermMatches(ids, len(ids))

    def load_passage(self, passage_id: int) -> SourcePassage[Message] | None:
        if not self._passage_id_filter(passage_id):
            return None
        row = self._db.execute(
            "SELECT m.id, m.position, (SELECT min(id) FROM passages WHERE message_id = m.id)"
            " FROM passages p JOIN messages m ON m.id = p.message_id WHERE p.id = ?",
            (passage_id,),
        ).fetchone()
        if not row:
            return None
        message_id, position, first_id = row
        if position > len(self._history) or position not in self._positions:
            return None
        message = self._history[position - 1]
        if message.id != message_id or not (weight := self._get_weight(message)):
            return None
        start = (passage_id - first_id) * PASSAGE_CHARACTERS
        text = self._get_text(message)
        return SourcePassage(message, text, start, start + PASSAGE_CHARACTERS, weight)

    def _match_date(self, date: QueryDate, limit: int) -> TermMatches:
        if not self._history:
            return TermMatches((), 0)
        first_year, last_year = (
            time.localtime(self._history[index].created_at).tm_year for index in (0, -1)
        )
        positions: list[int] = []
        for period in date.iterate_periods(first_year, last_year):
            start, end = (
                bisect.bisect_left(self._history, timestamp, key=lambda message: message.created_at)
                for timestamp in period
            )
            positions += filter(self._positions.__contains__, range(start + 1, end + 1))
        passage_ids = [id_ for id_, _ in self._select_passages(positions[-limit:])]
        return TermMatches(passage_ids[-limit:], max(len(positions), len(passage_ids)))

    def _get_text(self, message: Message) -> str:
        if message.position not in self._texts:
            self._texts[message.position] = extract_searchable_text(message)
        return self._texts[message.position]

    def _list_passage_ids(self, chat_key: int) -> Sequence[int]:
        if len(self._positions) <= MAX_LISTED_POSITIONS:
            return sorted(id_ for id_, _ in self._select_passages(self._positions))
        first_id, last_id = message_rows.get_passage_id_range(chat_key)
        [newest_id] = self._db.execute(
            "SELECT max(id) FROM passages WHERE id BETWEEN ? AND ?", (first_id, last_id)
        ).fetchone()
        return range(first_id + 1, (newest_id or first_id) + 1)

    def _select_passages(self, positions: Collection[int]) -> list[tuple[int, int]]:
        """Return the id of each passage at `positions`, and its message's index in `positions`."""
        message_ids = [self._history[position - 1].id for position in positions]
        return self._db.execute(
            "SELECT p.id, j.key FROM json_each(?) j CROSS JOIN passages p"
            " ON p.message_id = j.value ORDER BY p.id",
            (json.dumps(message_ids),),
        ).fetchall()

    @cached_property
    def _passage_id_filter(self) -> Callable[[int], bool]:
        ids = self._passage_ids
        return (ids if isinstance(ids, range) else frozenset(ids)).__contains__

    def _query_index(self, fts_query: str, limit: int) -> TermMatches:
        if not (fts_query and self._passage_ids):
            return TermMatches((), 0)
        first_id, last_id = self._passage_ids[0], self._passage_ids[-1]
        rows = self._db.execute(
            "SELECT rowid FROM words(?) WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC",
            (fts_query, first_id, last_id),
        )
        with contextlib.closing(rows):
            all_ids = itertools.chain.from_iterable(rows)
            ids = list(itertools.islice(filter(self._passage_id_filter, all_ids), limit))
        if len(ids) < limit:
            return TermMatches(ids, len(ids))
        return TermMatches(ids, limit * (last_id - first_id + 1) / (last_id - ids[-1] + 1))

    @cached_property
    def _newest_passages(self) -> list[tuple[int, str]]:
        """The id and the text of the passages within the scan limits, newest first."""
        all_positions = range(len(self._history), 0, -1)
        is_large = self.passage_count > LARGE_PASSAGE_COUNT
        limit = MAX_SCANNED_MESSAGES_IF_LARGE if is_large else MAX_SCANNED_MESSAGES
        positions = list(
            itertools.islice(filter(self._positions.__contains__, all_positions), limit)
        )
        passages: list[tuple[int, str]] = []
        character_count = 0
        rows = reversed(self._select_passages(positions))
        for index, passage_rows in itertools.groupby(rows, key=lambda row: row[1]):
            text = self._get_text(self._history[positions[index] - 1])
            ids = [id_ for id_, _ in passage_rows]
            for id_ in ids:
                passage_text = message_rows.slice_passage(
                    text, (id_ - ids[-1]) * PASSAGE_CHARACTERS
                )
                passages.append((id_, passage_text))
                character_count += len(passage_text)
                if character_count > MAX_SCANNED_CHARACTERS:
                    return passages
        return passages
