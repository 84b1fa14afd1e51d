"""`leanchat files`, and the hint that `leanchat ask` prints."""

import re

from tests.support.cli_runner import run_cli
from tests.support.fake_provider import FakeCall


def test_stored_file_is_saved_without_overwriting_after_an_export_and_import(
    fake, home, tmp_path, monkeypatch
):
    fake.write_settings(home)
    fake.queue_responses(FakeCall("write_file", {"path": "plan.md", "content": "# Plan"}), "Done.")
    hint = r"The chat keeps plan\.md: run `leanchat files (\S+) --save DIR`"
    chat_id = re.search(hint, run_cli("ask", "Write a plan").stderr)[1]
    (export := tmp_path / "chat.json").write_text(
        run_cli("export", chat_id, "--format", "json").stdout
    )
    monkeypatch.setenv("LEANCHAT_HOME", str(tmp_path / "other"))
    run_cli("import", export)
    assert run_cli("files", chat_id).stdout.split() == ["6", "plan.md"]
    (tmp_path / "plan.md").write_text("mine")
    assert run_cli("files", chat_id, "--save", tmp_path).stdout == f"{tmp_path / 'plan-2.md'}\n"
    assert [(tmp_path / name).read_text() for name in ("plan.md", "plan-2.md")] == [
        "mine",
        "# Plan",
    ]
