"""Parses JSON with comments and trailing commas, and edits it while preserving the comments.

A JSON5 parser is unsuitable: it reads the `\\U` of an unescaped Windows path as a plain `U`.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.limits import MAX_JSON_DEPTH

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# Text copied from a web page contains no-break spaces and zero-width characters.
_COMMENT_OR_INVISIBLE = re.compile(
    rf"({_STRING})|//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|[\xa0\u200b\u3000\ufeff]"
)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+(?:[\]}}]|\Z))")
_BRACKET = re.compile(rf"{_STRING}|([\[{{])|([\]}}])")
_SEPARATOR = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    """An object member's key and its offsets in the text."""

    key: str
    start: int
    value_start: int
    end: int


def parse_jsonc(text: str, source_name: str) -> Any:
    """Parse `text`. `source_name` identifies it in error messages."""
    strict_json = to_strict_json(text)
    depth = 0
    for bracket in _BRACKET.finditer(strict_json):
        depth += bool(bracket[1]) - bool(bracket[2])
        if depth > MAX_JSON_DEPTH:
            raise LeanchatError(
                TranslatableString(
                    "{name} is nested more than {limit} deep.",
                    name=source_name,
                    limit=MAX_JSON_DEPTH,
                )
            )
    try:
        return json.loads(strict_json)
    except json.JSONDecodeError as error:
        reason = _describe_error(error)
        raise LeanchatError(
            TranslatableString(
                "{name} is not valid JSON at line {line}: {reason}.",
                name=source_name,
                line=error.lineno,
                reason=reason,
            )
        ) from error
    except ValueError as error:
        raise LeanchatError(
            TranslatableString("{name} holds a number that is too long.", name=source_name)
        ) from error


def to_strict_json(text: str) -> str:
    """Replace comments and trailing commas with spaces, which preserves every offset."""
    return _replace_with_spaces(_TRAILING_COMMA, _replace_with_spaces(_COMMENT_OR_INVISIBLE, text))


def set_member(text: str, path: Sequence[str], value: Any) -> str:
    """Set the member at `path`, or remove it if `value` is None. Its parents must exist."""
    strict_json = to_strict_json(text)
    object_start = strict_json.index("{")
    for key in path[:-1]:
        members_by_key = {
            member.key: member for member in _iterate_members(strict_json, object_start)
        }
        object_start = members_by_key[key].value_start
    members = list(_iterate_members(strict_json, object_start))
    matching_members = [member for member in members if member.key == path[-1]]
    indent = "\n" + "  " * len(path)
    serialized_value = json.dumps(value, indent=2, ensure_ascii=False).replace("\n", indent)
    if value is None:
        if not matching_members:
            return text
        # The key may be duplicated, so repeat until no member has it.
        return set_member(_remove_member(text, members, matching_members[0]), path, None)
    if matching_members:
        member = matching_members[-1]
        return text[: member.value_start] + serialized_value + text[member.end :]
    new_member = f"{indent}{json.dumps(path[-1], ensure_ascii=False)}: {serialized_value}"
    if members:
        return f"{text[: members[-1].end]},{new_member}{text[members[-1].end :]}"
    remainder = text[object_start + 1 :]
    closing_indent = indent[:-2] if remainder.startswith("}") else ""
    return text[: object_start + 1] + new_member + closing_indent + remainder


def _describe_error(error: json.JSONDecodeError) -> str:
    if "escape" in error.msg:
        return TranslatableString("each backslash must be written twice")
    if error.doc[error.pos : error.pos + 1] in tuple("“”‘’'"):
        return TranslatableString('quotes must be straight and double (")')
    reason = error.msg.removesuffix(" at").removesuffix(" starting")
    return reason[0].lower() + reason[1:]


def _remove_member(text: str, members: list[_Member], member: _Member) -> str:
    """Remove `member` and the comma after it, or the comma before it if it is last."""
    uncommented = _replace_with_spaces(_COMMENT_OR_INVISIBLE, text)
    before, after = text[: member.start], text[member.end :]
    if uncommented[member.end :].lstrip().startswith(","):
        comma_index = uncommented.index(",", member.end) - member.end
        after = after[:comma_index] + after[comma_index + 1 :]
    elif member != members[0]:
        comma_index = uncommented.rindex(",", 0, member.start)
        before = before[:comma_index] + before[comma_index + 1 :]
    if after.startswith("\n"):
        before = before.rstrip(" \t").removesuffix("\n")
    return before + after


def _iterate_members(strict_json: str, object_start: int) -> Iterator[_Member]:
    decode = json.JSONDecoder().raw_decode
    end = object_start + 1
    while strict_json[start := _skip_separator(strict_json, end)] != "}":
        key, end = decode(strict_json, start)
        value_start = _skip_separator(strict_json, end)
        _, end = decode(strict_json, value_start)
        yield _Member(key, start, value_start, end)


def _skip_separator(strict_json: str, position: int) -> int:
    separator = _SEPARATOR.match(strict_json, position)
    return separator.end() if separator else position


def _replace_with_spaces(pattern: re.Pattern[str], text: str) -> str:
    """Replace each match with spaces, except a string literal, which `pattern` puts in group 1."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
