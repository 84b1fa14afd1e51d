"""The `ask_user` tool."""

from typing import Annotated

from pydantic import Field

from leanchat.core.approval import NO_USER_REASON, ApprovalDecision, ApprovalPrompt, FormField
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.core.text import format_single_line
from leanchat.engine.tools import LONG_WORK_GROUP
from leanchat.tools.builtin.base import ToolArguments
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput

MAX_QUESTION_CHARACTERS = 1000
MAX_CHOICE_COUNT = 10
MAX_CHOICE_CHARACTERS = 200

_FIELD_NAME = "answer"
_NO_ANSWER_ADVICE = (
    "Do not ask again. Go on with a safe assumption and state it, or end your reply with the "
    "question."
)


class AskUserArguments(ToolArguments):
    """Ask the user one question, only if you cannot go on without the answer. They pick from
    choices or type their own."""

    tool_name = "ask_user"

    question: str = Field(pattern=r"\S", max_length=MAX_QUESTION_CHARACTERS)
    choices: list[Annotated[str, Field(pattern=r"\S", max_length=MAX_CHOICE_CHARACTERS)]] = Field(
        default=[], max_length=MAX_CHOICE_COUNT
    )
    multiple: bool = Field(default=False, description="Allow several choices")


class AskUserTool:
    """Shows a form with one field. The answer is text for the model, and approves nothing."""

    definition = ToolDefinition(
        schema=AskUserArguments.create_tool_schema(),
        title=TranslatableString("Ask you questions"),
        action_label=TranslatableString("Question"),
        group=LONG_WORK_GROUP,
        primary_argument="question",
        result_source="chat",
    )

    def is_available(self, context: ToolContext) -> bool:
        return context.options.ask_user

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        parsed = AskUserArguments.parse_arguments(arguments)
        prompt = ApprovalPrompt(TranslatableString("The model asks"))
        choices = (format_single_line(choice, MAX_CHOICE_CHARACTERS) for choice in parsed.choices)
        field = FormField(
            _FIELD_NAME,
            parsed.question.strip(),
            tuple(dict.fromkeys(choices)),
            allows_multiple=parsed.multiple,
        )

        async def execute_call() -> ToolOutput:
            decision = ApprovalDecision("deny", NO_USER_REASON)
            if context.request_form:
                decision = await context.request_form(prompt, (field,))
            if answers := decision.answers.get(_FIELD_NAME):
                return ToolOutput("\n".join(["The user answered:", *answers]))
            reason = decision.reason or "The user skipped the question."
            return ToolOutput(f"{reason} {_NO_ANSWER_ADVICE}")

        return PreparedCall(prompt, [], execute_call)
