"""Which generations are collected, and when. The tests call the timer slots directly."""

import gc
import weakref

import pytest
from PySide6.QtCore import QObject
from shiboken6 import delete

from leanchat.ui.base import garbage_collector


class ReferenceCycle:
    def __init__(self):
        self.self_reference = self


@pytest.fixture
def collector(loop):
    parent = QObject()
    yield garbage_collector.GarbageCollector(parent)
    delete(parent)


def allocate_objects(collector, step_count):
    """Allocate as loading a long chat does. Return the objects and the peak young count."""
    retained, max_young_count = [], 0
    for _ in range(step_count):
        retained.append([[] for _ in range(2 * garbage_collector.GENERATION_0_THRESHOLD)])
        max_young_count = max(max_young_count, len(gc.get_objects(0)) + len(gc.get_objects(1)))
        collector.collect_young_generations()
    return retained, max_young_count


def create_old_garbage():
    cycle = ReferenceCycle()
    gc.collect(1)
    return weakref.ref(cycle)


def test_young_generations_stay_small_during_heavy_allocation(collector):
    old_ref, young_ref = create_old_garbage(), weakref.ref(ReferenceCycle())
    _, max_young_count = allocate_objects(collector, 50)
    assert max_young_count < 2 * garbage_collector.GENERATION_1_THRESHOLD
    assert young_ref() is None
    assert old_ref() is not None


def test_old_garbage_is_collected_when_idle(collector, monkeypatch):
    old_ref, busy_s = create_old_garbage(), garbage_collector.time.thread_time() + 1
    monkeypatch.setattr(garbage_collector.time, "thread_time", lambda: busy_s)
    collector.collect_all_if_idle()
    assert old_ref() is not None
    collector.collect_all_if_idle()
    assert old_ref() is None


def test_old_garbage_is_collected_when_memory_grows_while_busy(collector, monkeypatch):
    monkeypatch.setattr(garbage_collector, "MAX_NEW_BLOCKS", 50_000)
    old_ref = create_old_garbage()
    allocate_objects(collector, 50)
    assert old_ref() is None
