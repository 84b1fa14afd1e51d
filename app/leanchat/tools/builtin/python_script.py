"""The `run_python` tool."""

import asyncio
from importlib import import_module

from pydantic import Field

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.groups import DATA_GROUP
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput


class RunPythonArguments(ToolArguments):
    """Run a Python script (part of the standard library, no I/O) to calculate, or to reduce many
    or large tool results. Each tool is a function with keyword arguments that returns text
    (run_sql: a list of dicts). You get only what it prints.
    """

    tool_name = "run_python"

    code: str = Field(max_length=1_000_000)


class RunPythonTool(BuiltInTool):
    """Runs a script. It has no effects of its own: each nested call declares its effects."""

    definition = ToolDefinition(
        schema=RunPythonArguments.create_tool_schema(),
        title=TranslatableString("Run scripts"),
        action_label=TranslatableString("Script"),
        group=DATA_GROUP,
        primary_argument="code",
        result_source="chat",
        is_scriptable=False,
    )

    def is_available(self, context: ToolContext) -> bool:
        return context.options.run_python and context.has_data_source

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        code = RunPythonArguments.parse_arguments(arguments).code

        async def execute_call() -> ToolOutput:
            await asyncio.to_thread(import_module, "pydantic_monty")  # Slow enough to block.
            from leanchat.tools.scripts.script_run import ScriptRun

            assert context.nested_caller
            return await ScriptRun(context.nested_caller, context).run_code(code)

        return PreparedCall(ApprovalPrompt(self.definition.title), [], execute_call)
