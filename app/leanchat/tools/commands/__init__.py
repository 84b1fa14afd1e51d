"""Runs shell commands, in the foreground or the background, inside the sandbox or outside it."""
