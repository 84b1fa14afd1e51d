"""Infers from a rejected request which feature a model lacks, so that a retry can omit it."""

import re
from dataclasses import replace
from typing import NamedTuple

from leanchat.core.i18n import TranslatableString
from leanchat.core.model import Model, Quirk
from leanchat.core.request import ModelRequest
from leanchat.providers.error_mapping import GRAMMAR_ERROR_PATTERN, IMAGES_UNSUPPORTED_PATTERN
from leanchat.providers.formats.encoding import get_output_limit

MIN_AFFORDABLE_TOKENS = 200

_QUIRK_PATTERNS: dict[Quirk, str] = {
    "max_completion_tokens": r"use .max_completion_tokens. instead",
    "no_usage_option": r"stream_options",
    "no_reasoning_summary": r"verified to generate reasoning summaries|reasoning\.summary",
    "no_user_after_result": r"unexpected role .user. after role .tool",
    "reasoning_field_required": r"reasoning_content.{0,60}(must be passed back|is missing)"
    r"|missing .?reasoning_content",
    "no_json_schema": r"response_format type is unavailable|not support response format",
    "shallow_tool_schemas": GRAMMAR_ERROR_PATTERN,
}
_THINKING_UNSUPPORTED_PATTERN = r"thinking is not (enabled for|supported by) this model"
_OUTPUT_LIMIT_PATTERN = (
    r"max_(?:completion_|output_)?tokens.{0,120}?"
    r"(?:\d+ > |at most |less than or equal to .?|range of max_tokens is \[1, )(\d{3,9})"
)
_AFFORDABLE_TOKENS_PATTERN = r"can only afford (\d[\d,]{0,11})"


class Downgrade(NamedTuple):
    """A model with one capability reduced, and the reason to show to the user."""

    model: Model
    reason: str


def downgrade_capabilities(model: Model, error_details: str) -> Downgrade | None:
    """Return `model` without the feature that `error_details` rejects; None if nothing changes."""
    if model.images and re.search(IMAGES_UNSUPPORTED_PATTERN, error_details, re.IGNORECASE):
        reason = TranslatableString(
            "{model} cannot see images, so they are left out", model=model.id
        )
        return Downgrade(replace(model, images=False), reason)
    if model.efforts and re.search(_THINKING_UNSUPPORTED_PATTERN, error_details, re.IGNORECASE):
        reason = TranslatableString("{model} takes no reasoning effort", model=model.id)
        return Downgrade(replace(model, efforts=()), reason)
    if match := re.search(_OUTPUT_LIMIT_PATTERN, error_details, re.IGNORECASE):
        limit = int(match[1])
        if not model.max_output_tokens or limit < model.max_output_tokens:
            reason = TranslatableString(
                "{model} writes at most {tokens:,} tokens", model=model.id, tokens=limit
            )
            return Downgrade(replace(model, max_output_tokens=limit), reason)
    for quirk, pattern in _QUIRK_PATTERNS.items():
        if quirk not in model.quirks and re.search(pattern, error_details, re.IGNORECASE):
            reason = TranslatableString("{model} needs a different request format", model=model.id)
            return Downgrade(replace(model, quirks=model.quirks | {quirk}), reason)
    return None


def get_affordable_output_tokens(request: ModelRequest, error_details: str) -> int | None:
    """Return a lower output limit that the balance covers, or None if there is no useful one.

    OpenRouter responds with HTTP 402 unless the balance covers all of `max_tokens`.
    """
    if not (match := re.search(_AFFORDABLE_TOKENS_PATTERN, error_details)):
        return None
    # The margin is for concurrent requests, which lower the balance before the retry.
    tokens = int(match[1].replace(",", "")) * 9 // 10
    return tokens if MIN_AFFORDABLE_TOKENS <= tokens < get_output_limit(request) else None
