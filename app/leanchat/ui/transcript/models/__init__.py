"""Converts messages and engine events into immutable rows. Contains no widgets."""
