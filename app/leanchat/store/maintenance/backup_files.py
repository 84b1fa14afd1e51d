"""Opens a backup of any released format as a store, without changing the file."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from leanchat.core.store_errors import DamagedStoreError
from leanchat.store import schema
from leanchat.store.connection_pool import create_private_file, get_journal_path, open_immutable
from leanchat.store.error_mapping import translate_errors
from leanchat.store.locks import MaintenanceLock
from leanchat.store.migration import apply_migrations
from leanchat.store.store import Store


@contextlib.contextmanager
def open_backup(path: Path, lock: MaintenanceLock) -> Iterator[Store]:
    """Yield a store for reading. An older format, or a file with a journal, is copied first."""
    with translate_errors(path):
        has_journal = get_journal_path(path).exists()
    if has_journal or _read_backup_version(path) < len(schema.MIGRATIONS):
        with open_backup_copy(path, lock) as store:
            yield store
    else:
        with contextlib.closing(Store(path, path.parent, is_backup=True)) as store:
            yield store


@contextlib.contextmanager
def open_backup_copy(path: Path, lock: MaintenanceLock) -> Iterator[Store]:
    """Yield a temporary, writable copy in the current format."""
    with lock.create_scratch_path() as copy_path:
        create_private_file(copy_path)
        shutil.copyfile(path, copy_path)
        if get_journal_path(path).exists():
            shutil.copyfile(get_journal_path(path), get_journal_path(copy_path))
        with contextlib.closing(Store(copy_path, copy_path.parent)) as store:
            try:
                with store.pool.begin_read() as db:
                    if not schema.read_format_version(db, path):
                        raise DamagedStoreError(path, "The file is empty.")
                apply_migrations(store.pool)
            except DamagedStoreError as error:
                raise DamagedStoreError(path, error.details) from error
            yield store


def _read_backup_version(path: Path) -> int:
    with translate_errors(path), open_immutable(path) as db:
        return schema.read_format_version(db, path)
