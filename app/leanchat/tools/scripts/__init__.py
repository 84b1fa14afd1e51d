"""Runs the Python scripts of `run_python` in Monty, an interpreter without I/O."""
