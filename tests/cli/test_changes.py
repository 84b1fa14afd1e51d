"""`leanchat diff`, `leanchat undo` and `leanchat redo`."""

import re

from tests.support.cli_runner import run_cli
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.polling import wait_until

EXPECTED_DIFF = """\
# a.txt: modified
--- a/a.txt
+++ b/a.txt
@@ -1,1 +1,1 @@
-one
+two
# b.txt -> c.txt: moved
"""


def test_turn_is_printed_undone_and_redone(fake, home, tmp_path):
    fake.write_settings(home)
    (tmp_path / "a.txt").write_text("one\n")
    (tmp_path / "b.txt").write_text("moved\n")
    calls = [
        FakeCall("edit_file", {"path": "a.txt", "old_text": "one", "new_text": "two"}),
        FakeCall("move_file", {"path": "b.txt", "new_path": "c.txt"}),
    ]
    fake.queue_responses(calls, "Changed.")
    arguments = ("ask", "--directory", tmp_path, "--permission-mode", "auto", "Change")
    [chat_id] = re.findall(r"2 files changed: .* diff (\w+)", run_cli(*arguments).stderr)
    assert run_cli("diff", chat_id).stdout == EXPECTED_DIFF

    (tmp_path / "a.txt").write_text("mine\n")
    expected = "Undid b.txt -> c.txt\nSkipped a.txt: It has changed since.\n"
    assert run_cli("undo", chat_id, status=1).stdout == expected
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.txt": "mine\n",
        "b.txt": "moved\n",
    }

    run_cli("ask", "--chat", chat_id, "Thanks")
    assert "undid your changes to c.txt" in fake.requests[-1].text
    assert "--turn 2" in run_cli("redo", chat_id).stderr
    assert "did not change x" in run_cli("redo", chat_id, "--turn", 2, "x", status=1).stderr
    run_cli("redo", chat_id, "--turn", 2, "c.txt")
    assert (tmp_path / "c.txt").read_text() == "moved\n"


async def test_running_turn_is_printed_but_not_undone(fake, home, open_chat, tmp_path):
    fake.write_settings(home)
    driver = await open_chat()
    await driver.engine.chats.update_options(driver.chat_id, directories=(str(tmp_path),))
    call = FakeCall("write_file", {"path": "a.txt", "content": "one"})
    fake.queue_responses(call, FakeReply("So far", failure="hang"))
    driver.start_run("Write")
    await wait_until(fake.stream_blocked.is_set)
    assert "+one" in run_cli("diff", driver.chat_id).stdout
    assert "This chat is running" in run_cli("undo", driver.chat_id, status=1).stderr
    assert (tmp_path / "a.txt").exists()
    await driver.stop_run()
