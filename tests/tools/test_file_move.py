"""`move_file` and `delete_file`."""

import pytest

from leanchat.core.approval import ApprovalDecision
from tests.support.file_tree import read_tree


@pytest.fixture
def initial_tree(harness):
    harness.create_file("a", "1").chmod(0o750)
    harness.create_file("d/b", b"\0")
    (harness.granted_directory / "empty").mkdir()
    (harness.granted_directory / "link").symlink_to("a")
    return read_tree(harness.granted_directory)


@pytest.mark.parametrize(
    ("name", "arguments", "expected_differences"),
    [
        ("move_file", {"path": "a", "new_path": "new/c"}, {"a", "new", "new/c"}),
        ("move_file", {"path": "d", "new_path": "e"}, {"d", "d/b", "e", "e/b"}),
        ("move_file", {"path": "link", "new_path": "other"}, {"link", "other"}),
        ("delete_file", {"path": "a"}, {"a"}),
        ("delete_file", {"path": "link"}, {"link"}),
        ("delete_file", {"path": "empty"}, {"empty"}),
    ],
)
async def test_call_asks_and_can_be_undone(
    harness, initial_tree, name, arguments, expected_differences
):
    result = await harness.call_tool(name, **arguments)
    assert (result.outcome, len(harness.prompts)) == ("done", 1)
    assert read_tree(harness.granted_directory).keys() ^ initial_tree.keys() == expected_differences
    await harness.registry.checkpoints.undo_change(result)
    assert read_tree(harness.granted_directory) == initial_tree


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("move_file", {"path": "a", "new_path": "d/b"}, "exists"),
        ("move_file", {"path": "a", "new_path": "d"}, "whole new path"),
        ("move_file", {"path": "d", "new_path": "d/e"}, "into itself"),
        ("move_file", {"path": "a", "new_path": "../a"}, "outside"),
        ("move_file", {"path": "absent", "new_path": "c"}, "does not exist"),
        ("delete_file", {"path": "d"}, "not empty"),
        ("delete_file", {"path": "."}, "granted folder"),
    ],
)
async def test_invalid_call_is_refused_without_asking(
    harness, initial_tree, name, arguments, expected
):
    assert expected in await harness.call_expecting_error(name, **arguments)
    assert (read_tree(harness.granted_directory), harness.prompts) == (initial_tree, [])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("move_file", {"path": "d/b", "new_path": "c"}), ("delete_file", {"path": "a"})],
)
async def test_file_written_during_the_approval_is_kept(harness, initial_tree, name, arguments):
    path = harness.granted_directory / arguments.get("new_path", "a")

    async def write_file_and_approve(prompt):
        path.write_text("the user's")
        return ApprovalDecision("once")

    harness.decision = write_file_and_approve
    await harness.call_expecting_error(name, **arguments)
    assert path.read_text() == "the user's"


async def test_auto_asks_before_a_hidden_file_gets_a_readable_name(harness, initial_tree):
    harness.options["permission_mode"] = "auto"
    harness.create_file(".hidden/c")
    await harness.call_expecting_success("move_file", path="a", new_path="b")
    await harness.call_expecting_success("delete_file", path="b")
    assert harness.prompts == []
    await harness.call_expecting_success("move_file", path=".hidden/c", new_path="c")
    assert len(harness.prompts) == 1
