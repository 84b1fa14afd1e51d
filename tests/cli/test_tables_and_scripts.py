"""`leanchat ask` says what it sends of a table, and prints a script's calls beneath it."""

import json

from tests.support.cli_runner import run_cli
from tests.support.fake_provider import FakeCall

CODE = """print(run_sql(sql="select count(*) n from 'a.csv'")[0]["n"])"""


def test_attached_table_is_announced_and_nested_calls_are_printed(fake, home, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,name\n" + "1,some name\n" * 2000)
    fake.write_settings(home)
    fake.queue_responses(*[FakeCall("run_python", {"code": CODE}), "Done."] * 2)
    stderr = run_cli("ask", "--attach", str(path), "Count").stderr
    assert "a.csv: Sends a sample; all 2,000 rows can be queried." in stderr
    assert "\n  • Query select count(*)" in stderr

    stdout = run_cli("ask", "--json", "--attach", str(path), "Count").stdout
    events = [event for event in map(json.loads, stdout.splitlines()) if "name" in event]
    assert [(event["type"], event.get("parent")) for event in events] == [
        ("tool_call", None),
        ("tool_call", events[0]["id"]),
        ("tool_result", events[0]["id"]),
        ("tool_result", None),
    ]
    assert events[-1]["text"] == "2000"
