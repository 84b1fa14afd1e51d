"""Runs a real `ToolRegistry` without the engine, with a scripted user."""

import json

import psutil

from leanchat.core.approval import ApprovalDecision
from leanchat.core.messages import Message
from leanchat.core.parts import TextPart, ToolCall
from leanchat.system.directories import AppDirectories
from leanchat.system.keychain import Keychain
from leanchat.tools.context import ToolContext
from leanchat.tools.options import ToolOptions
from leanchat.tools.registry import ToolRegistry


class InMemoryKeyValueStore:
    """Implements `KeyValueStore`. Values pass through JSON, as they do in the database."""

    def __init__(self):
        self.values = {}

    async def get(self, key):
        return json.loads(self.values.get(key, "null"))

    async def set(self, key, value):
        self.values[key] = json.dumps(value)

    async def get_by_prefix(self, prefix):
        values = {key: await self.get(key) for key in self.values if key.startswith(prefix)}
        return {key: value for key, value in values.items() if value is not None}


class ToolHarness:
    """Calls tools in one chat, and records their results, approval prompts and progress."""

    def __init__(self, home, granted_directory):
        self.directories = AppDirectories.from_home(home)
        self.granted_directory = granted_directory
        self.key_values = InMemoryKeyValueStore()
        self.options = {"folders": (str(granted_directory),)}
        self.context_fields = {}
        self.chat_id = "chat-1"
        self.history = []
        self.decision = ApprovalDecision("once")
        """The response to every prompt, or an async function that takes the prompt."""
        self.prompts = []
        self.progress = []
        self._create_registry()

    def _create_registry(self):
        self.keychain = Keychain(self.directories)
        self.registry = ToolRegistry(self.directories, self.keychain, self.key_values, lambda: None)
        self.mcp = self.registry.mcp

    async def restart_registry(self):
        await self.registry.close()
        self._create_registry()

    @property
    def context(self):
        return ToolContext(
            self.chat_id,
            ToolOptions(**self.options),
            history=tuple(self.history),
            report_progress=self.progress.append,
            **self.context_fields,
        )

    async def _request_approval(self, prompt):
        self.prompts.append(prompt)
        return await self.decision(prompt) if callable(self.decision) else self.decision

    async def call_tool(self, name, /, **arguments):
        call = ToolCall("call-1", name, arguments)
        result = await self.registry.call_tool(call, self.context, self._request_approval)
        self.history.append(Message("tool", (result,)))
        return result

    async def call_expecting_success(self, name, /, **arguments):
        result = await self.call_tool(name, **arguments)
        assert result.outcome == "done", result.text
        return result.text

    async def call_expecting_error(self, name, /, **arguments):
        result = await self.call_tool(name, **arguments)
        assert result.outcome == "failed", result.text
        assert "unexpected" not in result.text
        return result.text

    async def list_tool_names(self):
        return [schema.name for schema in await self.registry.list_schemas(self.context)]

    def add_user_message(self, text):
        self.history.append(Message("user", (TextPart(text),)))

    def create_file(self, name, content=""):
        path = self.granted_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    async def start_servers(self, **server_configs):
        """Write `server_configs` to mcp.json, and return the statuses once none is starting."""
        self.directories.mcp_file.write_text(json.dumps({"mcpServers": server_configs}))
        await self.registry.start_servers()
        await self.mcp.wait_for_startup()
        return self.mcp.list_statuses()


def has_process_exited(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
