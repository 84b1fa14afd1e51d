"""Caches what the worker extracted from a file, so that each page or search need not repeat it."""

import threading
from contextlib import suppress
from dataclasses import replace

from cachetools import LRUCache

from leanchat.core.parts import Attachment, FilePart
from leanchat.documents.attachments import needs_worker, parse_file
from leanchat.documents.formats import get_suffix
from leanchat.tools.builtin.read_tracking import compute_digest

MAX_CACHE_SIZE = 32_000_000
"""In characters of text plus bytes of images."""


def _measure_file(file: FilePart) -> int:
    return len(file.text) + sum(len(image.data) for image in file.images)


_files: LRUCache[tuple[str, str, bool], FilePart] = LRUCache(MAX_CACHE_SIZE, _measure_file)
_cache_lock = threading.Lock()


def extract_content(name: str, data: bytes, *, include_images: bool = True) -> Attachment:
    if not needs_worker(name, data):
        return parse_file(name, data)
    key = compute_digest(data), get_suffix(name), include_images
    with _cache_lock:
        file = _files.get(key)
    if file is not None:
        return replace(file, name=name)
    content = parse_file(name, data, include_images=include_images)
    if isinstance(content, FilePart):
        with _cache_lock, suppress(ValueError):  # Raised for a file larger than the whole cache.
            _files[key] = replace(content, data=b"")
    return content
