"""The MCP client. Only `session` and its imports load the SDK, which is slow to import."""
