"""Recognizes the rows below a header that are not data: totals, units and footnotes.

A candidate is excluded only on evidence: its numbers are the sums of other rows, or it does not
fit the types of the columns. "Total" is also the name of a company.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

import re2
from msgspec import Struct, field

from leanchat.documents.tables.column_formats import get_cell_kind
from leanchat.documents.tables.layout import Cells

_TOTAL_WORDS = (
    "(?:sub-?)?totals?|grandtotal|sum|summe|zwischensumme|gesamt|gesamtsumme|"
    "gesamtergebnis|insgesamt|totale|totaal|totalt|totaux|summa|suma|razem|celkem|toplam|"
    "yhteensä|итого|всего|[合総总小總][計计]|[합총소]계"
)
TOTAL_WORD_FILTER = "|".join(
    rf"\b{word}\b" if word.isascii() else word for word in _TOTAL_WORDS.split("|")
)
"""An RE2 pattern that finds at least each total word. RE2's word boundary is only for ASCII."""
_TOTAL_WORD = re.compile(rf"(?i)(?<!\w)(?:{_TOTAL_WORDS})(?!\w)")
_ANY_TOTAL_WORD = re2.compile(f"(?i){TOTAL_WORD_FILTER}")
MAX_CANDIDATE_COUNT = 10_000
MAX_LABEL_CHARACTERS = 60
FOOTER_ROW_COUNT = 10
MIN_SUMMAND_COUNT = 3
"""A row without a clear label may equal the sum of fewer rows by chance."""

NumberedRow = tuple[int, Cells]


class CandidateRow(Struct):
    """A row that may not be data."""

    number: int
    """Its number in the file, from 1."""
    cells: Cells
    is_detached: bool = False
    """Whether an empty row separates it from the data above."""
    sum_matches: list[bool] = field(default_factory=list)
    """For each of its non-zero numbers, whether that is a sum of other rows."""

    @property
    def has_total_label(self) -> bool:
        return has_total_label(self.cells)

    @property
    def is_clearly_labeled(self) -> bool:
        """False for what looks like a sale to "Total Wine": it has a date, or no empty cell."""
        kinds = set(map(get_cell_kind, self.cells))
        has_bare_label = any(_TOTAL_WORD.fullmatch(cell.rstrip(":")) for cell in self.cells)
        return self.has_total_label and "date" not in kinds and (has_bare_label or "empty" in kinds)

    @property
    def is_total(self) -> bool:
        """A clearly labeled total may also have averages."""
        return any(self.sum_matches) and (all(self.sum_matches) or self.is_clearly_labeled)


class RunningTotal(Struct, frozen=True):
    """The state of one numeric column at a candidate row."""

    value: Decimal | None
    """The candidate's own cell."""
    sum_above: Decimal
    count_above: int
    """Of the non-zero values above, in the rows that are not candidates."""


class CandidateFinder:
    """Inspects the rows below `header`, in batches and in order."""

    def __init__(self, header: Cells) -> None:
        self.header = header
        self.candidates: dict[int, CandidateRow] = {}
        self.irregular_numbers: list[int] = []
        """The rows that lack fields of the header, or have values beyond it."""
        self.repeated_header_count = 0
        self._blank_numbers: set[int] = set()
        self._last_rows: list[NumberedRow] = []

    def remove_blank_and_header_rows(self, batch: Sequence[NumberedRow]) -> list[NumberedRow]:
        header = self.header if len(self.header) > 1 else None
        rows = [row for row in batch if any(row[1]) and row[1] != header]
        if len(rows) < len(batch):
            blank_numbers = [number for number, cells in batch if not any(cells)]
            self._blank_numbers.update(blank_numbers)
            self.repeated_header_count += len(batch) - len(rows) - len(blank_numbers)
        return rows

    def find_candidates(self, rows: Sequence[NumberedRow], text: str) -> None:
        """`text` has all cells of `rows`. One search in it usually rules out any total."""
        if width := len(self.header):
            self.irregular_numbers += [
                number
                for number, cells in rows
                if len(cells) != width and (len(cells) < width or any(cells[width:]))
            ]
        found = [row for row in rows if not any(row[1][1:])] if width > 1 else []
        if not self._last_rows and has_no_values(rows[0][1]):
            found.append(rows[0])
        if _ANY_TOTAL_WORD.search(text):
            found += [row for row in rows if has_total_label(row[1])]
        for number, cells in found[: MAX_CANDIDATE_COUNT - len(self.candidates)]:
            is_detached = number - 1 in self._blank_numbers
            self.candidates[number] = CandidateRow(number, cells, is_detached)
        self._last_rows = [*self._last_rows, *rows[-FOOTER_ROW_COUNT:]][-FOOTER_ROW_COUNT:]

    def find_footer_candidates(self) -> None:
        is_detached = False
        for (_, previous_cells), (number, cells) in pairwise(self._last_rows):
            is_detached = is_detached or number - 1 in self._blank_numbers
            if (
                number in self.candidates
                or (is_detached and has_no_values(cells))
                or is_unlabeled_total(cells, previous_cells)
            ):
                self.candidates[number] = CandidateRow(number, cells, is_detached)


def has_total_label(cells: Cells) -> bool:
    """Return whether `cells` are numbers and at most two labels, of which one means "total"."""
    labels = (cell for cell in cells if len(cell) <= MAX_LABEL_CHARACTERS)
    if not _TOTAL_WORD.search(" ".join(labels)):
        return False
    return sum(get_cell_kind(cell) in ("text", "date") for cell in cells) <= 2


def has_no_values(cells: Cells) -> bool:
    return all(get_cell_kind(cell) in ("text", "empty") for cell in cells)


def is_unlabeled_total(cells: Cells, previous_cells: Cells) -> bool:
    """Return whether `cells` have numbers, and a gap where `previous_cells` have a value."""
    kinds = [get_cell_kind(cell) for cell in cells]
    return "number" in kinds and any(
        kind == "empty" and get_cell_kind(previous_cell) != "empty"
        for kind, previous_cell in zip(kinds, previous_cells, strict=False)
    )


def compare_with_sums(
    candidates: Sequence[CandidateRow], totals: Sequence[RunningTotal], column_sum: Decimal
) -> None:
    """Record in each of `candidates` whether its value in one column is a sum of other rows."""
    previous = RunningTotal(None, Decimal(0), 0)
    for candidate, total in zip(candidates, totals, strict=True):
        if not total.value:
            continue
        # The other rows may have been rounded after their sum was computed.
        last_digit = Decimal(1).scaleb(min(0, int(total.value.as_tuple().exponent)))
        tolerance = min(last_digit * total.count_above / 2, abs(total.value) / 10_000)
        sums = (total.sum_above, total.sum_above - previous.sum_above, column_sum)
        is_sum = any(abs(total.value - value) <= tolerance for value in sums) and (
            candidate.is_clearly_labeled or total.count_above >= MIN_SUMMAND_COUNT
        )
        candidate.sum_matches.append(is_sum)
        previous = total if is_sum else previous
