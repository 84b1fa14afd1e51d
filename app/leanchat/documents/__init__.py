"""Extracts text from documents and web pages, prepares images, and parses Markdown."""
