"""Shows the next request: the usage ring, the Context pane and the View request dialog."""
