"""Decides whether compacting below the trigger saves more than the invalidated cache costs."""

from leanchat.context.planning_state import PlanningState
from leanchat.context.request_builder import RequestBuilder
from leanchat.core.model import Model

_MIN_FREED_TOKENS = 2000
_DEFAULT_CACHE_READ_RATIO = 0.1
_NEW_TURN_COST_FACTOR = 1
_MID_TURN_COST_FACTOR = 2
"""Within a turn the model is more likely to need what it has just read, so compaction waits."""


def is_extract_cheaper(state: PlanningState, freed_tokens: float) -> bool:
    """Return whether resending `freed_tokens` has cost enough to justify rewriting the cache.

    This break-even rule needs no prediction of how long the chat will continue.
    """
    builder = state.builder
    is_just_restored = builder.edit_state.restored_through >= builder.last_reply_position
    is_small = builder.total_tokens <= state.saving_mode.min_request_tokens
    if is_just_restored or is_small or freed_tokens < _MIN_FREED_TOKENS:
        return False
    if _is_cache_expired(builder, state.now):
        return True
    read_ratio, write_ratio = _get_cache_price_ratios(builder.model)
    new_positions = range(builder.last_reply_position, len(builder.history) + 1)
    cached_tokens = builder.total_tokens - sum(map(builder.get_tokens, new_positions))
    rewritten_tokens = cached_tokens - builder.preamble_tokens - freed_tokens
    rewrite_cost = (write_ratio - read_ratio) * rewritten_tokens
    resend_cost = read_ratio * _sum_resent_tokens(builder, freed_tokens)
    is_new_turn = builder.history[-1].role == "user"
    return (
        resend_cost
        >= (_NEW_TURN_COST_FACTOR if is_new_turn else _MID_TURN_COST_FACTOR) * rewrite_cost
    )


def _sum_resent_tokens(builder: RequestBuilder, stale_tokens: float) -> float:
    """Return the stale tokens summed over all requests since the last compaction.

    An earlier request is assumed to have had fewer stale tokens by as much as it was smaller.
    """
    resent_tokens = stale_tokens
    later_estimate = current_estimate = builder.total_estimate
    for message in reversed(builder.history):
        if message.reply and (estimate := message.reply.request.estimated_tokens):
            growth_tokens = (current_estimate - estimate) * builder.calibration.token_ratio
            if estimate > later_estimate or growth_tokens >= stale_tokens:
                break
            resent_tokens += stale_tokens - growth_tokens
            later_estimate = estimate
    return resent_tokens


def _is_cache_expired(builder: RequestBuilder, now: float) -> bool:
    message = builder.get_original(builder.last_reply_position)
    is_from_model = message.reply is not None and message.reply.is_from_model(builder.model)
    return not is_from_model or now - message.created_at > builder.model.cache_lifetime_s


def _get_cache_price_ratios(model: Model) -> tuple[float, float]:
    """Return the prices of a cache read and a cache write, relative to an uncached token."""
    if not (prices := model.prices):
        return _DEFAULT_CACHE_READ_RATIO, 1.0
    write_ratio = max(1.0, (prices.cache_write or 0) / prices.input)
    if prices.cache_read is None:
        return _DEFAULT_CACHE_READ_RATIO, write_ratio
    return prices.cache_read / prices.input, write_ratio
