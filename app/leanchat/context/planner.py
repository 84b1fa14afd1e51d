"""Decides what the next request contains, by running the compaction stages in order."""

from collections.abc import Sequence

from leanchat.context.budget import TokenBudget, compute_prompt_limit
from leanchat.context.options import ContextOptions
from leanchat.context.plan_cache import PlanCache
from leanchat.context.plan_creation import create_request_plan
from leanchat.context.planning_state import CompactionStage, PlanningState
from leanchat.context.plans import ContextPlan
from leanchat.context.request_builder import RequestBuilder
from leanchat.context.saving_modes import get_saving_mode
from leanchat.context.stages import (
    client_clearing,
    extraction,
    pagination,
    retrieval_removal,
    server_clearing,
    size_checks,
    summarization,
    truncation,
)
from leanchat.context.tool_deferral import split_tools
from leanchat.context.truncation_detection import apply_inferred_window
from leanchat.core.edits import ContextEdit, DropReasoningEdit
from leanchat.core.messages import Message
from leanchat.core.model import Model
from leanchat.core.request import ToolSchema

STAGES: tuple[CompactionStage, ...] = (
    pagination.paginate_new_messages,
    size_checks.apply_safety_margin,
    server_clearing.select_clearing_route,
    size_checks.check_fixed_content,
    summarization.summarize_on_request,
    retrieval_removal.remove_accumulated_retrievals,
    server_clearing.delegate_clearing,
    size_checks.check_trigger,
    # The remaining stages run only when compaction is due, from the least lossy to the most.
    retrieval_removal.remove_old_retrievals,
    extraction.compact_to_extract,
    client_clearing.clear_stale_results,
    client_clearing.trim_old_content,
    summarization.summarize_oldest_messages,
    retrieval_removal.remove_answered_retrievals,
    truncation.truncate_messages,
    summarization.summarize_unanswered_results,
    size_checks.check_final_size,
)


def plan_context(
    history: Sequence[Message],
    edits: Sequence[ContextEdit],
    options: ContextOptions,
    model: Model,
    system: str,
    tools: Sequence[ToolSchema],
    now: float,
    *,
    force_summary: bool = False,
    cache: PlanCache | None = None,
) -> ContextPlan:
    """Return the plan for the next request. Equal arguments give an equal plan.

    `force_summary` summarizes all but the last reply, even if the request fits. `cache` only
    saves time; pass the same one for every plan of a branch.
    """
    model = apply_inferred_window(model, history)
    limit_tokens = compute_prompt_limit(model)
    declared_tools, deferred_tools = split_tools(
        tools, limit_tokens if options.enabled else None, model.max_tool_count
    )
    if not options.enabled:
        # Dropped reasoning stays dropped, because the provider would reject its signatures.
        edits = [edit for edit in edits if isinstance(edit, DropReasoningEdit)]
    builder = RequestBuilder(
        history,
        edits,
        model,
        system,
        declared_tools,
        cache or PlanCache(),
        allows_recall=options.enabled and model.tools,
    )
    trigger_tokens = min(options.trigger, limit_tokens)
    budget = TokenBudget(model.window_tokens, limit_tokens, trigger_tokens, builder.preamble_tokens)
    state = PlanningState(
        builder=builder,
        options=options,
        saving_mode=get_saving_mode(options.saving, model),
        now=now,
        force_summary=force_summary,
        deferred_tools=deferred_tools,
        nominal_budget=budget,
        budget=budget,
    )
    if not options.enabled:
        return create_request_plan(state, "off")
    for run_stage in STAGES:
        if plan := run_stage(state):
            return plan
    return create_request_plan(state, "client")
