"""Renders one branch of a chat as a Markdown or HTML document."""
