"""Generates the tool names that models see: valid for every provider, unique and stable."""

import hashlib
import itertools
import json
import re
from collections.abc import Collection, Iterator

MAX_NAME_CHARACTERS = 64

_VALID_NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_-]{{0,{MAX_NAME_CHARACTERS - 1}}}")
# Excludes "__", so that two different server and tool pairs cannot produce the same name.
_UNAMBIGUOUS_SERVER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*(?:_[A-Za-z0-9-]+)*")


def generate_wire_name(server_name: str, tool_name: str, used_names: Collection[str]) -> str:
    """Return a valid name that is not in `used_names` and, if possible, ends in `tool_name`."""
    return next(
        name
        for name in _iterate_candidate_names(server_name, tool_name)
        if _VALID_NAME.fullmatch(name) and name not in used_names
    )


def _iterate_candidate_names(server_name: str, tool_name: str) -> Iterator[str]:
    if _UNAMBIGUOUS_SERVER_NAME.fullmatch(server_name):
        yield f"{server_name}__{tool_name}"
    server_slug = _slugify_name(server_name).lstrip("0123456789_-")[:16] or "mcp"
    server_hash = _compute_short_hash(server_name)
    yield f"{server_slug}_{server_hash}__{tool_name}"
    yield f"m{server_hash}"[: max(0, MAX_NAME_CHARACTERS - len(tool_name) - 1)] + f"_{tool_name}"
    if len(tool_name) == MAX_NAME_CHARACTERS:
        yield tool_name
    for attempt in itertools.count(1):
        prefix = f"{server_slug}_{_compute_short_hash(server_name, tool_name, attempt)}__"
        yield prefix + (_slugify_name(tool_name) or "tool")[len(prefix) - MAX_NAME_CHARACTERS :]


def _slugify_name(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9-]+", text))


def _compute_short_hash(*values: str | int) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:6]
