"""Leanchat: a desktop client for chatting with models that use tools."""
