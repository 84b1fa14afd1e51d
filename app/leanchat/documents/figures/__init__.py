"""Draws Vega-Lite charts and Mermaid diagrams as images, without network or file access."""
