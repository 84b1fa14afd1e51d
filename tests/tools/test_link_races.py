"""A directory becomes a link to the outside just after its path was checked."""

import os
import shutil

import pytest

from leanchat.tools.builtin.path_policy import PathPolicy


@pytest.fixture
def outside_file(harness, tmp_path):
    harness.create_file("sub/a.txt", "public words")
    path = tmp_path / "outside/a.txt"
    path.parent.mkdir()
    path.write_text("private words")
    return path


def replace_by_link(directory, target):
    if not directory.is_symlink():
        shutil.rmtree(directory)
        directory.symlink_to(target)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("read_file", {"path": "sub/a.txt"}), ("search_files", {"pattern": "words", "path": "sub"})],
)
async def test_read_returns_nothing_from_outside(
    harness, outside_file, monkeypatch, name, arguments
):
    def resolve_and_replace(*positional, resolve_path=PathPolicy.resolve_path, **keywords):
        resolved = resolve_path(*positional, **keywords)
        replace_by_link(harness.granted_directory / "sub", outside_file.parent)
        return resolved

    monkeypatch.setattr(PathPolicy, "resolve_path", resolve_and_replace)
    assert "private" not in (await harness.call_tool(name, **arguments)).text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("write_file", {"path": "sub/new/b.txt", "content": "text"}),
        ("move_file", {"path": "sub/a.txt", "new_path": "b.txt"}),
    ],
)
async def test_write_changes_nothing_outside(harness, outside_file, monkeypatch, name, arguments):
    async def record_write(context, root, paths, write):
        replace_by_link(harness.granted_directory / "sub", outside_file.parent)
        with monkeypatch.context() as patch:  # As if the tool's last check had come before that.
            patch.setattr(os.path, "realpath", str)
            write()

    monkeypatch.setattr(harness.registry.checkpoints, "record_write", record_write)
    assert "its path has changed" in await harness.call_expecting_error(name, **arguments)
    assert list(outside_file.parent.iterdir()) == [outside_file]
