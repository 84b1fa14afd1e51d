"""The stage that shortens oversized messages before the model first sees them."""

from leanchat.context import shortening
from leanchat.context.planning_state import PlanningState
from leanchat.core.edits import RetrievalEdit


def paginate_new_messages(state: PlanningState) -> None:
    """Paginate each new result over the result cap, and any new message that cannot fit at all."""
    builder = state.builder
    text_sizes = {
        position: shortening.compute_text_tokens(builder, position)
        for position in builder.unanswered_results
    }
    cap_tokens = state.budget.compute_result_cap(list(text_sizes.values()))
    for position, tokens in text_sizes.items():
        if tokens > cap_tokens and position not in builder.edit_state.paged:
            shortening.paginate_message(builder, position, cap_tokens)
    if state.is_over_token_limit:
        _truncate_oversized_messages(state)


def _truncate_oversized_messages(state: PlanningState) -> None:
    """Truncate each new or just restored message that exceeds `available_tokens` on its own."""
    builder, available_tokens = state.builder, state.budget.available_tokens
    for position in builder.list_unpinned_positions():
        rendered = builder.rendered[position]
        is_restored = rendered.is_result and position <= builder.edit_state.restored_through
        if position < builder.last_reply_position and not is_restored:
            continue
        has_retrieval = position in builder.edit_state.retrieved
        if has_retrieval and builder.get_tokens(position) > available_tokens:
            builder.apply_edit(RetrievalEdit(position))
        if builder.get_tokens(position) > available_tokens and rendered.has_file_media:
            # The text of a file may fit without its images.
            shortening.trim_message(builder, position, removes_media=True)
        if builder.get_tokens(position) > available_tokens:
            max_tokens = state.budget.page_tokens if rendered.is_result else available_tokens / 2
            shortening.truncate_message(builder, position, max_tokens)
