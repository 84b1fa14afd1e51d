"""First-run setup of a connection and a default model."""
