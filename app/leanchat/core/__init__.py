"""The data types and pure functions that all packages share. No module here performs I/O."""
