"""Connects `run_sql` to the chat's files, and to the worker process that holds their tables."""
