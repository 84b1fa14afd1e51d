"""Reads PDF files with PDFium, which is not thread-safe: use one thread of the worker process."""
