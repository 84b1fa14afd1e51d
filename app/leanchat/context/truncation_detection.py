"""Detects a server that silently truncates prompts, from the token counts that it reports."""

import re
from collections.abc import Sequence
from dataclasses import replace

from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Model
from leanchat.core.request import ModelRequest
from leanchat.core.text import extract_sent_text

MIN_WINDOW_TOKENS = 2048
"""No server is assumed to truncate a prompt below this size."""

_MIN_REPORTED_TOKENS = 256
_MAX_SUSPECT_RATIO = 0.6
_COMPARABLE_SIZE_RATIO = 0.8
"""Two requests show whether the count grows only if one is at most this fraction of the other."""
_RATIO_TOLERANCE = 0.1
_REPEATED_CHARACTER = re.compile(r"(.)\1{3,}")
_LONGEST_TOKEN = re.compile(r"[A-Za-z]{1,16}|[0-9]{1,3}|[^\x00-\x7f]{1,8}")


def is_truncation_suspected(
    request: ModelRequest, history: Sequence[Message], estimated_tokens: int, reported_tokens: int
) -> bool:
    """Return whether `reported_tokens` is too low for any tokenizer to have read all of `request`.

    A low count that earlier replies in `history` explain is only the server's way of counting.
    """
    if not _MIN_REPORTED_TOKENS <= reported_tokens < _MAX_SUSPECT_RATIO * estimated_tokens:
        return False
    replies = list_reporting_replies(history, request.model)
    if any(_explains_count(reply, estimated_tokens, reported_tokens) for reply in replies):
        return False
    min_tokens = sum(_count_min_tokens(extract_sent_text(message)) for message in request.messages)
    return min_tokens >= MIN_WINDOW_TOKENS and reported_tokens < min_tokens


def apply_inferred_window(model: Model, history: Sequence[Message]) -> Model:
    """Return `model` with the window that repeated truncation on this branch implies.

    Only an assumed window is lowered, and only after the count failed to grow with the request.
    """
    if model.window_source != "assumed":
        return model
    if not any(message.reply and message.reply.truncation_suspected for message in history):
        return model
    replies = list_reporting_replies(history, model)
    sizes = [reply.request.estimated_tokens for reply in replies if reply.truncation_suspected]
    if not sizes or min(sizes) > _COMPARABLE_SIZE_RATIO * max(sizes):
        return model
    accepted_tokens = max(MIN_WINDOW_TOKENS, *(reply.prompt_tokens or 0 for reply in replies))
    return replace(model, window_tokens=min(model.window_tokens, accepted_tokens))


def list_reporting_replies(history: Sequence[Message], model: Model) -> list[ReplyInfo]:
    """Return the replies of `model` that have both a reported and an estimated prompt size."""
    replies = (message.reply for message in history if message.reply)
    return [
        reply
        for reply in replies
        if reply.prompt_tokens and reply.request.estimated_tokens and reply.is_from_model(model)
    ]


def _explains_count(earlier: ReplyInfo, estimated_tokens: int, reported_tokens: int) -> bool:
    """Return whether the smaller request of `earlier` got the same count, or the same ratio."""
    earlier_estimate = earlier.request.estimated_tokens
    if earlier.prompt_tokens == reported_tokens and earlier_estimate < MIN_WINDOW_TOKENS:
        return True
    expected_tokens = estimated_tokens * (earlier.prompt_tokens or 0) / earlier_estimate
    return (
        earlier_estimate <= _COMPARABLE_SIZE_RATIO * estimated_tokens
        and abs(reported_tokens - expected_tokens) <= _RATIO_TOLERANCE * expected_tokens
    )


def _count_min_tokens(text: str) -> int:
    """Return a lower bound: one token per word or digit group, and none for punctuation."""
    return _LONGEST_TOKEN.subn("", _REPEATED_CHARACTER.sub(r"\1", text))[1]
