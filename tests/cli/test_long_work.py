"""Plans, questions and delegated tasks in `leanchat ask`."""

import json
import os
import subprocess

import pytest

from tests.end_to_end.kill_scenarios import KillableCommand
from tests.support.cli_runner import COMMAND, run_cli, run_cli_json
from tests.support.fake_provider import FakeCall, FakeReply
from tests.support.sample_notes import format_fact, format_tool_settings, write_notes

PLAN_STEPS = [{"text": "Read", "status": "done"}, {"text": "Report", "status": "in_progress"}]
PLAN_CALL = FakeCall("update_plan", {"steps": PLAN_STEPS})
DELEGATE_CALL = FakeCall("delegate_task", {"task": "Find the code", "title": "Code"})
READ_CALL = FakeCall("read_file", {"path": "note0.txt"})
QUESTION = {"question": "How many?", "choices": ["2", "3", "5"]}
RESPONSES = PLAN_CALL, DELEGATE_CALL, READ_CALL, "Child's answer.", "Parent's answer."


@pytest.fixture(autouse=True)
def notes_directory(fake, home, tmp_path):
    directory = write_notes(tmp_path / "notes", 1)
    fake.write_settings(home, extra_toml=format_tool_settings(directory))
    return directory


def test_stdout_has_only_the_parents_reply_and_yes_answers_no_question(fake):
    fake.queue_responses(FakeCall("ask_user", QUESTION), *RESPONSES)

    process = run_cli("ask", "--yes", "Go")

    assert process.stdout == "Parent's answer.\n"
    assert process.stderr.splitlines() == [
        "• Question How many?",
        "  Not answered, as there is no terminal to ask on.",
        "• Update the plan",
        "  [x] Read",
        "  [>] Report",
        "• Delegate Code",
        "  • Code: Read note0.txt",
    ]
    assert fake.requests[1].results[0].startswith("Nobody is there to answer.")


def test_json_reports_the_plan_and_the_task_apart_from_the_parents_text(fake):
    fake.queue_responses(*RESPONSES)

    events = run_cli_json("ask", "Go")

    def list_events(event_type):
        return [event for event in events if event["type"] == event_type]

    assert list_events("plan") == [{"type": "plan", "steps": PLAN_STEPS}]
    [task], calls = list_events("task"), list_events("tool_call")
    assert [call["name"] for call in calls] == ["update_plan", "delegate_task"]
    assert (task["id"], task["title"]) == (calls[1]["id"], "Code")
    step = {"type": "task_step", "id": task["id"], "label": "Read note0.txt"}
    assert list_events("task_step") == [step]
    assert "".join(event["text"] for event in list_events("text")) == "Parent's answer."
    assert events[-1]["usage"]["input"] == sum(received.tokens for received in fake.requests)
    assert format_fact(0) in run_cli("export", task["chat"]).stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_terminal_asks_questions_and_a_tasks_approval(fake, notes_directory):
    import pty

    questions = [FakeCall("ask_user", QUESTION)] * 3
    questions.append(FakeCall("ask_user", QUESTION | {"multiple": True}))
    writes = [FakeCall("write_file", {"path": name, "content": "x"}) for name in "ab"]
    fake.queue_responses(*questions, DELEGATE_CALL, *writes)
    controller, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "ask", "Go"], stdin=terminal, stdout=terminal, stderr=terminal
    ):
        for line in (b"B\n", b"1\n", b"\n", b"a, c\n", b"auto\n"):
            output = b""
            while b"to skip: " not in output and b"type a reason: " not in output:
                output += os.read(controller, 4096)
            os.write(controller, line)
    os.close(controller)
    os.close(terminal)

    choice, text, skip, several = fake.requests[4].results
    assert [answer.splitlines()[1:] for answer in (choice, text, several)] == [
        ["3"],
        ["1"],
        ["2", "5"],
    ]
    assert skip.startswith("The user skipped")
    assert b"(task: Code)\r\nIn Ask mode, every change asks." in output
    assert (notes_directory / "b").exists()


def test_killed_task_keeps_its_steps_and_the_parent_goes_on(fake):
    fake.queue_responses(DELEGATE_CALL, READ_CALL, FakeReply("So far", failure="hang"))
    KillableCommand("ask", "--json", "Go").kill_when(fake.stream_blocked.is_set)
    [chat] = run_cli_json("chats")

    run_cli("ask", "--chat", chat["id"], "Go on")

    assert "Interrupted" in fake.requests[-1].results[0]
    [child] = json.loads(run_cli("export", chat["id"], "--format", "json").stdout)["children"]
    assert format_fact(0) in child["messages"][2]["parts"][0]["text"]
