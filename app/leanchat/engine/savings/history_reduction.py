"""Reduces a replayed history to few messages that give a request of the same size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leanchat.context.edit_state import SUMMARY_POSITION
from leanchat.context.plan_forecast import predict_server_clearing
from leanchat.context.plans import RequestPlan
from leanchat.core.messages import Message
from leanchat.core.parts import TextPart

_MAX_MERGED_RESULT_TOKENS = 150
"""A placeholder is no larger, and clearing would not shrink such a result."""
_RECENT_EXCHANGE_COUNT = 10


def generate_filler(tokens: int) -> str:
    return " text" * tokens


def reduce_history(plan: RequestPlan, token_ratio: float) -> list[Message]:
    """Return the messages of `plan.request`, with its cleared exchanges merged into one reply."""
    clearing = predict_server_clearing(plan)
    server_cleared_count = clearing.result_count if clearing else 0
    exchanges = list(_iterate_exchanges(plan.request.messages))
    kept: list[Message] = []
    result_count = 0
    for index, (first, *results) in enumerate(exchanges):
        result_count += len(results)
        is_cleared = result_count <= server_cleared_count or (
            index < len(exchanges) - _RECENT_EXCHANGE_COUNT
            and all(result.tokens <= _MAX_MERGED_RESULT_TOKENS for result in results)
        )
        if first.position == SUMMARY_POSITION:
            # As a user message, a summary would be kept verbatim by every later compaction.
            kept.append(replace(first, role="assistant"))
        elif not (results and is_cleared):
            kept += (first, *results)
    if len(kept) < len(plan.request.messages):
        request_tokens = plan.size.messages + plan.size.results
        filler_tokens = round(request_tokens / token_ratio) - sum(
            message.tokens for message in kept
        )
        kept.insert(1, Message("assistant", (TextPart(generate_filler(filler_tokens)),)))
    return kept


def _iterate_exchanges(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Yield each message that is not a result, followed by the results of its calls."""
    exchange: list[Message] = []
    for message in messages:
        if exchange and message.role != "tool":
            yield exchange
            exchange = []
        exchange.append(message)
    yield exchange
