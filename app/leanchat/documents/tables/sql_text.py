"""Quotes untrusted text for SQL statements and for notes."""

import glob
from collections.abc import Iterable
from pathlib import Path

from leanchat.core.text import format_single_line


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_path(path: Path) -> str:
    """Return a literal that matches only `path`. DuckDB expands wildcards in file names."""
    return quote_string(glob.escape(str(path)))


def format_examples(values: Iterable[str], limit: int = 3, width: int = 40) -> str:
    """Return the first `limit` of `values`, each quoted and shortened to `width`."""
    texts = [quote_string(format_single_line(value, width)) for value in values]
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit} more" if texts[limit:] else "")
