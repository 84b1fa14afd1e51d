"""A scrolling list that has widgets only for its visible rows, and recycles them."""
