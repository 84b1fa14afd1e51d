"""The cards of the files that a turn made or links."""
