"""Connections to providers, and the models that they serve."""
