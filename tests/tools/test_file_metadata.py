import errno
import os
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs extended attributes")


def get_metadata(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, status.st_nlink, attributes


def raise_permission_error(*arguments):
    raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


@pytest.mark.parametrize("case", ["single link", "hard link", "chown denied"])
@pytest.mark.parametrize(
    ("tool_name", "arguments"),
    [
        ("edit_file", {"old_text": "original", "new_text": "new"}),
        ("write_file", {"content": "new"}),
    ],
)
async def test_write_and_undo_preserve_metadata(harness, monkeypatch, case, tool_name, arguments):
    paths = [path := harness.create_file("a", "original")]
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o750)
    os.setxattr(path, "user.tag", b"red")
    if case == "hard link":
        paths.append(harness.granted_directory / "b")
        paths[1].hardlink_to(path)
    elif case == "chown denied":
        monkeypatch.setattr(os, "chown", raise_permission_error)
    expected = get_metadata(path)
    await harness.call_expecting_success("read_file", path="a")

    result = await harness.call_tool(tool_name, path="a", **arguments)
    assert ({link.read_text() for link in paths}, get_metadata(path)) == ({"new"}, expected)

    await harness.registry.checkpoints.undo_change(result)
    assert ({link.read_text() for link in paths}, get_metadata(path)) == ({"original"}, expected)
    assert sorted(harness.granted_directory.iterdir()) == paths


async def test_file_with_one_link_is_replaced_atomically(harness):
    with harness.create_file("a", "original").open() as reader:
        await harness.call_expecting_success(
            "edit_file", path="a", old_text="original", new_text="new"
        )
        assert reader.read() == "original"


async def test_failed_in_place_write_restores_the_content(harness, monkeypatch):
    path = harness.create_file("a", "original")
    (harness.granted_directory / "b").hardlink_to(path)

    def sync_file(descriptor):
        if path.read_text() != "original":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", sync_file)
    text = await harness.call_expecting_error(
        "edit_file", path="a", old_text="original", new_text="much longer text"
    )
    assert ("No space left" in text, path.read_text()) == (True, "original")
