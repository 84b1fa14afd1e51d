"""Runs: the agent loop and the components that it is given."""
