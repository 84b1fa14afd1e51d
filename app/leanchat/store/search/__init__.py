"""Full-text search over messages, on an FTS5 index. `text_search.TextSearch` is the entry point."""
