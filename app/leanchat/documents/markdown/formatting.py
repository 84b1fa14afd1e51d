"""Produces Markdown source. It does not import the parser."""

import re


def format_code_block(text: str, language: str = "") -> str:
    """Return `text` in a fence that is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    language = language if re.fullmatch(r"[\w+#-]+", language) else ""
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
