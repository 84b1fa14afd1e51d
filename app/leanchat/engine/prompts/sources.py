"""The built-in prompt sources."""

from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files

from leanchat.core.messages import Message
from leanchat.engine.prompts.prompt_builder import PromptContext, PromptSource
from leanchat.tools.registry import ToolRegistry

BASE_INSTRUCTIONS = (files("leanchat.resources") / "prompts/system.txt").read_text("utf-8").strip()


def create_default_sources(tools: ToolRegistry) -> list[PromptSource]:
    """Return the sources of every chat, in the order in which their text is sent."""
    return [
        BaseInstructionsSource(),
        DirectoriesSource(),
        UserInstructionsSource(),
        DateSource(),
        UndoSource(tools),
    ]


class BaseInstructionsSource(PromptSource):
    """Leanchat's own system prompt."""

    async def get_instructions(self, context: PromptContext) -> str:
        return BASE_INSTRUCTIONS


class DirectoriesSource(PromptSource):
    """The directories that the file tools can read."""

    async def get_instructions(self, context: PromptContext) -> str:
        if not context.directories:
            return ""
        return f"The user's files are in: {', '.join(context.directories)}"


class UserInstructionsSource(PromptSource):
    """The instructions from the settings, the project and the chat."""

    async def get_instructions(self, context: PromptContext) -> str:
        return context.options.instructions


class DateSource(PromptSource):
    """The local date. As a note, it does not invalidate the cache at midnight."""

    async def get_notes(self, chat_id: str, history: Sequence[Message]) -> list[str]:
        today = datetime.now().astimezone().date()
        return [f"(Today is {today:%A}, {today.isoformat()}.)"]


class UndoSource(PromptSource):
    """The model's file changes that the user has undone or redone."""

    def __init__(self, tools: ToolRegistry) -> None:
        self._tools = tools

    async def get_notes(self, chat_id: str, history: Sequence[Message]) -> list[str]:
        if not any(message.calls for message in history):
            return []
        from leanchat.engine.prompts.undo_notes import list_undo_notes

        return await list_undo_notes(self._tools.checkpoints, history)
