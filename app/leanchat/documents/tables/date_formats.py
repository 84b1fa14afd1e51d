"""Infers how the dates and timestamps of a column are written."""

import re
from collections.abc import Collection
from datetime import datetime

from leanchat.documents.tables.model import AMBIGUITY_PREFIX
from leanchat.documents.tables.spellings import ColumnFormat, Spelling, escape_literal
from leanchat.documents.tables.sql_text import format_examples, quote_string

MAX_FORMAT_COUNT = 8

_TIME = re.compile(
    r"(?P<separator>T|,? )[0-9]{1,2}:[0-9]{2}(?P<seconds>:[0-9]{2})?(?P<fraction>\.[0-9]{1,6})?"
    r"(?P<suffix>Z| ?[AaPp][Mm])?$"
)
_DATE_FORMATS = {
    r"[0-9]{4}([-/.] ?|年|년 ?)[0-9]{1,2}([-/.] ?|月|월 ?)[0-9]{1,2}([.日일]?)": r"%Y\1%m\2%d\3",
    r"[0-9]{1,2}([-/]|\. ?)[0-9]{1,2}\1[0-9]{4}": r"%d\1%m\1%Y",
    r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}": "%d/%m/%y",
    r"[0-9]{2}([-.])[0-9]{2}\1[0-9]{2}": r"%d\1%m\1%y",
    r"[0-9]{1,2}(\.? |-|)[A-Za-z]{3}(,? |-|)[0-9]{4}": r"%d\1%b\2%Y",
    r"[0-9]{1,2}([- ])[A-Za-z]{3}\1[0-9]{2}": r"%d\1%b\1%y",
    r"[0-9]{1,2}(\.? )[A-Za-z]{4,9}(,? )[0-9]{4}": r"%d\1%B\2%Y",
    r"[A-Za-z]{3}(\.? )[0-9]{1,2}(,? )[0-9]{4}": r"%b\1%d\2%Y",
    r"[A-Za-z]{4,9} [0-9]{1,2}(,? )[0-9]{4}": r"%B %d\1%Y",
}
"""The `strptime` format of the dates that match each pattern."""
_DATE_PATTERNS = [(re.compile(pattern), template) for pattern, template in _DATE_FORMATS.items()]
_NUMERIC_DAY_FIRST = re.compile(r"%d([-/. ]+)%m")
_FIELD_PATTERNS = {
    **dict.fromkeys(("%d", "%m", "%H", "%I"), "[0-9]{1,2}"),
    **dict.fromkeys(("%y", "%M", "%S"), "[0-9]{2}"),
    "%Y": "[0-9]{4}",
    "%f": "[0-9]{1,6}",
    "%b": "[A-Za-z]{3}",
    "%B": "[A-Za-z]{4,9}",
    "%p": "[AaPp][Mm]",
}
_AT_MOST_12 = "(?:0?[1-9]|1[0-2])"
_ISO_FORMAT = re.compile(r"%Y-%m-%d(?:[ T]%H:%M:%S(?:\.%f)?)?")


def is_date(text: str) -> bool:
    return _find_format(text) is not None


def infer_date_format(
    values: Collection[str], default_day_first: bool | None, *, is_order_given: bool
) -> ColumnFormat:
    """Return the format of the distinct, non-empty `values`.

    `default_day_first` applies to a date such as 01/02/2024, unless other values prove the order.
    If it is None, the month precedes a slash, and the day any other separator.
    """
    formats = {value: found for value in values if (found := _find_format(value))}
    day_first_dates = _parse_dates(formats)
    month_first_dates = _parse_dates({value: _swap_order(formats[value]) for value in formats})
    proves_day_first = bool(day_first_dates.keys() - month_first_dates.keys())
    proves_month_first = bool(month_first_dates.keys() - day_first_dates.keys())
    evidence = proves_day_first if proves_day_first != proves_month_first else None
    is_day_first = default_day_first if is_order_given or evidence is None else evidence
    if is_day_first is None:
        is_day_first = not any("%d/%m" in date_format for date_format in formats.values())
    dates = day_first_dates if is_day_first else month_first_dates
    used_formats = list(dict.fromkeys(formats[value] for value in dates))[:MAX_FORMAT_COUNT]

    notes = []
    order = "day first" if is_day_first else "month first"
    is_undecided = evidence is None and not is_order_given
    ambiguous = [
        value
        for value, date in day_first_dates.items()
        if month_first_dates.get(value, date) != date
    ]
    if ambiguous and is_undecided:
        notes.append(
            f"{AMBIGUITY_PREFIX} dates such as {format_examples(ambiguous[:1])} are read {order}. "
            f"If that is wrong, pass date_order='{'mdy' if is_day_first else 'dmy'}'."
        )
    elif any(map(_NUMERIC_DAY_FIRST.match, used_formats)):
        notes.append(f"Its dates are read {order}.")
    if any("%y" in date_format for date_format in used_formats):
        notes.append("Two-digit years are read as 1969 to 2068.")
    spellings = [
        _create_spelling(date_format, is_day_first, is_undecided and not proves_day_first)
        for date_format in used_formats
    ]
    has_time = any("%M" in date_format for date_format in used_formats)
    invalid = [
        value for value in values if value not in dates or formats[value] not in used_formats
    ]
    return ColumnFormat(
        "TIMESTAMP" if has_time else "DATE", spellings, notes, invalid, evidence=evidence
    )


def _find_format(text: str) -> str | None:
    """Return the `strptime` format that `text` resembles, with the day before a numeric month."""
    time_format = ""
    if time := _TIME.search(text):
        text, suffix = text[: time.start()], re.sub("[AaPp][Mm]", "%p", time["suffix"] or "")
        time_format = time["separator"] + ("%I:%M" if "%p" in suffix else "%H:%M")
        time_format += (":%S" if time["seconds"] else "") + (".%f" if time["fraction"] else "")
        time_format += suffix
    for pattern, template in _DATE_PATTERNS:
        if match := pattern.fullmatch(text):
            return match.expand(template) + time_format
    return None


def _swap_order(date_format: str) -> str:
    return _NUMERIC_DAY_FIRST.sub(r"%m\1%d", date_format)


def _parse_dates(formats: dict[str, str]) -> dict[str, datetime]:
    """Return the date of each value that is valid in its format."""
    dates = {}
    for value, date_format in formats.items():
        try:
            dates[value] = datetime.strptime(value, date_format)  # noqa: DTZ007
        except ValueError:
            continue
    return dates


def _create_spelling(date_format: str, is_day_first: bool, is_undecided: bool) -> Spelling:
    """With `is_undecided`, a date that would prove the order does not match."""
    fields = _FIELD_PATTERNS
    if is_undecided and _NUMERIC_DAY_FIRST.match(date_format):
        fields = fields | {"%d": _AT_MOST_12, "%m": _AT_MOST_12}
    pattern = re.sub("%.", lambda field: fields[field[0]], escape_literal(date_format))
    if _ISO_FORMAT.fullmatch(date_format):
        return Spelling(pattern)
    date_format = date_format if is_day_first else _swap_order(date_format)
    return Spelling(pattern, f"strptime({{}}, {quote_string(date_format)})")
