"""Repairs JSON text that JavaScript produces and a strict parser rejects."""

import re

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LONE_SURROGATE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
"""Group 1 is a lone surrogate escape. The other branches skip backslashes and valid pairs."""


def replace_lone_surrogates(json_text: str) -> str:
    """Replace each unpaired surrogate escape, as in a truncated emoji, with U+FFFD."""
    if not _SURROGATE.search(json_text):
        return json_text
    return _LONE_SURROGATE.sub(lambda match: "\ufffd" if match[1] else match[0], json_text)
