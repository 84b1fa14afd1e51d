"""The results pane, which previews a file beside the chat."""
