"""Reads table files into DuckDB, and queries them.

`model` and `formatting` are for any process. The other modules run in a worker process.
"""
