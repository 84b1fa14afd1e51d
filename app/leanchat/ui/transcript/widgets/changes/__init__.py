"""The card and the review of the files that a turn changed."""
