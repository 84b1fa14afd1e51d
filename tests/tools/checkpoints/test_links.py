"""A background command can swap a directory for a symbolic link at any moment."""

import sys

import pytest

from leanchat.tools.checkpoints import restorer
from tests.support.file_tree import read_tree


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("script", ["echo new > d/a", "echo new > d/b", "chmod 600 d/a"])
async def test_undo_stays_inside_if_a_directory_becomes_a_link_after_the_check(
    turns, tmp_path, monkeypatch, script
):
    outside = tmp_path / "outside"
    turns.run_user_script(
        f"mkdir d {outside}; echo old > d/a; echo x | tee {outside}/a {outside}/b"
    )
    (outside / "a").chmod(0o400)
    await turns.run_script(script)
    expected, verify_state = read_tree(outside), restorer._verify_state

    def verify_and_swap(step):
        state = verify_state(step)
        turns.run_user_script(f"mv d moved; ln -s {outside} d")
        return state

    monkeypatch.setattr(restorer, "_verify_state", verify_and_swap)
    assert len(await turns.restore_turn("undo")) == 1
    assert read_tree(outside) == expected
