"""Scenarios that kill `leanchat` during a checkpoint or an Undo, and then check the files."""

import shutil

from tests.end_to_end.kill_scenarios import (
    KillableCommand,
    KillResult,
    create_stored_chat,
    load_recovered_chat,
)
from tests.support.cli_runner import run_cli
from tests.support.fake_provider import FakeCall
from tests.support.file_tree import read_tree

FILE_COUNT = 300
LAST_FILENAME = "finished"
COMMAND = (
    'for name in 0/*; do echo changed >> "$name"; done; chmod 700 0/*; rm -r 1; mv 2 moved;'
    f" touch {LAST_FILENAME}"
)


def prepare_turn(home, fake, generator):
    """Create the files, and script a turn that changes them all. Return the `ask` arguments."""
    directory = home.with_name(f"{home.name}-project")
    shutil.rmtree(directory, ignore_errors=True)
    for index in range(FILE_COUNT):
        path = directory / str(index % 3) / f"{index}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(generator.randbytes(20_000))
    fake.write_settings(home, extra_toml="[tools]\nrun_command = true")
    replies = [
        FakeCall("run_command", {"command": COMMAND}),
        FakeCall("move_file", {"path": "moved", "new_path": "moved-again"}),
    ]
    fake.default_response = lambda request: replies.pop(0) if replies else "Done."
    chat_id = create_stored_chat(home)
    return directory, chat_id, ["ask", "--yes", "--directory", directory, "--chat", chat_id, "Go"]


def kill_during_checkpoint(home, fake, generator):
    """Kill in the scan before the command, or from the scan after it to the end of the move."""
    directory, chat_id, arguments = prepare_turn(home, fake, generator)
    before = read_tree(directory)
    command = KillableCommand(*arguments, "--json")
    is_after_command = generator.random() < 0.7

    def is_writing_checkpoint():
        has_started = (directory / LAST_FILENAME).exists() or not is_after_command
        write_ahead_log = home / "checkpoints/checkpoints.db-wal"
        return has_started and command.get_events("tool_call") and write_ahead_log.exists()

    was_running = command.kill_when(is_writing_checkpoint, generator.expovariate(30))
    run_cli("undo", chat_id, "--uncertain")
    assert read_tree(directory) == before
    load_recovered_chat(home, fake, chat_id)
    return KillResult(was_running)


def kill_during_undo(home, fake, generator):
    directory, chat_id, arguments = prepare_turn(home, fake, generator)
    before = read_tree(directory)
    run_cli(*arguments)
    after = read_tree(directory)
    assert LAST_FILENAME in after
    first_path = directory / min(name for name in after if name.startswith("0/"))
    was_running = KillableCommand("undo", chat_id).kill_when(
        lambda: first_path.stat().st_size == 20_000, generator.uniform(0, 0.2)
    )
    for name, (_, content) in read_tree(directory).items():
        known_contents = [tree[name][1] for tree in (before, after) if name in tree]
        assert content in known_contents or name.endswith(".tmp")
    for direction, expected in (("undo", before), ("redo", after)):
        run_cli(direction, chat_id)
        assert read_tree(directory) == expected
    return KillResult(was_running)


CHECKPOINT_SCENARIOS = (kill_during_checkpoint, kill_during_undo)
