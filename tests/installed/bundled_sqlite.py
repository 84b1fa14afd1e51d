"""For a frozen Leanchat that LEANCHAT_PROGRAM names. Pass this file to pytest."""

from tests.installed.main_jobs import run_installed

VERSION_NUMBER_BYTES = slice(96, 100)
"""In a database's header: the version of the library that last wrote to it."""


def test_the_store_is_written_by_an_sqlite_without_the_wal_reset_bug(home, fake):
    fake.write_settings(home)
    run_installed("ask", "Hello")
    header = (home / "chats.db").read_bytes()
    assert int.from_bytes(header[VERSION_NUMBER_BYTES], "big") >= 3_051_003
