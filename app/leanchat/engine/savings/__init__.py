"""Estimates what context management has saved, and what its other modes would cost."""
