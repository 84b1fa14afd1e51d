"""Builds extracts: the verbatim passages that replace the start of a chat, without a model call."""
