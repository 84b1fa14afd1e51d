"""The stages that clear old content on the client.

An edit invalidates the provider's prompt cache from its position onward, so all stale content is
cleared in one pass.
"""

from leanchat.context import stale_messages
from leanchat.context.planning_state import PlanningState
from leanchat.context.request_builder import RequestBuilder, find_turn_start
from leanchat.context.shortening import trim_message
from leanchat.core.edits import DropReasoningEdit

_NEAR_TRIGGER_FRACTION = 0.7
_TRIMMED_FRACTION = 0.12
"""Only the oldest arguments are shortened: the model often quotes what it has written."""
_MIN_TRIMMED_TOKENS = 2000


def clear_stale_results(state: PlanningState) -> None:
    """Clear all but the newest results, or every answered result if the limit requires it."""
    builder = state.builder
    stale_messages.switch_to_client_route(builder)
    stale = stale_messages.find_stale_messages(state)
    if builder.total_tokens - sum(stale.values()) > state.budget.limit_tokens:
        stale |= stale_messages.find_answered_results(builder)
    stale_messages.clear_messages(builder, stale, state.cause)
    _trim_oldest_arguments(state)


def _trim_oldest_arguments(state: PlanningState) -> None:
    """Shorten the oldest long call arguments, if they keep the request near the trigger."""
    builder = state.builder
    if builder.total_tokens <= _NEAR_TRIGGER_FRACTION * state.budget.trigger_tokens:
        return
    stale = stale_messages.find_stale_messages(state, includes_all_content=True)
    positions = sorted(position for position in stale if builder.get_original(position).calls)
    oldest_count = int(_TRIMMED_FRACTION * len(positions))
    oldest = {position: stale[position] for position in positions[:oldest_count]}
    if sum(oldest.values()) >= _MIN_TRIMMED_TOKENS:
        stale_messages.clear_messages(builder, oldest, state.cause)


def trim_old_content(state: PlanningState) -> None:
    """Remove long call arguments, media and old reasoning, near a limit."""
    builder = state.builder
    if builder.total_tokens > state.budget.target_tokens or builder.exceeds_provider_limits():
        stale = stale_messages.find_stale_messages(state, includes_all_content=True)
        stale_messages.clear_messages(builder, stale, "limit")
        _drop_old_reasoning(builder)
        _enforce_media_limits(builder)


def _drop_old_reasoning(builder: RequestBuilder) -> None:
    """Keep the current turn's reasoning, which providers need to continue after a tool call."""
    end = next(iter(builder.unanswered_results), None)
    turn_start = find_turn_start(builder.history[:end])
    items = builder.rendered.items()
    if any(rendered.reasoning_tokens for position, rendered in items if position < turn_start):
        builder.apply_edit(DropReasoningEdit(turn_start))


def _enforce_media_limits(builder: RequestBuilder) -> None:
    """Omit images and PDF page images, oldest first, until the provider's limits are met."""
    for position in builder.list_unpinned_positions():
        rendered = builder.rendered[position]
        if (rendered.image_count or rendered.pdf_page_count) and builder.exceeds_provider_limits():
            trim_message(builder, position, removes_media=True)
