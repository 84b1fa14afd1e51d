"""Application-specific widgets and state that more than one feature package uses."""
