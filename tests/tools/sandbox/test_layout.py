"""The parts of the sandbox that need no process: the scan, and the profile for macOS."""

import time
from pathlib import Path

import pytest

from leanchat.core.errors import LeanchatError
from leanchat.tools.sandbox.layout import SandboxLayout
from leanchat.tools.sandbox.seatbelt import SeatbeltBackend
from leanchat.tools.sandbox.workspace_scan import scan_workspace
from tests.support.polling import wait_until


async def test_cached_listing_does_not_hide_a_new_file(harness):
    directory = harness.create_file("src/a.py").parent
    await wait_until(lambda: time.time() - directory.stat().st_ctime > 0.1)
    assert scan_workspace([directory], ()).hidden_paths == []
    secret_file = harness.create_file("src/.env")
    await wait_until(lambda: time.time() - directory.stat().st_ctime > 0.1)
    assert scan_workspace([directory], ()).hidden_paths == [secret_file]


def test_scan_refuses_too_many_entries(harness):
    harness.create_file("src/a.py")
    with pytest.raises(LeanchatError, match="over 1 entries"):
        scan_workspace([harness.granted_directory], (), max_entry_count=1)


def test_seatbelt_profile_orders_rules_by_depth_and_contains_no_file_name():
    root = Path('/work/a") (allow default')
    rules = {root / "keys/.env": "hidden", root / ".git": "read", root: "write"}
    layout = SandboxLayout(rules)
    layout.finalize_rules()
    with SeatbeltBackend(Path("/private/tmp/chat")).open_launcher(layout, root) as launcher:
        _, _, profile, *parameters, _ = launcher.arguments
    assert "allow default" not in profile
    for parameter in parameters:
        name, path = parameter.removeprefix("-D").split("=")
        profile = profile.replace(f'(param "{name}")', path.replace(str(root), "ROOT"))
    assert profile.splitlines()[-6:] == [
        "(allow file-read* file-write* (subpath ROOT))",
        "(allow file-read* (subpath ROOT/.git)) (deny file-write* (subpath ROOT/.git))",
        "(deny file-read* file-write* (subpath ROOT/keys/.env))",
        "(allow file-read* file-write* (subpath /private/tmp/chat))",
        "(deny file-write-unlink (literal ROOT))",
        "(deny file-write-unlink (literal ROOT/keys))",
    ]
