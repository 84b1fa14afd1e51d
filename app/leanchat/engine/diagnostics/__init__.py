"""The checks of `leanchat doctor`."""
