"""Calls MCP tools with unusual names and schemas through the engine and the fake provider."""

import json

import pytest

from tests.support.fake_provider import APIS, FakeCall
from tests.support.mcp_servers.edge_case_server import create_edge_case_config

UNUSUAL_SCHEMA = {
    "$defs": {"node": {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}},
    "properties": {
        "maybe": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "tree": {"$ref": "#/$defs/node"},
        "fixed": {"const": "x"},
        "level": {"type": "integer", "enum": [1, 2]},
        "things": {"type": "array"},
    },
}
TOOLS = [
    {"name": "t" * 79 + "a", "inputSchema": UNUSUAL_SCHEMA},
    {"name": "t" * 79 + "b", "inputSchema": {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}},
    {"name": "files/read.文件"},
]


@pytest.mark.parametrize("api", APIS)
async def test_unusual_tool_names_and_schemas_work_on_every_provider(fake, home, open_chat, api):
    fake.write_settings(home, api)
    servers = {"1 文件 tools": create_edge_case_config(TOOLS=json.dumps(TOOLS))}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    driver = await open_chat()
    fake.queue_responses(
        lambda received: [FakeCall(name, {}) for name in driver.engine.tools.mcp.tools]
    )
    await driver.send_message("Use them all.")
    assert set(fake.requests[-1].results) == {f"{tool['name']} {{}}" for tool in TOOLS}
