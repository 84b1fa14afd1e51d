"""Startup and shutdown: the instance lock, running the event loop, and opening the engine."""
