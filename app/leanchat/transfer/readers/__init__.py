"""Reads exports from disk and parses their chats, without access to the store."""
