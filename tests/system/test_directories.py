import stat
import sys

import pytest

from leanchat.core.errors import LeanchatError
from leanchat.system.directories import AppDirectories


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_default_directories_have_mode_0700(monkeypatch, tmp_path):
    monkeypatch.setenv("LEANCHAT_HOME", " ")
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    directories = AppDirectories.from_environment()
    directories.create_directories()
    assert all(
        directory.is_relative_to(tmp_path) for directory in directories.protected_directories
    )
    for directory in directories.protected_directories:
        assert stat.S_IMODE(directory.stat().st_mode) == 0o700


def test_directory_creation_error_names_the_path(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LeanchatError, match=r"can't make its folder .*home"):
        AppDirectories.from_home(tmp_path / "file" / "home").create_directories()
