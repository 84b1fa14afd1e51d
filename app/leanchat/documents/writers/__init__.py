"""Converts Markdown to Word, Excel, PowerPoint and PDF files."""
