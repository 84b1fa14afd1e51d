"""The base classes of a built-in tool and of its arguments."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import JsonObject
from leanchat.core.request import ToolSchema
from leanchat.tools.builtin.path_policy import PathPolicy
from leanchat.tools.builtin.search_key_store import SearchKeyStore
from leanchat.tools.checkpoints.service import Checkpoints
from leanchat.tools.commands.service import CommandService
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition

T = TypeVar("T")


class ToolArguments(BaseModel):
    """The parameters of a built-in tool.

    A subclass's docstring is the tool's description. It is sent with every request, as are the
    field names and descriptions, so keep them short.
    """

    # Ignoring an unknown argument would run a call that the model did not intend.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    tool_name: ClassVar[str]

    @classmethod
    def create_tool_schema(cls) -> ToolSchema:
        """Return the schema for the model. To save tokens, it omits titles, defaults and limits."""
        json_schema = cls.model_json_schema()
        parameters = _simplify_schema(json_schema, json_schema.get("$defs", {}))
        return ToolSchema(cls.tool_name, " ".join(json_schema["description"].split()), parameters)

    @classmethod
    def parse_arguments(cls, arguments: JsonObject) -> Self:
        """Validate the `arguments` of a call. A null value counts as omitted."""
        values = {name: value for name, value in arguments.items() if value is not None}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            reasons = "; ".join(
                f"{'.'.join(map(str, details['loc']))[:60]}: {details['msg'].lower()}"
                for details in error.errors()[:5]
            )
            raise LeanchatError(
                f"{cls.tool_name} did not run ({reasons}). "
                f"Its arguments are {', '.join(cls.model_fields)}."
            ) from error


class BuiltInTool(ABC):
    """Implements `Tool`, and holds the dependencies that the registry gives to built-in tools."""

    definition: ToolDefinition

    def __init__(
        self,
        app_directories: Sequence[Path],
        checkpoints: Checkpoints,
        search_keys: SearchKeyStore,
        commands: CommandService,
    ) -> None:
        self._app_directories = app_directories
        self._checkpoints = checkpoints
        self._search_keys = search_keys
        self._commands = commands

    def is_available(self, context: ToolContext) -> bool:
        """Override this if the tool has a setting besides that of its group."""
        return True

    @abstractmethod
    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        """Validate `arguments` and declare the call's effects. See `Tool.prepare_call`."""

    async def close(self) -> None:  # noqa: B027
        """Override this if the tool keeps a process between calls."""

    async def _create_path_policy(self, context: ToolContext) -> PathPolicy:
        return await asyncio.to_thread(PathPolicy, context.options.folders, self._app_directories)


def _simplify_schema(schema: JsonObject, definitions: JsonObject) -> JsonObject:
    """Inline `definitions`, and keep only types, choices and the descriptions of fields."""
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]]
    simplified: JsonObject = {key: schema[key] for key in ("type", "enum") if key in schema}
    if "items" in schema:
        simplified["items"] = _simplify_schema(schema["items"], definitions)
    if "properties" in schema:
        simplified["properties"] = {
            name: _simplify_schema(field, definitions)
            for name, field in schema["properties"].items()
        }
    elif "description" in schema:
        simplified["description"] = schema["description"]
    if "required" in schema:
        simplified["required"] = schema["required"]
    return simplified


async def run_in_cancelable_thread(function: Callable[[threading.Event], T]) -> T:
    """Run `function` in a thread. Its argument is set on cancellation, so that it can return."""
    cancel_event = threading.Event()
    try:
        return await asyncio.to_thread(function, cancel_event)
    finally:
        cancel_event.set()
