"""One call of `run_python`: exposes the chat's tools as functions, and collects the output."""

import asyncio
import re
from functools import partial
from typing import Any

import msgspec
from pydantic_monty import ExternalResult

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import JsonObject, ToolCall
from leanchat.core.text import format_single_line
from leanchat.tools.call_description import unwrap_call
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import ToolOutput
from leanchat.tools.nested_calls import NestedCaller
from leanchat.tools.scripts.interpreter import ScriptFunction, run_script

PROGRESS_CHARACTERS = 2000
MAX_TOOL_NOTES = 20


class ScriptRun:
    """Runs one script, whose tool calls go through `caller`."""

    def __init__(self, caller: NestedCaller, context: ToolContext) -> None:
        self._caller = caller
        self._report_progress = context.report_progress
        self._chunks: list[str] = []
        self._output_tail = ""
        self._tool_notes: dict[str, None] = {}

    async def run_code(self, code: str) -> ToolOutput:
        """Return what `code` printed, followed by any error."""
        error_text = ""
        try:
            await run_script(code, self._create_functions(), self._write_output)
        except LeanchatError as error:
            error_text = error.message
        output = "".join(self._chunks).removesuffix("\n")
        sections = [output, error_text, *self._list_notes(has_failed=bool(error_text))]
        text = "\n".join(filter(None, sections)) or "[The script printed nothing. Use print().]"
        return ToolOutput(text, is_error=bool(error_text))

    def _create_functions(self) -> dict[str, ScriptFunction]:
        names = self._caller.definitions
        # The name of an MCP tool may contain hyphens. An exact name overrides such an alias.
        aliases = {re.sub(r"\W", "_", name): name for name in names}
        aliases |= {name: name for name in [*names, "call_tool"] if name.isidentifier()}
        return {alias: partial(self._call_tool, name) for alias, name in aliases.items()}

    def _write_output(self, text: str) -> None:
        self._chunks.append(text)
        self._output_tail = (self._output_tail + text)[-PROGRESS_CHARACTERS:]
        self._report_progress(self._output_tail)

    async def _call_tool(
        self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> ExternalResult:
        try:
            call = unwrap_call(ToolCall("", name, self._bind_arguments(name, args, kwargs)))
        except TypeError as error:
            return {"exception": error}
        if call.name not in self._caller.definitions:
            return {"exception": NameError(f"A script cannot call a tool named {call.name!r}.")}
        result = await self._caller.call_tool(call)
        if result.is_error:
            return {"exception": RuntimeError(f"{call.name}: {result.text}")}
        convert_result = self._caller.definitions[call.name].convert_for_script
        converted = await asyncio.to_thread(convert_result, result)
        self._tool_notes |= dict.fromkeys(converted.notes)
        return {"return_value": converted.value}

    def _bind_arguments(
        self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> JsonObject:
        """Return the arguments as JSON. `args` take the order of the tool's parameters."""
        definition = self._caller.definitions.get(name)
        parameters = definition.schema.schema.get("properties", {}) if definition else {}
        positional = dict(zip(parameters, args, strict=False))
        if len(positional) < len(args) or positional.keys() & kwargs.keys():
            raise TypeError(f"Call {name} with keyword arguments.")
        try:
            arguments: JsonObject = msgspec.json.decode(msgspec.json.encode(positional | kwargs))
        except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
            raise TypeError(f"The arguments of {name} must be JSON values: {error}") from error
        return arguments

    def _list_notes(self, *, has_failed: bool) -> list[str]:
        """Return what the model must know of the nested calls, even if the script hid it."""
        results = [nested.result for nested in self._caller.finished_calls]
        errors = [result for result in results if result.is_error]
        notes = list(self._tool_notes)[:MAX_TOOL_NOTES]
        if errors and not has_failed:
            notes.append(
                f"[{len(errors)} of {len(results)} tool calls failed or were denied. The first: "
                f"{errors[0].name}: {format_single_line(errors[0].text, 200)}]"
            )
        if has_failed and (done_count := len(results) - len(errors)):
            notes.append(f"[Tool calls that finished before the error: {done_count}.]")
        return notes
