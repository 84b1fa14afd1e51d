"""Damages the files of a closed store, as a failing disk would."""

import contextlib
import sqlite3

BYTE_DAMAGE = {
    "letter": (b'"text":"', 8, b"X"),
    "syntax": (b'"text":"', 6, b";"),
    "encoding": (b'"text":"', 8, b"\xff"),
    "field": (b'"text":"', 2, b"a"),
    "kind": (b'"kind":"', 8, b"n"),
}
"""By name: a marker in a message's JSON, the offset from it, and the byte to write there."""


def damage_message(database, text, kind="syntax"):
    """Change one byte of the row of the message `text`. Return whether `database` has one."""
    row = f'[{{"text":"{text}","kind":"text"}}]'.encode()
    marker, offset, replacement = BYTE_DAMAGE[kind]
    index = row.index(marker) + offset
    content = database.read_bytes()
    database.write_bytes(content.replace(row, row[:index] + replacement + row[index + 1 :]))
    return row in content


def execute_sql(database, statement, *parameters):
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        return db.execute(statement, parameters).fetchall()


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}
