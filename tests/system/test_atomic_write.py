import stat
import sys

import pytest

from leanchat.system.atomic_write import open_atomically, write_atomically

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and file modes")


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_failed_write_keeps_old_content_and_leaves_no_temporary_file(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), open_atomically(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(entry.name, entry.read_bytes()) for entry in tmp_path.iterdir()] == [
        ("notes.txt", b"old")
    ]


@posix_only
def test_write_follows_symlink_and_keeps_mode_unless_private(tmp_path):
    (script := tmp_path / "run.sh").touch()
    script.chmod(0o755)
    (link := tmp_path / "link").symlink_to(script)
    write_atomically(link, b"new")
    assert (link.is_symlink(), script.read_bytes(), get_mode(script)) == (True, b"new", 0o755)
    write_atomically(link, b"secret", private=True)
    assert get_mode(script) == 0o600
