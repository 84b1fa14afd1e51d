"""Shows the planner the summary of each large attached table, in place of its rows."""

from collections.abc import Sequence
from dataclasses import replace

from leanchat.context.plan_cache import PlanCache
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart


def replace_large_tables(
    history: Sequence[Message], cache: PlanCache
) -> tuple[Sequence[Message], PlanCache]:
    """Return the history for a model that can call `run_sql`, and the cache for its plans."""
    indexes = [
        index
        for index, message in enumerate(history)
        if message.role == "user"
        for part in message.parts
        if isinstance(part, FilePart) and part.table_summary
    ]
    if not indexes:
        return history, cache
    messages = list(history)
    for index in indexes:
        messages[index] = cache.get_or_compute(_summarize_tables, history[index], is_edited=False)
    return messages, cache.table_summary_cache


def _summarize_tables(message: Message) -> Message:
    parts = (
        part.summarize_table() if isinstance(part, FilePart) else part for part in message.parts
    )
    return replace(message, parts=tuple(parts))
