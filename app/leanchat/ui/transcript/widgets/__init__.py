"""A `RowWidget` subclass for each kind of row content, and the controls that they share."""
