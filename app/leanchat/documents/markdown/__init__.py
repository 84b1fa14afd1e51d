"""The Markdown dialect: `parser` renders safe HTML, and `blocks` splits a stream for layout."""
