"""The rendered messages of a request, with running totals of their sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import attrgetter
from typing import Literal, assert_never, get_args

from leanchat.context.edit_state import SUMMARY_POSITION
from leanchat.context.rendered_message import ModelKey, RenderedMessage
from leanchat.core.edits import (
    ClearEdit,
    ContextEdit,
    DropReasoningEdit,
    ExtractEdit,
    PageEdit,
    PinEdit,
    RestoreEdit,
    RetrievalEdit,
    ServerClearEdit,
    SummaryEdit,
    TrimEdit,
    UndoSummaryEdit,
)
from leanchat.core.messages import Message

SummedField = Literal[
    "tokens",
    "is_result",
    "result_tokens",
    "reasoning_tokens",
    "omitted_tokens",
    "retrieved_tokens",
    "server_result_tokens",
    "server_input_tokens",
    "image_count",
    "pdf_page_count",
    "pdf_bytes",
    "opaque_part_count",
    "size_bytes",
    "checksum",
]
"""The fields of `RenderedMessage` that `TokenTotals` sums."""


@dataclass
class TokenTotals:
    """Updates the sums as messages are replaced, instead of iterating over the whole request."""

    rendered: dict[int, RenderedMessage]
    """By position, in request order."""
    sums: dict[SummedField, int]

    @classmethod
    def from_messages(cls, rendered: dict[int, RenderedMessage]) -> "TokenTotals":
        fields = get_args(SummedField)
        return cls(
            rendered, {name: sum(map(attrgetter(name), rendered.values())) for name in fields}
        )

    def copy(self) -> "TokenTotals":
        return TokenTotals(self.rendered.copy(), self.sums.copy())

    def set_message(self, position: int, rendered: RenderedMessage) -> None:
        previous = self.rendered.get(position)
        self.rendered[position] = rendered
        for name in self.sums:
            self.sums[name] += getattr(rendered, name) - getattr(previous, name, 0)

    def get_sum_before(self, name: SummedField, end: int) -> int:
        later_positions = takewhile(lambda position: position >= end, reversed(self.rendered))
        later_sum = sum(getattr(self.rendered[position], name) for position in later_positions)
        return self.sums[name] - later_sum

    def find_affected_positions(self, edit: ContextEdit) -> list[int] | None:
        """Return the positions to render again, or None if `edit` may add or remove messages."""
        match edit:
            case ClearEdit() | PageEdit() | TrimEdit() | RetrievalEdit():
                return [edit.target] if edit.target in self.rendered else []
            case DropReasoningEdit():
                positions = takewhile(
                    lambda position: not self.rendered[position].inputs.drops_reasoning,
                    reversed(self.rendered),
                )
                return [position for position in positions if position != SUMMARY_POSITION]
            case ServerClearEdit():
                return []
            case SummaryEdit() | ExtractEdit() | UndoSummaryEdit() | PinEdit() | RestoreEdit():
                return None
            case _:
                assert_never(edit)


@dataclass(frozen=True)
class TotalsSnapshot:
    """The totals of an earlier plan, and the inputs that they were computed from."""

    totals: TokenTotals
    last_message: Message
    edits: tuple[ContextEdit, ...]
    model_key: ModelKey

    def find_outdated_positions(
        self, history: Sequence[Message], edits: Sequence[ContextEdit], model_key: ModelKey
    ) -> list[int] | None:
        """Return the positions that are new or newly edited, or None if `totals` is unusable."""
        message_count, edit_count = self.last_message.position, len(self.edits)
        if (
            model_key != self.model_key
            or len(history) < message_count
            or history[message_count - 1] is not self.last_message
            or tuple(edits[:edit_count]) != self.edits
        ):
            return None
        positions = list(range(message_count + 1, len(history) + 1))
        for edit in edits[edit_count:]:
            affected_positions = self.totals.find_affected_positions(edit)
            if affected_positions is None:
                return None
            positions += affected_positions
        return positions
