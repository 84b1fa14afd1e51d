import pytest

from tests.support.turn_recorder import TurnRecorder


@pytest.fixture
def turns(harness):
    return TurnRecorder(harness)
