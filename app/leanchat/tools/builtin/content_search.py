"""Matches a model's regular expression against file contents. RE2 guarantees linear time."""

import os
import unicodedata
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, islice
from typing import Any

import re2

from leanchat.core.errors import LeanchatError
from leanchat.core.parts import FilePart
from leanchat.documents.file_reader import READ_FLAGS
from leanchat.documents.formats import EXTRACTED_SUFFIXES
from leanchat.documents.text_encoding import is_binary
from leanchat.system.resolved_paths import open_resolved_path
from leanchat.system.secret_detection import find_secret_line
from leanchat.tools.builtin.directory_walker import DirectoryWalker
from leanchat.tools.builtin.document_cache import extract_content
from leanchat.tools.builtin.literal_prefixes import extract_literal_prefixes
from leanchat.tools.builtin.lookalikes import expand_pattern
from leanchat.tools.builtin.path_policy import ResolvedPath
from leanchat.tools.builtin.skipped_paths import SkipReason

MAX_FILE_BYTES = 32_000_000
MAX_EXCERPT_BYTES = 240
MAX_PRESCAN_BYTES = 1_000_000
"""The content that is scanned for secrets whether it matches or not, so as to name those files.

Beyond it only matching files are scanned, and are dropped without being named: a note that
depended on the match would let a series of patterns reconstruct the secret.
"""

_Batch = list[tuple[str, os.DirEntry[str], bytes]]
"""The relative path, directory entry and UTF-8 content of each file."""

_BATCH_BYTES = 2_000_000
"""`bytes.join` releases the GIL only above one megabyte."""
_PREFETCH_BATCH_COUNT = 2
_FIRST_READ_BYTES = 65_536
_CARRIAGE_RETURN, _ESCAPE = b"\r\x1b"
"""Integers, which `in` finds in a small file several times faster than it finds `bytes`."""
_NO_FOLLOW_FLAG = getattr(os, "O_NOFOLLOW", 0)


class ContentSearch:
    """One search of text files and documents. A `pattern` without capitals is case-insensitive."""

    def __init__(
        self, pattern: str, matches_glob: Callable[[str], bool], walker: DirectoryWalker
    ) -> None:
        self._pattern = _compile_pattern(pattern)
        self._prefix_patterns = _compile_prefix_patterns(pattern)
        self._has_file_anchor = bool(re2.search(r"\\[Az]|\(\?\w*-", pattern))
        self._matches_glob = matches_glob
        self._walker = walker
        self._unreadable_paths: list[str] = []
        self._content_bytes = 0

    def search_text(self, name: str, text: str) -> Iterator[str]:
        """Yield the matching lines of one file, which the caller is authorized to read."""
        return self._format_matches(name, text.encode(errors="replace"))

    def search_directory(self, root: ResolvedPath) -> Iterator[str]:
        """Yield the matching lines of the files under `root`, except in files with a secret."""
        # RE2 releases the GIL, so batches are filtered while the next ones are read.
        with ThreadPoolExecutor(_PREFETCH_BATCH_COUNT, "search") as pool:
            futures = (pool.submit(self._filter_batch, batch) for batch in self._read_batches(root))
            pending_futures = deque(islice(futures, _PREFETCH_BATCH_COUNT))
            while pending_futures:
                future = pending_futures.popleft()
                pending_futures.extend(islice(futures, 1))
                for relative_path, entry, _ in future.result():
                    data = self._reread_content(entry)
                    if data is None or find_secret_line(data):
                        continue
                    name = root.format_child_name(relative_path)
                    # Checked last: it costs almost as much as reading a small file.
                    if self._walker.is_ignored(entry):
                        self._walker.skipped.add_path("ignored by Git", name)
                    else:
                        yield from self._format_matches(name, data)

    def list_notes(self) -> list[str]:
        notes = []
        if paths := self._unreadable_paths:
            notes.append(f"Too large or unreadable: {len(paths)} files, such as {paths[0]}.")
        if self._content_bytes > MAX_PRESCAN_BYTES:
            notes.append("Any file that holds a secret was skipped.")
        return notes

    def _read_batches(self, root: ResolvedPath) -> Iterator[_Batch]:
        batch: _Batch = []
        batch_bytes = 0
        for path, entry in self._walker.iterate_entries(root, self._matches_glob, for_reading=True):
            try:
                content = self._read_content(entry)
            except (OSError, LeanchatError):
                if not self._walker.is_ignored(entry):
                    self._unreadable_paths.append(root.format_child_name(path))
                continue
            if isinstance(content, str):
                self._walker.skipped.add_path(content, root.format_child_name(path))
                continue
            self._content_bytes += len(content)
            if self._content_bytes <= MAX_PRESCAN_BYTES and find_secret_line(content):
                self._walker.skipped.add_path("hidden or secret", root.format_child_name(path))
                continue
            batch.append((path, entry, content))
            batch_bytes += len(content)
            if batch_bytes > _BATCH_BYTES:
                yield batch
                batch, batch_bytes = [], 0
        yield batch

    def _filter_batch(self, batch: _Batch) -> _Batch:
        """Return the files of `batch` that may contain a match."""
        if prefix_patterns := self._prefix_patterns:
            file_count = len(batch)
            batch = _select_matching_files(batch, prefix_patterns)
            if len(batch) > file_count // 2:  # The prefixes are too common to be a useful filter.
                self._prefix_patterns = []
        # In the concatenated batch, `\A` and `\z` would not match at the boundaries of each file.
        return batch if self._has_file_anchor else _select_matching_files(batch, [self._pattern])

    def _reread_content(self, entry: os.DirEntry[str]) -> bytes | None:
        """Read a matching file again, with the check for links that is too slow for every file."""
        try:
            content = self._read_content(entry, open_resolved_path)
        except (OSError, LeanchatError):
            return None
        return None if isinstance(content, str) else content

    def _read_content(
        self, entry: os.DirEntry[str], opener: Callable[[str, int], int] = os.open
    ) -> bytes | SkipReason:
        """Return the text as UTF-8, or the reason to skip it. `os.read` is faster than `open`."""
        descriptor = opener(entry.path, READ_FLAGS | _NO_FOLLOW_FLAG)
        try:
            data = os.read(descriptor, _FIRST_READ_BYTES)
            is_large = len(data) == _FIRST_READ_BYTES
            is_document = entry.name.lower().endswith(EXTRACTED_SUFFIXES)
            if not is_document and is_binary(data):
                return "binary"
            if (is_document or is_large) and self._walker.is_ignored(entry):
                return "ignored by Git"
            if is_large:
                size_bytes = os.fstat(descriptor).st_size
                if size_bytes > MAX_FILE_BYTES:
                    raise LeanchatError(f"{entry.name} is too large to search.")
                data += os.read(descriptor, size_bytes)
        finally:
            os.close(descriptor)
        if not is_document and _is_plain_utf8(data):
            return (
                data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                if _CARRIAGE_RETURN in data
                else data
            )
        content = extract_content(entry.name, data, include_images=False)
        return content.text.encode(errors="replace") if isinstance(content, FilePart) else b""

    def _format_matches(self, name: str, data: bytes) -> Iterator[str]:
        """Yield `name:line_number: excerpt` for each matching line of `data`."""
        offset, line_number = 0, 1
        while offset < len(data) and (match := self._pattern.search(data, offset)):
            match_start = match.start()
            line_start = data.rfind(b"\n", 0, match_start) + 1
            if line_start == len(data):
                return
            line_end = data.find(b"\n", match_start)
            if line_end < 0:
                line_end = len(data)
            line_number += data.count(b"\n", offset, line_start)
            excerpt = _create_excerpt(data, line_start, line_end, match_start)
            yield f"{name}:{line_number}: {excerpt}"
            offset, line_number = line_end + 1, line_number + 1


def _is_plain_utf8(data: bytes) -> bool:
    """Return whether RE2 can search `data` without transcoding. ISO-2022-JP contains ESC."""
    if data.isascii():
        return _ESCAPE not in data
    try:
        return not data.decode().startswith("\ufeff")
    except UnicodeDecodeError:
        return False


def _compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_nl = options.never_capture = True
    options.case_sensitive = any(map(str.isupper, re2.sub(r"\\.", "", pattern)))
    try:
        re2.compile(pattern.encode(errors="replace"), options)  # An error quotes the pattern.
        return re2.compile(f"(?m){expand_pattern(pattern)}".encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")[:200]
        raise LeanchatError(
            f"That is no RE2 pattern, which has no look-around or back-reference: {reason}."
        ) from error


def _compile_prefix_patterns(pattern: str) -> list[Any]:
    options = re2.Options()
    options.case_sensitive = False
    # In Unicode, "s" and "k" have a third case variant, which disables RE2's prefix acceleration.
    options.encoding = re2.Options.Encoding.LATIN1
    prefixes = extract_literal_prefixes(unicodedata.normalize("NFC", pattern))
    return [re2.compile(expand_pattern(prefix).encode(), options) for prefix in prefixes]


def _select_matching_files(batch: _Batch, patterns: list[Any]) -> _Batch:
    """Return the files that match any of `patterns`, with one pass over the batch per pattern."""
    concatenated = b"\n".join([data for _, _, data in batch])
    end_offsets = list(accumulate([len(data) + 1 for _, _, data in batch]))
    matching_indices = set()
    for pattern in patterns:
        offset = 0
        while offset < len(concatenated) and (match := pattern.search(concatenated, offset)):
            index = bisect_right(end_offsets, match.start())
            matching_indices.add(index)
            offset = end_offsets[index]
    return [batch[index] for index in sorted(matching_indices)]


def _create_excerpt(data: bytes, line_start: int, line_end: int, match_start: int) -> str:
    start = line_start
    if line_end - line_start > MAX_EXCERPT_BYTES:
        start = max(line_start, match_start - MAX_EXCERPT_BYTES // 3)
    end = min(line_end, start + MAX_EXCERPT_BYTES)
    text = data[start:end].decode(errors="replace").strip()
    return f"{'…' if start > line_start else ''}{text}{'…' if end < line_end else ''}"
