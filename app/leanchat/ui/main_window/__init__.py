"""The main window, which creates the feature packages' widgets and connects their signals."""
