"""Creates the final plan from a `PlanningState`, with the size breakdown that the user sees."""

from leanchat.context.budget import TokenBudget, compute_max_output_tokens
from leanchat.context.planning_state import PlanningState, RequestSnapshot
from leanchat.context.plans import (
    ClearingRoute,
    OverflowPlan,
    RequestPlan,
    RequestSize,
    ServerClearingPlan,
)
from leanchat.context.reasoning_signatures import drop_invalidated_reasoning
from leanchat.context.request_builder import RequestBuilder
from leanchat.core.edits import PageEdit, get_shortened_position
from leanchat.core.errors import Remedy
from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import RequestMetrics
from leanchat.core.request import ModelRequest
from leanchat.core.tokens import format_token_count


def create_request_plan(
    state: PlanningState, route: ClearingRoute, clearing: ServerClearingPlan | None = None
) -> RequestPlan:
    builder = state.builder
    drop_invalidated_reasoning(builder)
    size = compute_request_size(builder, state.nominal_budget, clearing)
    prompt_tokens: float = size.total
    if clearing:
        # The server's own count may be just under the trigger, in which case it clears nothing.
        prompt_tokens = max(size.total, min(builder.total_tokens, clearing.options.trigger_tokens))
    output_tokens = compute_max_output_tokens(
        builder.model, prompt_tokens, builder.unreported_tokens
    )
    request = ModelRequest(
        builder.model,
        builder.build_messages(),
        builder.system,
        builder.tools,
        server_clearing=clearing.options if clearing else None,
        max_output_tokens=None if route == "off" else output_tokens,
    )
    input_edits = [
        edit
        for edit in builder.new_edits
        if (position := get_shortened_position(edit))
        and position > builder.last_reply_position
        and builder.get_original(position).role == "user"
    ]
    unmanaged_tokens = size.unmanaged if size.cleared else 0
    return RequestPlan(
        request,
        tuple(builder.new_edits),
        RequestMetrics(builder.total_estimate, unmanaged_tokens, builder.compute_prefix_hash()),
        size,
        route,
        deferred_tools=state.deferred_tools,
        shortens_input=bool(input_edits),
        shortens_input_text=any(isinstance(edit, PageEdit) for edit in input_edits),
        uncleared_tokens=round(builder.total_tokens),
    )


def create_snapshot(state: PlanningState) -> RequestSnapshot:
    builder, clearing = state.builder, state.previous_server_clearing
    drop_invalidated_reasoning(builder)
    options = clearing.options if clearing and builder.edit_state.server_clearing else None
    request = ModelRequest(
        builder.model, builder.build_messages(), builder.system, builder.tools, options
    )
    latest = range(builder.last_reply_position, len(builder.history) + 1)
    return RequestSnapshot(
        None if builder.exceeds_provider_limits() else request,
        compute_request_size(builder, state.nominal_budget, clearing),
        builder.total_tokens - (clearing.freed_tokens if clearing else 0),
        {
            position: builder.get_tokens(position)
            for position in latest
            if position in builder.rendered
        },
    )


def compute_request_size(
    builder: RequestBuilder, budget: TokenBudget, clearing: ServerClearingPlan | None = None
) -> RequestSize:
    ratio = builder.calibration.token_ratio
    system = round(builder.system_estimate * ratio + builder.calibration.overhead_tokens)
    tools = round(builder.tools_estimate * ratio)
    margin_tokens = sum(
        builder.get_tokens(position) - builder.rendered[position].tokens * ratio
        for position in builder.unanswered_results
    )
    result_tokens = builder.get_sum("result_tokens") * ratio + margin_tokens
    results = round(result_tokens - (clearing.freed_result_tokens if clearing else 0))
    total = round(builder.total_tokens - (clearing.freed_tokens if clearing else 0))
    messages = max(0, total - system - tools - results)
    omitted_tokens = max(0, builder.get_sum("omitted_tokens")) * ratio
    return RequestSize(
        system=system,
        tools=tools,
        messages=messages,
        results=results,
        cleared=round(omitted_tokens + _get_server_cleared_tokens(builder, clearing)),
        total=system + tools + messages + results,
        window=budget.window_tokens,
        trigger=budget.trigger_tokens,
        limit=budget.limit_tokens,
        retrieved=round(builder.get_sum("retrieved_tokens") * ratio),
    )


def _get_server_cleared_tokens(
    builder: RequestBuilder, clearing: ServerClearingPlan | None
) -> float:
    """Prefer the server's reported count, if `clearing` covers the same results as last time."""
    if not clearing:
        return 0
    previous = builder.edit_state.server_clearing
    if previous and clearing.options.keep == builder.get_sum("is_result") - previous.results:
        return previous.tokens
    return clearing.freed_tokens


def create_overflow_plan(state: PlanningState) -> OverflowPlan:
    """Return a plan whose message names the largest part of the request, and the remedy."""
    size = compute_request_size(state.builder, state.budget)
    if size.total <= size.limit:
        message = TranslatableString(
            "The pinned results hold more images or data than this model takes in one request. "
            "Unpin some of them."
        )
        return OverflowPlan(message, "context", size)
    pinned_tokens = round(state.builder.pinned_tokens)
    unpinned_tokens = size.messages + size.results - pinned_tokens
    fixed_tokens: dict[Remedy, int] = {
        "context": pinned_tokens,
        "settings": size.system,
        "tools": size.tools,
    }
    remedy, tokens = max(fixed_tokens.items(), key=lambda item: item[1])
    if sum(fixed_tokens.values()) <= size.limit < size.total - tokens and unpinned_tokens > tokens:
        remedy, tokens = "model", unpinned_tokens
    return OverflowPlan(_format_overflow_message(remedy, tokens, size.limit), remedy, size)


def _format_overflow_message(remedy: Remedy, tokens: int, limit_tokens: int) -> TranslatableString:
    values = {"tokens": format_token_count(tokens), "limit": format_token_count(limit_tokens)}
    match remedy:
        case "context":
            return TranslatableString(
                "The pinned results take {tokens} tokens, and this model has room for {limit} in "
                "all. Unpin some, or choose a model with a larger window.",
                **values,
            )
        case "settings":
            return TranslatableString(
                "The instructions take {tokens} tokens, and this model has room for {limit} in "
                "all. Shorten them, or choose a model with a larger window.",
                **values,
            )
        case "tools":
            return TranslatableString(
                "The tool definitions take {tokens} tokens, and this model has room for {limit} in "
                "all. Switch some tools off, or choose a model with a larger window.",
                **values,
            )
    return TranslatableString(
        "Even shortened, the latest step takes {tokens} tokens, and this model has room for "
        "{limit} in all. Choose a model with a larger window.",
        **values,
    )
