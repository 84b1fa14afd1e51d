"""Text layout and painting: Markdown, syntax highlighting, formulas and shared shapes."""
