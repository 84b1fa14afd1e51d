"""Reads Office, OpenDocument, RTF and EPUB files as Markdown.

anydoc converts documents and presentations, and calamine reads the values of workbooks. The module
of each format adds what they drop, mostly by annotating the source before the conversion.
"""
