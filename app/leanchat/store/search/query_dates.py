"""Finds the date that a query names, such as "8 May 2023", "in May", "2023-05-08" or "5월 8일"."""

import contextlib
import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH = f"(?P<month>{'|'.join(_MONTH_NAMES)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATE_PATTERNS = (
    rf"\b{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)\b",
    rf"(?:{_YEAR}[년年] ?)?(?P<month>\d\d?)[월月] ?(?:(?P<day>\d\d?)[일日号])?",
    rf"\b{_DAY} (?:of )?{_MONTH}\b(?:,? {_YEAR})?",
    rf"\b{_MONTH} {_DAY}\b(?:,? {_YEAR})?",
    rf"\b{_MONTH},? {_YEAR}",
    rf"\b(?:in|of|last|during) {_MONTH}\b",
)


class QueryDate(Struct, frozen=True):
    """A month or a day in local time, in any year if `year` is None."""

    year: int | None
    month: int
    day: int | None

    def iterate_periods(self, first_year: int, last_year: int) -> Iterator[tuple[float, float]]:
        """Yield the start and end timestamps for each year in which the date is valid."""
        for year in [self.year] if self.year else range(first_year, last_year + 1):
            with contextlib.suppress(ValueError, OverflowError, OSError):
                start = datetime(year, self.month, self.day or 1).astimezone()
                end = start + timedelta(days=1 if self.day else 31)
                yield start.timestamp(), (end if self.day else end.replace(day=1)).timestamp()


def find_query_dates(folded_query: str) -> list[QueryDate]:
    """Return the month that the query names, and also its day if it names one."""
    if not (any(map(str.isdigit, folded_query)) or any(map(folded_query.count, _MONTH_NAMES))):
        return []  # Avoids compiling the patterns.
    for pattern in _DATE_PATTERNS:
        if match := re.search(pattern, folded_query, re.ASCII):
            fields = match.groupdict()
            year, day = (int(fields.get(name) or 0) or None for name in ("year", "day"))
            name = fields["month"]
            month = int(name) if name.isdigit() else _MONTH_NAMES.index(name) + 1
            return [QueryDate(year, month, day) for day in dict.fromkeys([None, day])]
    return []
