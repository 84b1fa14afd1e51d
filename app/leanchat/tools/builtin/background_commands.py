"""The `read_command_output` and `stop_command` tools."""

import asyncio
import time

from pydantic import Field

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.groups import COMMANDS_GROUP
from leanchat.tools.commands.service import BackgroundCommand
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput

MAX_WAIT_S = 600
POLL_INTERVAL_S = 0.1


class ReadCommandOutputArguments(ToolArguments):
    """Read a background command's new output, waiting up to wait_s for some."""

    tool_name = "read_command_output"

    command_id: str
    wait_s: float = Field(1, ge=0)


class ReadCommandOutputTool(BuiltInTool):
    """Returns what a background command has printed since the previous call, and its status."""

    definition = ToolDefinition(
        schema=ReadCommandOutputArguments.create_tool_schema(),
        title=TranslatableString("Read background commands"),
        action_label=TranslatableString("Read output of"),
        group=COMMANDS_GROUP,
        primary_argument="command_id",
        is_polling=True,
    )

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        parsed = ReadCommandOutputArguments.parse_arguments(arguments)
        command = self._commands.get_command(context.chat_id, parsed.command_id)

        async def execute_call() -> ToolOutput:
            deadline = time.monotonic() + min(parsed.wait_s, MAX_WAIT_S)
            while command.is_running and time.monotonic() < deadline:
                await asyncio.wait([command.task], timeout=POLL_INTERVAL_S)
                if command.output.has_unread_output:
                    break
            return await _take_output(command)

        return PreparedCall(ApprovalPrompt(self.definition.title), [], execute_call)


class StopCommandArguments(ToolArguments):
    """Stop a background command."""

    tool_name = "stop_command"

    command_id: str


class StopCommandTool(BuiltInTool):
    """Kills a background command, and returns its unread output."""

    definition = ToolDefinition(
        schema=StopCommandArguments.create_tool_schema(),
        title=TranslatableString("Stop background commands"),
        action_label=TranslatableString("Stop command"),
        group=COMMANDS_GROUP,
        primary_argument="command_id",
    )

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        parsed = StopCommandArguments.parse_arguments(arguments)
        command = self._commands.get_command(context.chat_id, parsed.command_id)

        async def execute_call() -> ToolOutput:
            await self._commands.stop_commands([command], "Stopped.")
            return await _take_output(command)

        return PreparedCall(ApprovalPrompt(self.definition.title), [], execute_call)


async def _take_output(command: BackgroundCommand) -> ToolOutput:
    is_running = command.is_running
    if not (is_running or command.task.cancelled()):
        command.task.result()
    data, dropped_byte_count = command.output.take_unread_output()
    text = (await asyncio.to_thread(command.output.decode_output, data)).rstrip("\n")
    notes = command.execution.list_notes(text)
    if is_running:
        notes = ["Still running." if text else "Still running, with no new output.", *notes]
    elif not (command.execution.exit_code or command.execution.termination_note):
        notes = ["Exit code 0.", *notes]
    lines = (
        [f"[{dropped_byte_count:,} bytes of output were dropped.]"] if dropped_byte_count else []
    )
    return ToolOutput("\n".join(filter(None, [*lines, text, *(f"[{note}]" for note in notes)])))
