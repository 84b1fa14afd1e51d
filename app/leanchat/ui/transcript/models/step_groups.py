"""Collapses consecutive steps under a header row, with a nested group for omitted results."""

import itertools
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from leanchat.tools.result_details import FileChangeRecord, parse_details
from leanchat.ui.transcript.models.rows import (
    RowKey,
    StepGroupContent,
    ToolCallContent,
    TranscriptRow,
)
from leanchat.ui.transcript.models.view_state import ViewState

STEP_INDENT = 24
_FILE_OUTCOMES = ("changed", "undone")
_COUNTED_OUTCOMES = ("failed", "denied", "interrupted", *_FILE_OUTCOMES)


class StepRows(Struct):
    """The header row of one step, followed by its detail rows if it is expanded."""

    rows: list[TranscriptRow]
    duration_s: float = 0.0

    @property
    def call(self) -> ToolCallContent | None:
        content = self.rows[0].content
        return content if isinstance(content, ToolCallContent) else None


def build_step_group_rows(
    steps: list[StepRows],
    view_state: ViewState,
    *,
    is_run_active: bool,
    is_running: bool,
    has_changes_card: bool,
) -> list[TranscriptRow]:
    """`is_run_active` is true for every group of a running turn, `is_running` only for its last.

    With `has_changes_card`, the header counts no files: it knows only those of the file tools.
    """
    if len(steps) <= 2 and sum(bool(step.call) for step in steps) <= 1:
        # A header would be less informative than these few steps.
        return [row for step in steps for row in step.rows]
    key, header = _build_header("group", steps, view_state, is_run_active)
    if has_changes_card:
        counts = tuple(item for item in header.outcome_counts if item[0] not in _FILE_OUTCOMES)
        header = replace(header, outcome_counts=counts)
    duration_s = sum(step.duration_s for step in steps)
    rows = [TranscriptRow(key, replace(header, duration_s=duration_s, is_running=is_running))]
    if header.is_expanded:
        rows += map(indent_into_group, _group_omitted_results(steps, view_state))
    return rows


def indent_into_group(row: TranscriptRow) -> TranscriptRow:
    indent = row.indent + STEP_INDENT
    return TranscriptRow(row.key, row.content, row.gap, indent, True, row.estimated_height)


def is_group_key(key: RowKey) -> bool:
    return key.kind.endswith("group")


def _group_omitted_results(steps: list[StepRows], view_state: ViewState) -> Iterator[TranscriptRow]:
    """Nest consecutive cleared or summarized results, and the reasoning between them."""

    def can_nest(step: StepRows) -> bool:
        call = step.call
        if call and (not call.message_edit or call.message_edit.kind == "shortened"):
            return False
        # A step that the user is reading outside a nested group must not move into one.
        return view_state.held_indents.get(step.rows[0].key) != STEP_INDENT

    for is_nestable, group in itertools.groupby(steps, can_nest):
        remaining = list(group)
        call_indexes = [index for index, step in enumerate(remaining) if step.call]
        if is_nestable and len(call_indexes) > 1:
            end = call_indexes[-1] + 1
            nested, remaining = remaining[:end], remaining[end:]
            key, header = _build_header("nested group", nested, view_state)
            yield TranscriptRow(key, header)
            if header.is_expanded:
                for step in nested:
                    yield from (row._replace(indent=row.indent + STEP_INDENT) for row in step.rows)
        for step in remaining:
            yield from step.rows


def _build_header(
    group_kind: str, steps: list[StepRows], view_state: ViewState, is_run_active: bool = False
) -> tuple[RowKey, StepGroupContent]:
    """By default, a group is expanded during its run and while the user is reading a step of it."""
    step_keys = [step.rows[0].key for step in steps]
    first = step_keys[0]
    key = RowKey(first.position, f"{first.kind} {group_kind}", first.part_index)
    is_expanded_by_default = is_run_active or any(
        view_state.expanded_by_user.get(step_key) or step_key in view_state.held_indents
        for step_key in step_keys
    )
    return key, _count_steps(steps, view_state.expanded_by_user.get(key, is_expanded_by_default))


def _count_steps(steps: list[StepRows], is_expanded: bool) -> StepGroupContent:
    calls = [call for step in steps if (call := step.call)]
    edit_counts: Counter[str] = Counter(
        call.message_edit.kind for call in calls if call.message_edit
    )
    edit_counts.update("pending" for call in calls if call.is_removal_pending)
    outcomes = Counter(call.outcome for call in calls)
    results = (call.result.result for call in calls if call.result and not call.is_undone)
    changes = (parse_details(result, FileChangeRecord) for result in results)
    outcomes["changed"] = len({change.path for change in changes if change})
    return StepGroupContent(
        is_expanded,
        call_count=len(calls),
        edit_counts=tuple(edit_counts.items()),
        omitted_tokens=sum(call.tokens for call in calls if call.message_edit),
        outcome_counts=tuple(
            (name, outcomes[name]) for name in _COUNTED_OUTCOMES if outcomes[name]
        ),
    )
