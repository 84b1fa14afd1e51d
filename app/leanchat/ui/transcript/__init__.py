"""The transcript: the scrolling view of one chat.

`models` turns messages and engine events into rows, `virtual_list` keeps a widget for each visible
row, `widgets` has a widget class for each kind of row, and `rendering` draws their text.
`TranscriptView` connects them.
"""
