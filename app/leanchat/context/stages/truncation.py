"""The stage that truncates messages when clearing and summarizing cannot free enough."""

from leanchat.context.planning_state import PlanningState
from leanchat.context.request_builder import RequestBuilder
from leanchat.context.shortening import MIN_FREED_TOKENS, truncate_message
from leanchat.core.edits import DropReasoningEdit
from leanchat.core.excerpts import compute_common_cap


def truncate_messages(state: PlanningState) -> None:
    """Truncate the largest messages: answered ones first, and new user messages last."""
    if not state.is_over_token_limit:
        return
    builder, budget = state.builder, state.budget
    if builder.get_sum("reasoning_tokens") > budget.available_tokens / 4:
        builder.apply_edit(DropReasoningEdit(len(builder.history)))
    answered, unanswered, user_input = list[int](), list[int](), list[int]()
    for position in builder.list_unpinned_positions():
        if position <= builder.last_reply_position:
            answered.append(position)
        elif builder.get_original(position).role == "user":
            user_input.append(position)
        else:
            unanswered.append(position)
    for positions, target_tokens in (
        (answered, budget.target_tokens),
        (unanswered, budget.target_tokens),
        (user_input, budget.limit_tokens - MIN_FREED_TOKENS),  # Loses no more than necessary.
    ):
        if state.is_over_token_limit:
            _truncate_to_common_cap(builder, positions, builder.total_tokens - target_tokens)
        for position in sorted(positions, key=builder.get_tokens, reverse=True):
            if state.is_over_token_limit:
                truncate_message(builder, position, 0)


def _truncate_to_common_cap(
    builder: RequestBuilder, positions: list[int], excess_tokens: float
) -> None:
    sizes = {position: builder.get_tokens(position) for position in positions}
    cap_tokens = compute_common_cap(list(sizes.values()), sum(sizes.values()) - excess_tokens)
    for position, tokens in sizes.items():
        if tokens > cap_tokens:
            truncate_message(builder, position, cap_tokens)
