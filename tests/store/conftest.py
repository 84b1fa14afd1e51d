import pytest

from tests.store.factories import open_home_store


@pytest.fixture
def store(home):
    with open_home_store(home) as store:
        yield store
