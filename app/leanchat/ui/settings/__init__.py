"""The settings pane and its pages."""
