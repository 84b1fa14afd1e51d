"""Infers how the numbers of a column are written, and an exact type for them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from msgspec import Struct

from leanchat.documents.tables.model import AMBIGUITY_PREFIX, DecimalMark
from leanchat.documents.tables.spellings import ColumnFormat, Spelling, escape_literal
from leanchat.documents.tables.sql_text import format_examples, quote_string

MAX_INTEGER_DIGITS = 18
"""A longer integer is an identifier, and stays text."""
MAX_DECIMAL_SCALE = 8
"""A value with more decimal places is a measurement or a quotient, and becomes a DOUBLE."""

_MARKS: tuple[DecimalMark, ...] = (".", ",")
_SPACE = "[ \u00a0\u202f\u2009]"
_MINUS = "[-−–]"
_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥￥₩₹₽₺₪฿₫₱₴원円元]|kr\.?"
    "|USD|EUR|GBP|CHF|JPY|CNY|KRW|INR|CAD|AUD|SEK|NOK|DKK|PLN"
)
_CURRENCY_UNIT = re.compile(_CURRENCY)
_PREFIX_UNIT = re.compile(rf"(?:{_MINUS}|[+(])?({_CURRENCY})(?![A-Za-z])")
_SUFFIX_UNIT = re.compile(rf"({_CURRENCY}|%|(?<={_SPACE})°?[^\W\d_]{{1,3}})\)?$")
_EXPONENT = re.compile(r"[-+]?[0-9](?:[.,][0-9]+)?[eE][-+]?[0-9]{1,3}")
_PHONE_NUMBER = re.compile(r"\+[0-9 ]{8,}")


class _Number(Struct, frozen=True):
    """A cell, read with one decimal mark."""

    integer_digit_count: int
    scale: int


def is_number(text: str) -> bool:
    unit = _find_unit(text)
    return bool(_EXPONENT.fullmatch(text)) or any(
        re.fullmatch(_add_affixes(_create_digits_pattern(mark, "+"), unit), text) for mark in _MARKS
    )


def infer_number_format(
    values: Collection[str], default_mark: DecimalMark, *, is_mark_given: bool
) -> ColumnFormat:
    """Return the format of the distinct, non-empty `values`.

    `default_mark` applies to a value such as 1.234, unless other values prove the decimal mark.
    With `is_mark_given`, it applies in any case.
    """
    unit = _select_unit(values)
    by_mark = {mark: _parse_numbers(values, mark, unit) for mark in _MARKS}
    proven_marks = [
        mark for mark in _MARKS if by_mark[mark].keys() - by_mark[_get_other_mark(mark)].keys()
    ]
    evidence = proven_marks[0] if len(proven_marks) == 1 else None
    mark = default_mark if is_mark_given else evidence or default_mark
    numbers = by_mark[_get_other_mark(mark)] | by_mark[mark]
    exponents = set(filter(_EXPONENT.fullmatch, values))
    scale = max((number.scale for number in numbers.values()), default=0)
    sql_type = "DOUBLE" if exponents else _select_type(numbers.values(), scale)
    scale_limit = "+" if sql_type == "DOUBLE" else f"{{1,{scale}}}" if scale else ""

    plain = rf"-?(?:0|[1-9][0-9]{{0,{MAX_INTEGER_DIGITS - 1}}})"
    plain += rf"(?:\.[0-9]{scale_limit})?" if scale_limit and mark == "." else ""
    ambiguous = [
        value
        for value in by_mark["."]
        if by_mark[","].get(value, by_mark["."][value]) != by_mark["."][value]
    ]
    notes = [f"Its unit is {unit}."] if unit else []
    is_undecided = bool(ambiguous) and not (evidence or is_mark_given)
    if is_undecided:
        role = "a decimal mark" if mark in ambiguous[0] else "a thousands separator"
        notes.append(
            f"{AMBIGUITY_PREFIX} the separator in {format_examples(ambiguous[:1])} is read as "
            f"{role}. If that is wrong, pass decimal_mark='{_get_other_mark(mark)}'."
        )
    elif mark == "," and scale:
        notes.append("It has decimal commas.")

    if not (unit or is_undecided) and all(map(re.compile(plain).fullmatch, numbers)):
        spellings = [Spelling(plain)]
    elif proven_marks or is_mark_given:
        spellings = [
            _create_spelling(_create_digits_pattern(used_mark, scale_limit), used_mark, unit)
            for used_mark in dict.fromkeys([mark, *proven_marks])
        ]
    else:  # A cell that would prove a decimal mark, or raise the question, must not match.
        digits = _create_integer_pattern("")
        if ambiguous:
            digits += rf"|[1-9][0-9]{{0,2}}[{mark if scale else _get_other_mark(mark)}][0-9]{{3}}"
        spellings = [_create_spelling(digits, mark, unit)]
    if exponents:
        spellings.append(Spelling(_EXPONENT.pattern, "replace({}, ',', '.')"))
    invalid = [value for value in values if value not in numbers and value not in exponents]
    return ColumnFormat(sql_type, spellings, notes, invalid, evidence=evidence)


def _get_other_mark(mark: DecimalMark) -> DecimalMark:
    return "," if mark == "." else "."


def _select_unit(values: Iterable[str]) -> str:
    """Return the most common unit. Any but a currency must also outnumber the bare numbers."""
    counts = Counter(map(_find_unit, values))
    bare_count = counts.pop("", 0)
    unit, count = counts.most_common(1)[0] if counts else ("", 0)
    return unit if _CURRENCY_UNIT.fullmatch(unit) or count > bare_count else ""


def _find_unit(text: str) -> str:
    match = _PREFIX_UNIT.match(text) or _SUFFIX_UNIT.search(text)
    return match[1] if match else ""


def _create_integer_pattern(separator: str) -> str:
    """Spaces, apostrophes and `separator` may separate the thousands."""
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{separator}'’]|{_SPACE})[0-9]{{3}})+"
    return f"0|[1-9][0-9]{{0,{MAX_INTEGER_DIGITS - 1}}}|{grouped}"


def _create_digits_pattern(mark: DecimalMark, scale_limit: str) -> str:
    """`scale_limit` is the quantifier of the decimal places, or empty for an integer."""
    integer = _create_integer_pattern(_get_other_mark(mark))
    if mark == ".":
        integer += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # The Indian grouping: 12,34,567.
    if not scale_limit:
        return integer
    fraction = f"[{mark}][0-9]{scale_limit}"
    return f"(?:{integer})(?:{fraction})?|(?:0[0-9]{{1,17}})?{fraction}"


def _add_affixes(digits: str, unit: str) -> str:
    """Add the optional sign and `unit` to the pattern `digits`."""
    digits = f"(?:{digits})"
    if not unit:
        return rf"(?:{_MINUS}|\+)?{digits}|{digits}-|\({digits}\)"
    symbol = escape_literal(unit)
    # Only a currency is optional. Beside "5%" or "5 k", the scale of a bare number is unknown.
    prefix, suffix = "", f"{_SPACE}*{symbol}"
    if _CURRENCY_UNIT.fullmatch(unit):
        prefix, suffix = f"(?:{symbol}{_SPACE}*)?", f"(?:{suffix})?"
    return (
        rf"(?:(?:{_MINUS}|\+)?{prefix}|{prefix}{_MINUS}){digits}{suffix}|{prefix}{digits}-{suffix}"
        rf"|(?:\({prefix}|{prefix}\(){digits}{suffix}\)"
    )


def _create_spelling(digits: str, mark: DecimalMark, unit: str) -> Spelling:
    cell = f"replace({{}}, {quote_string(unit)}, '')" if unit else "{}"
    sign = "CASE WHEN regexp_matches({}, '[-−–(]') THEN '-' ELSE '' END"
    magnitude = f"replace(regexp_replace({cell}, '[^0-9{mark}]', '', 'g'), ',', '.')"
    return Spelling(_add_affixes(digits, unit), f"{sign} || {magnitude}")


def _parse_numbers(values: Iterable[str], mark: DecimalMark, unit: str) -> dict[str, _Number]:
    """Return those of `values` that are numbers if `mark` is the decimal mark."""
    pattern = re.compile(_add_affixes(_create_digits_pattern(mark, "+"), unit))
    other_characters = re.compile(f"[^0-9{mark}]")
    numbers = {}
    for value in filter(pattern.fullmatch, values):
        if not _PHONE_NUMBER.fullmatch(value):
            integer, _, fraction = other_characters.sub("", value.replace(unit, "")).partition(mark)
            numbers[value] = _Number(len(integer), len(fraction))
    return numbers


def _select_type(numbers: Iterable[_Number], scale: int) -> str:
    digit_count = scale + max((number.integer_digit_count for number in numbers), default=0)
    if scale > MAX_DECIMAL_SCALE:
        return "DOUBLE"
    if digit_count > MAX_INTEGER_DIGITS:
        return f"DECIMAL(38,{scale})"
    return f"DECIMAL(18,{scale})" if scale else "BIGINT"
