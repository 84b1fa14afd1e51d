"""Summarizes a large table file in the worker process. These functions block."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from leanchat.core.errors import LeanchatError
from leanchat.documents.tables.jobs import TableSummary, summarize_file
from leanchat.documents.tables.model import MAX_SUMMARY_TOKENS, TableSource
from leanchat.system.worker import run_job

log = logging.getLogger(__name__)


def summarize_table(
    name: str, data: bytes, max_tokens: float = MAX_SUMMARY_TOKENS
) -> TableSummary | None:
    """Return None if the file is not a readable table, so that its text is used instead."""
    with TemporaryDirectory(prefix="leanchat-") as directory_name:
        directory = Path(directory_name)
        path = directory / "table"
        path.write_bytes(data)
        source = TableSource(name, name, (), len(data))
        try:
            return run_job(summarize_file, source, path, directory, max_tokens, subject=name)
        except LeanchatError as error:
            log.info("A table file has no summary: %s", type(error).__name__)
            return None
