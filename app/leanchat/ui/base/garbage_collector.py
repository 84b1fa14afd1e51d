"""Runs Python's cycle collector on the UI thread only, in short steps.

Automatic collection runs on whichever thread allocates, and destroying a Qt object on a thread
other than its own crashes the process.

A collection's duration is proportional to the number of objects scanned. Generations 0 and 1 are
therefore kept small, and generation 2, which holds whole chats, is collected when the UI is idle.
"""

import gc
import sys
import time
from functools import cache

from PySide6.QtCore import QObject, QTimer

IDLE_INTERVAL_MS = 100
BUSY_INTERVAL_MS = 20
GENERATION_0_THRESHOLD = 2000
GENERATION_1_THRESHOLD = 8000
IDLE_CHECK_INTERVAL_MS = 30_000
MAX_IDLE_CPU_S = 0.15
"""The UI thread is idle if it uses at most this CPU time per `IDLE_CHECK_INTERVAL_MS`."""
MAX_NEW_BLOCKS = 1_000_000
"""Forces a full collection, idle or not, after about 100 MB of new small objects."""


def install_garbage_collector(app: QObject) -> None:
    """Replace automatic collection with one `GarbageCollector` owned by `app`."""
    gc.disable()
    # Modules and classes live until exit, so exclude them from every later scan.
    gc.freeze()
    _get_collector(app)


class GarbageCollector(QObject):
    """Timer-driven collection: young generations often, all generations when idle."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._promoted_count = 0
        self._baseline_block_count = sys.getallocatedblocks()
        self._cpu_s = time.thread_time()
        self._young_timer = QTimer(self, interval=IDLE_INTERVAL_MS)
        self._young_timer.timeout.connect(self.collect_young_generations)
        self._young_timer.start()
        idle_timer = QTimer(self, interval=IDLE_CHECK_INTERVAL_MS)
        idle_timer.timeout.connect(self.collect_all_if_idle)
        idle_timer.start()

    def collect_young_generations(self) -> None:
        allocation_count = gc.get_count()[0]
        is_busy = allocation_count > GENERATION_0_THRESHOLD
        self._young_timer.setInterval(BUSY_INTERVAL_MS if is_busy else IDLE_INTERVAL_MS)
        if not is_busy:
            return
        self._promoted_count += allocation_count
        if self._promoted_count < GENERATION_1_THRESHOLD:
            gc.collect(0)
        elif sys.getallocatedblocks() - self._baseline_block_count < MAX_NEW_BLOCKS:
            self._promoted_count = 0
            gc.collect(1)
        else:
            self._collect_all()

    def collect_all_if_idle(self) -> None:
        previous_cpu_s, self._cpu_s = self._cpu_s, time.thread_time()
        if self._cpu_s - previous_cpu_s <= MAX_IDLE_CPU_S and any(gc.get_count()[1:]):
            self._collect_all()

    def _collect_all(self) -> None:
        gc.collect()
        self._promoted_count, self._baseline_block_count = 0, sys.getallocatedblocks()


_get_collector = cache(GarbageCollector)
