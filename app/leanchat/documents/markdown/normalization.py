"""Rewrites the Markdown that only Leanchat's parser reads as intended, for other viewers."""

import re

from leanchat.documents.markdown.parser import parse_blocks
from leanchat.documents.markdown.table_rules import escape_inner_pipes


def normalize_markdown(text: str) -> str:
    """Lengthen each fence that has nested fences, and escape the pipes inside table cells."""
    if not re.search(r"```|~~~|\|", text):
        return text
    lines = text.split("\n")
    for token in parse_blocks(text):
        for index in token.meta.get("surplus_lines", ()):
            lines[index] = escape_inner_pipes(lines[index])
        if token.meta.get("inner_fences") and token.map:
            start, end = token.map
            run = re.compile(f"{token.markup}+")
            longer_fence = max(run.findall(token.content), key=len) + token.markup[0]
            for index in (start, end - 1) if token.meta["is_closed"] else (start,):
                lines[index] = run.sub(longer_fence, lines[index], count=1)
    return "\n".join(lines)
