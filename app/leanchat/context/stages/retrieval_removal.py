"""The stages that remove retrieved passages, which a later message can retrieve again."""

from leanchat.context.planning_state import PlanningState
from leanchat.context.request_builder import RequestBuilder, find_turn_start
from leanchat.core.edits import RetrievalEdit

_MAX_ACCUMULATED_TOKENS = 8000


def remove_accumulated_retrievals(state: PlanningState) -> None:
    """Remove old retrievals once they are worth a cache miss. A server clears only tool results."""
    builder, clearing = state.builder, state.previous_server_clearing
    if builder.get_sum("retrieved_tokens") > _MAX_ACCUMULATED_TOKENS:
        freed_tokens = clearing.freed_tokens if clearing else 0
        if builder.total_tokens - freed_tokens > state.budget.trigger_tokens:
            remove_old_retrievals(state)


def remove_old_retrievals(state: PlanningState) -> None:
    """Remove the retrievals of earlier turns, since compaction invalidates the cache anyway."""
    _remove_retrievals(state.builder, end=find_turn_start(state.builder.history))


def remove_answered_retrievals(state: PlanningState) -> None:
    """Remove every retrieval that a reply follows, before any message is truncated."""
    if state.is_over_token_limit:
        _remove_retrievals(state.builder, end=len(state.builder.history))


def _remove_retrievals(builder: RequestBuilder, end: int) -> None:
    for position in list(builder.edit_state.retrieved):
        if position < end:
            builder.apply_edit(RetrievalEdit(position))
