"""Generic themed widgets, and the tasks that they own. They hold no chat or settings logic."""
