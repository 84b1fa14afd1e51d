"""The stages that compare the request's size with the budget, and end planning early."""

from collections.abc import Callable

from leanchat.context.budget import MIN_CLEARING_FRACTION
from leanchat.context.compaction_cost import is_extract_cheaper
from leanchat.context.extracts.scope import ExtractScope
from leanchat.context.plan_creation import (
    create_overflow_plan,
    create_request_plan,
    create_snapshot,
)
from leanchat.context.planning_state import PlanningState
from leanchat.context.plans import OverflowPlan, RequestPlan
from leanchat.context.stale_messages import find_stale_messages
from leanchat.core.edits import EditCause


def apply_safety_margin(state: PlanningState) -> None:
    """Lower the budget if much of the request has only been estimated."""
    state.budget = state.budget.apply_safety_margin(state.builder.unreported_tokens)


def check_fixed_content(state: PlanningState) -> OverflowPlan | None:
    """Report an overflow before a summary is paid for, if what no edit can shrink is too large."""
    if state.is_over_token_limit:
        fixed_tokens = state.builder.preamble_tokens + state.builder.pinned_tokens
        if fixed_tokens > state.nominal_budget.limit_tokens:
            return create_overflow_plan(state)
    return None


def check_trigger(state: PlanningState) -> RequestPlan | None:
    """Return the request as it is, unless compaction is due."""
    if not (cause := _find_compaction_cause(state)):
        return create_request_plan(state, "client")
    state.cause, state.snapshot = cause, create_snapshot(state)
    return None


def check_final_size(state: PlanningState) -> OverflowPlan | None:
    """Report an overflow if the request is still too large."""
    return create_overflow_plan(state) if _is_too_large(state) else None


def _find_compaction_cause(state: PlanningState) -> EditCause | None:
    # On the native route, `delegate_clearing` has found the server's clearing insufficient.
    if state.previous_server_clearing or _is_too_large(state):
        return "limit"
    if state.saving_mode.uses_extracts:
        scope = ExtractScope(state)
        is_triggered = _is_worth_trigger(state, lambda: scope.freed_tokens)
        if not (is_triggered or is_extract_cheaper(state, scope.freed_tokens)):
            return None
        if scope.is_feasible:
            return "trigger" if is_triggered else "saving"
    is_due = _is_worth_trigger(state, lambda: sum(find_stale_messages(state).values()))
    return "trigger" if is_due else None


def _is_worth_trigger(state: PlanningState, estimate_freed_tokens: Callable[[], float]) -> bool:
    """Return whether the request exceeds the trigger, and compaction frees enough of that."""
    trigger_tokens = state.budget.trigger_tokens
    min_tokens = max(1, MIN_CLEARING_FRACTION * trigger_tokens)
    return state.builder.total_tokens > trigger_tokens and estimate_freed_tokens() >= min_tokens


def _is_too_large(state: PlanningState) -> bool:
    return state.is_over_token_limit or state.builder.exceeds_provider_limits()
