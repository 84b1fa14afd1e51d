"""Records what tools change in the granted directories, for review, Undo and Redo."""
