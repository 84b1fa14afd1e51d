"""Import and export of chats. `importer` and `exporter` are the entry points."""
