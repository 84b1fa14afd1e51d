"""Truncates text to a number of tokens."""

import re
from collections.abc import Callable

from leanchat.core.tokens import MAX_CHARACTERS_PER_TOKEN, estimate_tokens

TokenCounter = Callable[[str], float]

_HEAD_FRACTION = 0.7


def take_head(text: str, max_tokens: float, count_tokens: TokenCounter = estimate_tokens) -> str:
    """Return the longest prefix that fits, ending at a line break if that loses under a tenth."""
    length = _find_max_length(lambda count: text[:count], len(text), max_tokens, count_tokens)
    line_end = text.rfind("\n", length * 9 // 10, length) if length < len(text) else -1
    return text[: line_end + 1 if line_end >= 0 else length]


def take_tail(text: str, max_tokens: float, count_tokens: TokenCounter = estimate_tokens) -> str:
    length = _find_max_length(
        lambda count: text[len(text) - count :], len(text), max_tokens, count_tokens
    )
    start = len(text) - length
    line_end = text.find("\n", start, start + length // 10) if start else -1
    return text[line_end + 1 if line_end >= 0 else start :]


def take_head_and_tail(
    text: str, max_tokens: float, count_tokens: TokenCounter = estimate_tokens
) -> tuple[str, str]:
    """Return a prefix and a suffix that do not overlap and together fit `max_tokens`."""
    head = take_head(text, max_tokens * _HEAD_FRACTION, count_tokens)
    return head, take_tail(text[len(head) :], max_tokens - count_tokens(head), count_tokens)


def abridge_text(text: str, max_tokens: float, count_tokens: TokenCounter = estimate_tokens) -> str:
    if len(take_head(text, max_tokens, count_tokens)) == len(text):
        return text
    head, tail = take_head_and_tail(text, max_tokens - 4, count_tokens)
    return f"{head} […] {tail}"


def wrap_in_tag(tag: str, text: str, **attributes: str) -> str:
    """Enclose `text` in `<tag>`, and neutralize any such tag inside it or `attributes`."""
    escaped = re.sub(rf"<(?=[\s/]{{0,9}}{tag})", "‹", text, flags=re.IGNORECASE)
    values = {name: re.sub(r'[\s"<>]+', " ", value) for name, value in attributes.items()}
    attribute_text = "".join(f' {name}="{value}"' for name, value in values.items())
    return f"<{tag}{attribute_text}>\n{escaped}\n</{tag}>"


def compute_common_cap(sizes: list[float], total: float) -> float:
    """Return the highest cap for which the capped `sizes` sum to at most `total`."""
    for index, size in enumerate(sorted(sizes)):
        if size > (share := total / (len(sizes) - index)):
            return share
        total -= size
    return float("inf")


def _find_max_length(
    get_slice: Callable[[int], str], max_length: int, max_tokens: float, count_tokens: TokenCounter
) -> int:
    """Find the longest slice that fits by binary search, to within 1%."""
    length = min(max_length, max(0, int(max_tokens * MAX_CHARACTERS_PER_TOKEN)))
    if count_tokens(get_slice(length)) <= max_tokens:
        return length
    low, high = 0, length
    while high - low > max(1, low // 100):
        middle = (low + high) // 2
        if count_tokens(get_slice(middle)) <= max_tokens:
            low = middle
        else:
            high = middle
    return low
