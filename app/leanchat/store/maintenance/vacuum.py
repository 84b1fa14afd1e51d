"""An interruptible VACUUM, which any writer in any process can preempt.

Deleting zeroes a row, but not the stale copies that moving it between pages left behind. Only
rewriting every page removes those, and a plain VACUUM blocks writers for all of that time.
"""

import contextlib
import sqlite3

from leanchat.store.connection_pool import (
    ConnectionPool,
    create_private_file,
    get_journal_path,
    open_connection,
    open_immutable,
    sync_file,
)

STEP_PAGE_COUNT = 512
"""The pages that are written between two checks for a waiting writer."""


class _PreemptedError(Exception):
    """Another connection wrote to the store, or is waiting to."""


def vacuum_database(pool: ConnectionPool) -> bool:
    """Rewrite the database file. Return False, with the file unchanged, if a writer preempts it."""
    with (
        pool.maintenance_lock.create_scratch_path() as copy_path,
        pool.acquire_connection() as observer,
        # Not pooled: a connection runs an automatic checkpoint at the statement after the copy.
        contextlib.closing(open_connection(pool.path)) as target,
    ):
        pool.truncate_journal()  # A journal reset during the copy would change `data_version`.
        pool.write_lock.clear_request()
        data_version = _get_data_version(observer)
        create_private_file(copy_path)
        observer.execute("VACUUM INTO ?", (str(copy_path),))

        def check_preemption() -> None:
            if pool.write_lock.is_requested() or _get_data_version(observer) != data_version:
                raise _PreemptedError

        def finish_step(status: int, remaining_count: int, total_count: int) -> None:
            if status != sqlite3.SQLITE_DONE:
                # Otherwise the next commit would have to flush the whole journal.
                sync_file(get_journal_path(pool.path))
                check_preemption()

        try:
            with pool.write_lock.hold_lock():
                check_preemption()
                with open_immutable(copy_path) as copy:
                    [copy_page_count] = copy.execute("PRAGMA page_count").fetchone()
                    # Two steps at least, so that one check runs under SQLite's own write lock.
                    page_count = min(STEP_PAGE_COUNT, copy_page_count // 2)
                    copy.backup(target, pages=page_count, progress=finish_step)
                observer.execute("BEGIN")
                observer.execute("SELECT count(*) FROM sqlite_master").fetchall()
            # This long checkpoint needs no write lock: the corruption that `WriteLock` prevents
            # requires a journal reset, which the open read transaction rules out.
            target.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        except _PreemptedError:
            return False
        finally:
            observer.rollback()
    return True


def _get_data_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA data_version").fetchone()[0])
