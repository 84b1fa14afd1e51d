"""A stage may apply any kind of edit."""

import pytest

from leanchat.context.plan_cache import PlanCache
from leanchat.context.request_builder import RequestBuilder
from leanchat.core.edits import (
    ClearEdit,
    DropReasoningEdit,
    PageEdit,
    PinEdit,
    RestoreEdit,
    SummaryEdit,
    UndoSummaryEdit,
)
from tests.context.simulated_chat import SimulatedChat


@pytest.mark.parametrize(
    "edit",
    [
        ClearEdit(5, "[Cleared]", "limit"),
        PageEdit(7, "[Part]"),
        DropReasoningEdit(7),
        SummaryEdit(5, "Newer."),
        UndoSummaryEdit(),
        PinEdit(3),
        RestoreEdit(7),
    ],
    ids=lambda edit: edit.kind,
)
def test_applied_edit_has_the_same_effect_as_a_stored_edit(edit):
    chat = SimulatedChat()
    chat.run_rounds(3, 1000, reasoning="Hm.")

    def create_builder(*edits):
        edits = (SummaryEdit(3, "Older."), *edits)
        return RequestBuilder(
            chat.history, edits, chat.model, "", (), PlanCache(), allows_recall=True
        )

    builder, expected = create_builder(), create_builder(edit)
    assert builder.build_messages() != expected.build_messages()

    builder.apply_edit(edit)

    assert builder.build_messages() == expected.build_messages()
    assert builder.total_tokens == pytest.approx(expected.total_tokens)
