"""The interface between the inference of a column's type and its conversion in SQL."""

import re
from collections.abc import Sequence

from msgspec import Struct

from leanchat.documents.tables.sql_text import quote_string


class Spelling(Struct, frozen=True):
    """One way to write a number or a date."""

    pattern: str
    """Matches a whole cell, in both `re` and RE2."""
    conversion: str = "{}"
    """SQL that converts the cell `{}` to a value that can be cast to the column's type."""


class ColumnFormat(Struct, frozen=True):
    """The type of a column and the spellings of its cells, of which the first match applies."""

    sql_type: str = "VARCHAR"
    spellings: Sequence[Spelling] = ()
    """Empty for text. They match no cell that would have changed the inference."""
    notes: Sequence[str] = ()
    invalid_values: Sequence[str] = ()
    """The cells that match no spelling. With any, the column must also be kept as text."""
    null_markers: Sequence[str] = ()
    """The cells that stand for a missing value, such as "n/a"."""
    evidence: bool | str | None = None
    """The `day_first` or `decimal_mark` that the cells prove, which decides for other columns."""

    @property
    def is_numeric(self) -> bool:
        return self.sql_type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))

    @property
    def pattern(self) -> str:
        patterns = (spelling.pattern for spelling in self.spellings)
        return "|".join([*patterns, *map(escape_literal, self.null_markers)])

    def create_conversion(self, cell: str) -> str:
        """Return SQL for the value of `cell`, or NULL if it is invalid."""
        if not self.spellings:
            return cell
        return f"TRY(CASE {self._create_branches(cell, self.spellings)} END)"

    def create_strict_conversion(self, cell: str) -> str:
        """Return SQL for a `cell` that is known to match `pattern`. An invalid one is an error."""
        *earlier, last = self.spellings
        markers = "".join(f" OR {cell} = {quote_string(marker)}" for marker in self.null_markers)
        return (
            f"CASE WHEN {cell} IS NULL{markers} THEN NULL {self._create_branches(cell, earlier)}"
            f" ELSE {self._create_cast(cell, last)} END"
        )

    def create_failure_condition(self, cell: str) -> str:
        """Return SQL that is true if the conversion of the non-empty `cell` loses its value."""
        markers = "".join(f" AND {cell} != {quote_string(marker)}" for marker in self.null_markers)
        return f"({self.create_conversion(cell)}) IS NULL{markers}"

    def _create_branches(self, cell: str, spellings: Sequence[Spelling]) -> str:
        return " ".join(
            f"WHEN regexp_full_match({cell}, {quote_string(spelling.pattern)})"
            f" THEN {self._create_cast(cell, spelling)}"
            for spelling in spellings
        )

    def _create_cast(self, cell: str, spelling: Spelling) -> str:
        return f"({spelling.conversion.replace('{}', cell)})::{self.sql_type}"


def escape_literal(text: str) -> str:
    """Like `re.escape`, but RE2 accepts the result."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
