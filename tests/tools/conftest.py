import pytest

from tests.support.tool_harness import ToolHarness


@pytest.fixture
def harness(home, tmp_path, loop, monkeypatch):
    """A `ToolHarness` with one granted directory and a user who allows each call once."""
    monkeypatch.setenv("SHELL", "/bin/sh")
    granted_directory = tmp_path.resolve() / "project"
    granted_directory.mkdir()
    tool_harness = ToolHarness(home, granted_directory)
    yield tool_harness
    loop.run_until_complete(tool_harness.registry.close())
