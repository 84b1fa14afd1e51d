"""Finds the links of a reply that name a file. The paths are untrusted, and not resolved here."""

import re
from urllib.parse import unquote

_DESTINATION = re.compile(
    r"(?:\]\(|^ {0,3}\[[^]\n^]{1,200}\]:) *"
    r"(?:<([^>\n]{1,1000})>|((?:[^\s()]|\([^\s()]{0,100}\)){1,1000}))",
    re.MULTILINE,
)
_FILE_SCHEME = re.compile(
    r"^(?:file://(?:localhost)?(?=/)|(?:sandbox|attachment):/{0,2}?(?=/?[^/]))"
)
"""Models that were trained with a code interpreter write `sandbox:/mnt/data/chart.png`."""
_LOCATION_SUFFIX = re.compile(r"(?::\d+(?:[-:]\d+)?)?(?:#.*)?$")
_NETWORK_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:|[/\\]{2}|www\.")


def parse_file_link(url: str) -> str:
    """Return the path that `url` names, without a line number, or "" if it names no file."""
    path = unquote(_LOCATION_SUFFIX.sub("", _FILE_SCHEME.sub("", url), count=1))
    if _NETWORK_ADDRESS.match(path) or not re.search(r"[./\\]\w", path):
        return ""
    return re.sub(r"^/(?=[A-Za-z]:)", "", path)  # As in file:///C:/notes.txt.


def list_linked_paths(markdown: str) -> list[str]:
    """Scan `markdown` without parsing it, so a link that is quoted in code is listed too."""
    if "](" not in markdown and "]:" not in markdown:
        return []
    urls = (match[1] or match[2] for match in _DESTINATION.finditer(markdown))
    return list(filter(None, map(parse_file_link, urls)))
