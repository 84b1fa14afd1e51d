"""Tells by a file lock whether a command's processes are alive: in the sandbox, IDs differ."""

HOLD_LOCK = "exec 9> lock; flock 9"
"""Locks the file `lock` until the shell and all that it then starts have exited."""


def is_locked(path):
    import fcntl  # Missing on Windows, which skips the callers.

    if not path.exists():
        return False
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
