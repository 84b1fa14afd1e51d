"""Extracts the literal prefixes of a regular expression, which are much faster to search for."""

import re

MAX_PREFIX_COUNT = 4
"""Each prefix takes one pass over the text. More would be as slow as the full pattern."""

_LEADING_GROUP = re.compile(r"(?:\\b|\^)?\((?:\?:)?(?=[\w |]+\)(?![*?{]))", re.ASCII)
_LITERAL_PREFIX = re.compile(r"(?:\\b|\^)?([\w ]{3,})(?![*?{])", re.ASCII)


def extract_literal_prefixes(pattern: str) -> list[str]:
    """Return strings of which every match of `pattern` contains one, or [] if that is uncertain."""
    if leading_group := _LEADING_GROUP.match(pattern):
        pattern = pattern[leading_group.end() :]
    if "(?" in pattern or r"\Q" in pattern:  # These can separate a letter from its quantifier.
        return []
    # Splitting at an escaped or nested "|" too is safe: it only adds candidates.
    alternatives = pattern.split("|")
    matches = filter(None, map(_LITERAL_PREFIX.match, alternatives))
    prefixes = [match[1] for match in matches]
    return prefixes if len(prefixes) == len(alternatives) <= MAX_PREFIX_COUNT else []
