"""Drops signed reasoning once the request prefix that it was signed against has changed."""

from leanchat.context.request_builder import RequestBuilder
from leanchat.core.edits import DropReasoningEdit


def drop_invalidated_reasoning(builder: RequestBuilder) -> None:
    if builder.model.binds_reasoning and _has_prefix_changed(builder):
        builder.apply_edit(DropReasoningEdit(len(builder.history)))


def _has_prefix_changed(builder: RequestBuilder) -> bool:
    if not builder.get_sum("reasoning_tokens"):
        return False
    for position, rendered in reversed(builder.rendered.items()):
        if rendered.reasoning_tokens and (reply := builder.get_original(position).reply):
            if reply.request.prefix_hash != builder.compute_prefix_hash(end=position):
                return True
            if reply.is_complete:
                break  # Earlier reasoning was checked when this reply was requested.
    return False
