"""Predicts what sending a plan would remove from the model's view, before it is sent."""

from collections.abc import Sequence

from leanchat.context.edit_state import NO_SERVER_CLEARING, EditState
from leanchat.context.plans import ContextPlan, RequestPlan, SummaryPlan
from leanchat.context.stages.server_clearing import select_oldest_results
from leanchat.core.edits import ContextEdit, PrefixEdit
from leanchat.core.messages import Message
from leanchat.core.request import ServerClearingReport


def predict_server_clearing(plan: RequestPlan) -> ServerClearingReport | None:
    """Return the report that the server is expected to send, or None off the native route."""
    if not (options := plan.request.server_clearing):
        return None
    freed_tokens = plan.uncleared_tokens - plan.size.total
    if freed_tokens < options.clear_at_least_tokens:
        return ServerClearingReport(0, 0)
    result_count = sum(message.role == "tool" for message in plan.request.messages)
    return ServerClearingReport(result_count - options.keep, freed_tokens)


def find_pending_results(
    history: Sequence[Message], edits: Sequence[ContextEdit], plan: ContextPlan
) -> list[int]:
    """Return the positions of the results that the model sees now, and that `plan` removes."""
    new_edits: tuple[ContextEdit, ...] = ()
    summarized_through = plan.through if isinstance(plan, SummaryPlan) else 0
    before = EditState(edits)
    if isinstance(plan, RequestPlan):
        new_edits = plan.edits
        report = predict_server_clearing(plan)
        if report and report.result_count > (before.server_clearing or NO_SERVER_CLEARING).results:
            result_count = sum(message.role == "tool" for message in history)
            new_edits += (select_oldest_results(history, report.result_count, result_count),)
    if not (new_edits or summarized_through):
        return []
    after = EditState((*edits, *new_edits))
    return [
        message.position
        for message in history
        if message.role == "tool"
        and message.position not in before.pinned
        and not _is_removed(before, message)
        and (message.position <= summarized_through or _is_removed(after, message))
    ]


def removes_content(
    history: Sequence[Message], edits: Sequence[ContextEdit], plan: ContextPlan
) -> bool:
    """Return whether `plan` clears a result, or replaces messages with a summary or an extract."""
    if not isinstance(plan, RequestPlan) or any(
        isinstance(edit, PrefixEdit) for edit in plan.edits
    ):
        return True
    return bool(find_pending_results(history, edits, plan))


def _is_removed(edit_state: EditState, message: Message) -> bool:
    message_edit = edit_state.get_message_edit(message)
    return message_edit is not None and message_edit.kind != "shortened"
