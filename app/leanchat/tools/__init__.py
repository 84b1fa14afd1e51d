"""The tools that a model can call, their registry, and the approval policy."""
