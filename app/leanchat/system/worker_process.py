"""The child side of `worker`: reads pickled jobs from stdin and writes their outcomes to stdout."""

import faulthandler
import gc
import os
import pickle
import queue
import threading
import traceback
from typing import BinaryIO

from leanchat.core.errors import LeanchatError

WORKER_FLAG = "--worker"
"""Makes the frozen executable, which cannot run a module, call `main` instead of the app."""

_ORPHAN_GRACE_S = 5
_GC_THRESHOLD = 200_000
"""At the default, collections take a quarter of the time to read a large workbook."""


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    job_pipe, outcome_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A library that prints or reads must not corrupt the pipes.
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_descriptor, 0)
    os.dup2(null_descriptor, 1)
    jobs: queue.SimpleQueue[tuple[bytes, float]] = queue.SimpleQueue()
    threading.Thread(target=_receive_jobs, args=(job_pipe, jobs), daemon=True).start()
    pickle.dump(os.getpid(), outcome_pipe)
    while True:
        outcome_pipe.flush()
        outcome_pipe.write(_execute_job(*jobs.get(), null_descriptor))


def _receive_jobs(job_pipe: BinaryIO, jobs: queue.SimpleQueue[tuple[bytes, float]]) -> None:
    """Exit the process, even during a job, when the parent's end of `job_pipe` closes."""
    try:
        while True:
            jobs.put(pickle.load(job_pipe))
    finally:
        os._exit(0)


def _execute_job(job: bytes, timeout_s: float, null_descriptor: int) -> bytes:
    """Return the pickled pair of the result and the error."""
    # If the parent is killed while native code holds the GIL, only this timer can end the process.
    faulthandler.dump_traceback_later(timeout_s + _ORPHAN_GRACE_S, file=null_descriptor, exit=True)
    try:
        return pickle.dumps((pickle.loads(job)(), None))
    except (LeanchatError, MemoryError) as error:
        return pickle.dumps((None, error))
    except Exception:  # noqa: BLE001 (the parent process raises it)
        return pickle.dumps((None, RuntimeError(f"A worker job failed:\n{traceback.format_exc()}")))
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
