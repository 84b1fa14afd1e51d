"""The checklist that `update_plan` sets. A tool result stores it, so it follows the branch."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct, field

from leanchat.core.messages import Message

CHECKLIST_TOOL_NAME = "update_plan"

StepStatus = Literal["pending", "in_progress", "done"]

_STATUS_MARKERS: dict[StepStatus, str] = {"pending": "[ ]", "in_progress": "[>]", "done": "[x]"}


class ChecklistStep(Struct, frozen=True):
    """One line of a checklist."""

    text: str
    status: StepStatus


class Checklist(Struct, frozen=True):
    """A record of `ToolResult.details`. It replaces any earlier one, even if `steps` is empty."""

    steps: tuple[ChecklistStep, ...] = field(name="plan")

    @property
    def done_count(self) -> int:
        return sum(step.status == "done" for step in self.steps)

    def format_lines(self) -> list[str]:
        return [f"{_STATUS_MARKERS[step.status]} {step.text}" for step in self.steps]


def parse_checklist(message: Message) -> Checklist | None:
    """Return the checklist that `message` sets, or None if it sets none or it is malformed."""
    if message.role != "tool" or not (details := message.result.details) or "plan" not in details:
        return None
    try:
        return msgspec.convert(details, Checklist)
    except msgspec.ValidationError:
        return None


def find_checklist(history: Sequence[Message]) -> tuple[Message, Checklist] | None:
    """Return the current checklist of `history`, after the tool message that set it."""
    for message in reversed(history):
        if checklist := parse_checklist(message):
            return message, checklist
    return None
