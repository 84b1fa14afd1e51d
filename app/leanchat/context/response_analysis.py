"""Derives edits and window sizes from a response, or from an overflow error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from leanchat.context.edit_state import NO_SERVER_CLEARING, EditState
from leanchat.context.plans import RequestPlan, RequestSize
from leanchat.context.stages.server_clearing import select_oldest_results
from leanchat.context.truncation_detection import (
    MIN_WINDOW_TOKENS,
    is_truncation_suspected,
    list_reporting_replies,
)
from leanchat.core.edits import ContextEdit, DropReasoningEdit
from leanchat.core.errors import ContextOverflowError
from leanchat.core.messages import Message
from leanchat.core.request import ModelRequest, ModelResponse

_COMMON_WINDOW_TOKENS = (4096, 16_384, 65_536, 128_000, 200_000)


@dataclass(frozen=True)
class ResponseAnalysis:
    """What a response reveals about the server's handling of the request."""

    edits: tuple[ContextEdit, ...]
    """The edits to store with the reply: the plan's, then a record of the server's clearing."""
    is_server_clearing_ignored: bool = False
    """The server accepts the clearing options but ignores them, so the client must clear."""
    truncation_suspected: bool = False
    """The server seems to have dropped part of the prompt without an error."""


def analyze_response(
    plan: RequestPlan,
    history: Sequence[Message],
    edits: Sequence[ContextEdit],
    response: ModelResponse,
) -> ResponseAnalysis:
    """`history` and `edits` are those that `plan` was planned from."""
    options, report = plan.request.server_clearing, response.server_clearing
    prompt_tokens = response.prompt_tokens or 0
    is_truncated = not (report and report.tokens) and is_truncation_suspected(
        plan.request, history, plan.metrics.estimated_tokens, prompt_tokens
    )
    if options and report:
        result_count = sum(message.role == "tool" for message in history)
        edit = replace(
            select_oldest_results(history, report.result_count, result_count),
            tokens=report.tokens,
            inputs=options.clear_inputs,
            reasoning=options.clear_reasoning,
        )
        is_new = edit != (EditState(edits).server_clearing or NO_SERVER_CLEARING)
        new_edits = (*plan.edits, edit) if is_new else plan.edits
        return ResponseAnalysis(new_edits, truncation_suspected=is_truncated)
    uncleared_tokens = max(prompt_tokens, plan.uncleared_tokens)
    is_ignored = options is not None and uncleared_tokens > options.trigger_tokens
    return ResponseAnalysis(plan.edits, is_ignored, is_truncated)


def infer_window_after_overflow(
    request: ModelRequest, size: RequestSize, error: ContextOverflowError
) -> int:
    """Return a smaller window to plan the retry for, after `request` has overflowed."""
    window, stated_tokens = size.window, error.window_tokens
    sent_tokens = min(size.total, window)
    if stated_tokens and stated_tokens < window:
        return stated_tokens
    if stated_tokens and error.sent_tokens and error.sent_tokens > stated_tokens:
        # The window was known, so the estimate was too low.
        return max(MIN_WINDOW_TOKENS // 2, int(sent_tokens * stated_tokens / error.sent_tokens))
    replies = list_reporting_replies(request.messages, request.model)
    accepted_tokens = max((reply.prompt_tokens or 0 for reply in replies), default=0)
    if 0.6 * sent_tokens <= accepted_tokens < sent_tokens:
        return max(accepted_tokens, MIN_WINDOW_TOKENS // 2)
    # Without a stated window, large steps reach the smallest common one within three errors.
    if candidates := [tokens for tokens in _COMMON_WINDOW_TOKENS if tokens <= 0.9 * sent_tokens]:
        return candidates[-1]
    smallest = _COMMON_WINDOW_TOKENS[0]
    return smallest if window > smallest else max(MIN_WINDOW_TOKENS // 2, int(0.8 * sent_tokens))


def drop_reasoning(history: Sequence[Message]) -> tuple[ContextEdit, ...]:
    """Return the edits that drop all reasoning, after the provider has rejected a signature."""
    return (DropReasoningEdit(len(history)),)
