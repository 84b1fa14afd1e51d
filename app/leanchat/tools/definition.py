"""The contract that every tool implements."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.parts import ImagePart, JsonObject, StoredFile, ToolResult
from leanchat.core.request import ToolSchema
from leanchat.tools.context import ToolContext
from leanchat.tools.result_details import ContentSource, DetailsRecord

if TYPE_CHECKING:
    from leanchat.tools.effects import ToolEffect
    from leanchat.tools.options import ToolOptions


class ToolGroup(Struct, frozen=True):
    """Related tools, which the window summarizes with one label."""

    label: str
    is_enabled: Callable[[ToolOptions], bool] = lambda options: True


class ScriptValue(Struct, frozen=True):
    """What a tool's function returns to a script."""

    value: object
    notes: Sequence[str] = ()
    """Appended to the script's output, because the model must see them."""


def _get_text_value(result: ToolResult) -> ScriptValue:
    return ScriptValue(result.text)


class ToolDefinition(Struct, frozen=True, kw_only=True):
    """Everything that the model, the front ends and the registry need to know about a tool."""

    schema: ToolSchema
    """The name, description and parameters that are sent to the model."""
    title: str
    """Names the tool in the tools picker, such as "Read files"."""
    action_label: str
    """Starts the description of a call, such as "Read"."""
    group: ToolGroup
    primary_argument: str = ""
    """The argument that follows `action_label`. Defaults to the first non-empty string."""
    message_ref_argument: str = ""
    """An argument that refers to a message, such as "m12". The transcript names that message."""
    writes_files: bool = False
    """Whether each call holds the chat's write lock while it is prepared, approved and executed.

    It does not cause an approval prompt; a `WriteEffect` does.
    """
    runs_child_chat: bool = False
    """Whether each call runs a child chat, which the window offers to open."""
    is_scriptable: bool = True
    """Whether `run_python` exposes the tool as a function."""
    convert_for_script: Callable[[ToolResult], ScriptValue] = _get_text_value
    is_polling: bool = False
    """Whether equal calls with equal results are expected, and so do not count as a loop."""
    result_source: ContentSource = "private"
    """Web requests need approval once a chat contains both "private" and "web" results."""

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def description(self) -> str:
        return self.schema.description

    @property
    def tokens(self) -> int:
        return self.schema.tokens


@dataclass(frozen=True)
class ToolOutput:
    """What an executed call returns. The registry converts it to a `ToolResult`."""

    text: str
    images: tuple[ImagePart, ...] = ()
    details: Sequence[DetailsRecord] = ()
    is_error: bool = False
    files: tuple[StoredFile, ...] = ()


class NotUndoableError(Exception):
    """A call that `auto` mode allowed did not run, because its checkpoint failed.

    The call is authorized again. The tool must have recorded the failure, so that it now prompts.
    """


class PreparedCall(Struct, frozen=True):
    """A validated call that has not had any effect yet."""

    preview: ApprovalPrompt
    """Shown if the policy prompts. One approval covers all `effects`, so it must show them all."""
    effects: Sequence[ToolEffect]
    execute_call: Callable[[], Awaitable[ToolOutput]]


class Tool(Protocol):
    """A tool declares the effects of each call, and never requests approval itself."""

    @property
    def definition(self) -> ToolDefinition: ...

    def is_available(self, context: ToolContext) -> bool:
        """Return whether the chat can use this tool, provided that its group is enabled."""

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        """Validate `arguments` and describe the call, without changing or sending anything.

        A `LeanchatError` from this method or from `execute_call` becomes a failed result, whose
        text the model reads.
        """
