"""Finds the file names that an SQL statement may use as tables.

This grants nothing: the database holds only the files that were found here and then authorized.
"""

import re

from leanchat.documents.tables.model import TABLE_SUFFIXES

_STRING = r"'(?:[^']|'')*+'"
_TOKEN = re.compile(
    rf"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    |\bread_(?:csv|json|ndjson|parquet|xlsx)(?:_auto)?\s*\(\s*(?P<argument>{_STRING})\s*\)
    |(?P<quoted>{_STRING}|"(?:[^"]|"")*+")|\w+|\S""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_TOKENS_BEFORE_TABLE = {"from", "join", ",", "(", "pivot", "unpivot", "describe", "summarize"}
_TABLE_NAME = re.compile(
    rf"(.+?(?:{'|'.join(map(re.escape, (*TABLE_SUFFIXES, '.txt')))}))(?:#(.+))?", re.IGNORECASE
)


def replace_reader_calls(sql: str) -> str:
    """Replace `read_csv('a.csv')`, which models write out of habit, by `'a.csv'`."""
    return _TOKEN.sub(lambda token: token["argument"] or token[0], sql)


def find_table_names(sql: str) -> list[str]:
    """Return each quoted file name in a table's position. It may also be a value in a list."""
    names: dict[str, None] = {}
    previous_token = ""
    for token in _TOKEN.finditer(sql):
        if (quoted := token["quoted"]) and previous_token in _TOKENS_BEFORE_TABLE:
            name = quoted[1:-1].replace(quoted[0] * 2, quoted[0])
            if _TABLE_NAME.fullmatch(name):
                names[name] = None
        if not token["comment"]:
            previous_token = token[0].lower()
    return list(names)


def split_table_name(name: str) -> tuple[str, str | None]:
    """Split a result of `find_table_names`, such as `book.xlsx#Q1`, into its file and sheet."""
    match = _TABLE_NAME.fullmatch(name)
    assert match
    return match[1], match[2]
