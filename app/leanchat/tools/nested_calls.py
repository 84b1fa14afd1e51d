"""Lets a running tool, such as `run_python`, call the other tools of its chat."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from leanchat.core.errors import LeanchatError
from leanchat.core.limits import MAX_TOOL_OUTPUT_BYTES
from leanchat.core.messages import Message
from leanchat.core.pagination import PageBudget
from leanchat.core.parts import NestedCall, ToolCall, ToolResult
from leanchat.core.text import iterate_leaves
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import Tool, ToolDefinition
from leanchat.tools.interruption import CallInterruptedError

MAX_NESTED_CALLS = 500
MAX_NESTED_BYTES = MAX_TOOL_OUTPUT_BYTES
"""Limits the arguments and results of all nested calls, which one message stores."""

_UNPAGED_BUDGET = PageBudget(MAX_TOOL_OUTPUT_BYTES, measure=len)
"""A nested result enters no request, so it is not split into pages."""


class NestedCaller:
    """Executes and records the nested calls of the call `parent_id`, one at a time."""

    def __init__(self, parent_id: str, tools: Mapping[str, Tool], context: ToolContext) -> None:
        self.finished_calls: list[NestedCall] = []
        self._parent_id = parent_id
        self._context = context
        self._tools = tools
        self._size_bytes = 0

    @cached_property
    def definitions(self) -> dict[str, ToolDefinition]:
        """The tools that can be called, by name."""
        definitions = (tool.definition for tool in self._tools.values())
        return {
            definition.name: definition for definition in definitions if definition.is_scriptable
        }

    async def call_tool(self, call: ToolCall) -> ToolResult:
        """Execute `call` under a new ID. Raises `LeanchatError` if it would exceed a limit."""
        self._size_bytes += sum(len(value) for _, value in iterate_leaves(call.arguments))
        if len(self.finished_calls) >= MAX_NESTED_CALLS:
            raise LeanchatError(f"A script can make at most {MAX_NESTED_CALLS} tool calls.")
        if self._size_bytes > MAX_NESTED_BYTES:
            raise LeanchatError(
                f"The tool calls of a script can transfer at most {MAX_NESTED_BYTES // 10**6} MB."
            )
        call = replace(call, id=f"{self._parent_id}.{len(self.finished_calls) + 1}")
        assert self._context.execute_nested_call
        try:
            result = await self._context.execute_nested_call(call, self._create_context())
        except CallInterruptedError as interruption:
            self.finished_calls.append(NestedCall(call, interruption.result))
            raise
        self.finished_calls.append(NestedCall(call, result))
        self._size_bytes += len(result.text) + sum(len(image.data) for image in result.images)
        return result

    def _create_context(self) -> ToolContext:
        """Add the earlier nested results to `history`, for the leak rules and read tracking."""
        results = (Message("tool", (nested.result,)) for nested in self.finished_calls)
        history = (*self._context.history, *results)
        return replace(self._context, history=history, page_budget=_UNPAGED_BUDGET, is_nested=True)
