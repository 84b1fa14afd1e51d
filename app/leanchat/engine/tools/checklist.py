"""The `update_plan` tool."""

from pydantic import BaseModel, Field

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.checklist import CHECKLIST_TOOL_NAME, Checklist, ChecklistStep, StepStatus
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.core.text import format_single_line
from leanchat.engine.tools import LONG_WORK_GROUP
from leanchat.tools.builtin.base import ToolArguments
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput

MAX_STEP_COUNT = 20
MAX_STEP_CHARACTERS = 200


class StepArguments(BaseModel):
    """One item of `steps`."""

    text: str = Field(pattern=r"\S", max_length=MAX_STEP_CHARACTERS)
    status: StepStatus = "pending"


class UpdatePlanArguments(ToolArguments):
    """Set the checklist that you and the user see. Use it for work of 3 or more steps, and
    update it as you go. Send all steps each time."""

    tool_name = CHECKLIST_TOOL_NAME

    steps: list[StepArguments] = Field(max_length=MAX_STEP_COUNT)


class UpdatePlanTool:
    """Returns the checklist in the result's details. It has no effect that needs approval."""

    definition = ToolDefinition(
        schema=UpdatePlanArguments.create_tool_schema(),
        title=TranslatableString("Keep a plan"),
        action_label=TranslatableString("Update the plan"),
        group=LONG_WORK_GROUP,
        result_source="chat",
        is_scriptable=False,
    )

    def is_available(self, context: ToolContext) -> bool:
        return context.options.update_plan

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        checklist = Checklist(
            tuple(
                ChecklistStep(format_single_line(step.text, MAX_STEP_CHARACTERS), step.status)
                for step in UpdatePlanArguments.parse_arguments(arguments).steps
            )
        )

        async def execute_call() -> ToolOutput:
            text = f"Plan updated: {checklist.done_count} of {len(checklist.steps)} steps done."
            return ToolOutput(text, details=[checklist])

        return PreparedCall(ApprovalPrompt(self.definition.title), [], execute_call)
