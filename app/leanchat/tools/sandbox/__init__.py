"""Confines commands to the granted directories. `docs/permissions.md` states the guarantees."""
