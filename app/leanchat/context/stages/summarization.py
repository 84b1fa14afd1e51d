"""The stages that end planning with a request for a summary."""

from leanchat.context.plan_creation import compute_request_size, create_snapshot
from leanchat.context.planning_state import PlanningState
from leanchat.context.plans import SummaryPlan
from leanchat.context.summarizer import Summarizer


def summarize_on_request(state: PlanningState) -> SummaryPlan | None:
    """Summarize all but the last reply, if the user has asked for that."""
    if state.force_summary and (summarizer := Summarizer(state, "user")).has_new_messages:
        return summarizer.plan_from_snapshot(create_snapshot(state))
    return None


def summarize_oldest_messages(state: PlanningState) -> SummaryPlan | None:
    """Summarize if the request is still above the target size."""
    assert state.snapshot, "`check_trigger` must run before this stage."
    total_tokens = state.builder.total_tokens
    if total_tokens > state.budget.target_tokens:
        summarizer = Summarizer(state, "limit")
        min_freed_tokens = 0 if state.is_over_token_limit else total_tokens / 5
        if summarizer.estimate_freed_tokens() > min_freed_tokens:
            return summarizer.plan_from_snapshot(state.snapshot)
    return None


def summarize_unanswered_results(state: PlanningState) -> SummaryPlan | None:
    """Summarize the latest calls and results too, if there are too many to fit even truncated."""
    builder = state.builder
    if not (state.is_over_token_limit and builder.unanswered_results):
        return None
    through = builder.unanswered_results[-1]
    summarizer = Summarizer(state, "limit", through)
    remaining_tokens = builder.total_tokens - summarizer.estimate_freed_tokens()
    if not summarizer.has_new_messages or remaining_tokens > state.budget.limit_tokens:
        return None
    builder.reset_edits()  # The summary is written from the untruncated text.
    size = compute_request_size(builder, state.nominal_budget)
    return Summarizer(state, "limit", through).plan_from_transcript(size)
