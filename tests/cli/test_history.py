"""`leanchat chats`, `leanchat export` and `leanchat import`."""

import json

from tests.support.cli_runner import run_cli, run_cli_json
from tests.transfer.sample_exports import create_chatgpt_chat, write_file


def test_chats_are_listed_searched_exported_and_imported(fake, home, tmp_path, monkeypatch):
    fake.write_settings(home)
    fake.queue_responses("어제 회의록을 보냈습니다", "Use C++.")
    first, second = (run_cli_json("ask", text)[-1]["chat"] for text in ("Minutes", "Languages"))

    listed = [(chat["id"], chat["title"]) for chat in run_cli_json("chats")]
    assert listed == [(second, "Languages"), (first, "Minutes")]
    assert [chat["id"] for chat in run_cli_json("chats", "--search", "회의")] == [first]
    assert "Use C++." in run_cli("chats", "--search", "c++").stdout

    exported = run_cli("export", first, "--format", "JSON").stdout
    (tmp_path / "chat.json").write_text(exported, encoding="utf-8")
    monkeypatch.setenv("LEANCHAT_HOME", str(tmp_path / "other"))
    assert "1 chat" in run_cli("import", tmp_path / "chat.json").stdout
    [chat] = run_cli_json("chats")
    assert json.loads(run_cli("export", chat["id"], "--format", "json").stdout) == json.loads(
        exported
    )


def test_daily_backup_is_created_before_an_import(home, tmp_path):
    for name in "abc":
        run_cli("import", write_file(tmp_path / name, [create_chatgpt_chat(name, "Hi")]))
    [backup] = (home / "backups").iterdir()
    assert "Skipped 1: already here" in run_cli("import", backup).stdout


def test_missing_chat_or_file_is_reported():
    assert "nothing" in run_cli("export", "nothing", status=1).stderr
    assert "absent.zip" in run_cli("import", "absent.zip", status=1).stderr
