"""The settings file: its schema, parsing, and edits that preserve the formatting."""
