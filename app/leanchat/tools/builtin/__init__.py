"""The built-in tools, which `catalog.py` registers, and the modules that they share."""
