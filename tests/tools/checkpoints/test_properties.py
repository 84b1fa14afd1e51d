"""Random sequences of tool calls, commands, the user's edits, Undo and Redo lose no byte."""

import asyncio
import contextlib
import itertools
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.support.file_tree import read_tree
from tests.support.tool_harness import ToolHarness
from tests.support.turn_recorder import TurnRecorder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")

NAMES = st.sampled_from(["a", "b", "d", "d/a", "d/e", "d/e/a"])
OPERATION_NAMES = ["write", "write", "delete", "move", "copy", "chmod", "link", "mkdir"]
OPERATIONS = st.lists(
    st.tuples(st.sampled_from(OPERATION_NAMES), NAMES, NAMES), min_size=1, max_size=3
)
DIRECTIONS = st.sampled_from(["undo", "undo", "redo"])


class CheckpointMachine(RuleBasedStateMachine):
    """The oracle is the whole tree, read before and after each step."""

    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        root = Path(self.stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.run = self.stack.enter_context(asyncio.Runner()).run
        self.directory = root / "project"
        self.directory.mkdir()
        self.turns = TurnRecorder(ToolHarness(root / "home", self.directory))
        self.serial_numbers = itertools.count()
        self.transitions = [defaultdict(list)]
        """For each turn and path, the states before and after each call that changed it."""
        self.turn_start_tree = {}
        """The tree before the current turn. None once anything but a call has changed it."""

    def teardown(self):
        self.stack.close()

    def apply_operation(self, operation, name, other_name):
        path, other_path = self.directory / name, self.directory / other_name
        with contextlib.suppress(OSError):
            if operation == "write":
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b"\0\r\n%06d" % next(self.serial_numbers))
            elif operation == "delete" and path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            elif operation == "delete":
                path.unlink()
            elif operation == "move":
                path.replace(other_path)
            elif operation == "copy":
                shutil.copyfile(path, other_path)
            elif operation == "chmod":
                path.chmod(path.stat().st_mode ^ 0o010)
            elif operation == "link":
                path.symlink_to(other_path)
            else:
                path.mkdir(parents=True)

    @contextlib.contextmanager
    def record_call(self):
        before = read_tree(self.directory)
        yield
        after = read_tree(self.directory)
        for name in find_differences(before, after):
            self.transitions[-1][name].append((before.get(name), after.get(name)))

    @initialize(operations=st.lists(NAMES, max_size=4))
    def create_files(self, operations):
        for name in operations:
            self.apply_operation("write", name, name)
        self.turn_start_tree = read_tree(self.directory)

    @rule()
    def start_turn(self):
        self.turns.start_turn()
        self.transitions.append(defaultdict(list))
        self.turn_start_tree = read_tree(self.directory)

    @rule(operations=OPERATIONS)
    def run_command(self, operations):
        async def apply_operations():
            async with self.turns.watch_directories():
                for operation in operations:
                    self.apply_operation(*operation)

        with self.record_call():
            self.run(apply_operations())

    @rule(tool=st.sampled_from(["write", "delete", "move"]), name=NAMES, other_name=NAMES)
    def call_file_tool(self, tool, name, other_name):
        arguments = {
            "write": {"content": str(next(self.serial_numbers))},
            "move": {"new_path": other_name},
        }.get(tool, {})
        with self.record_call():
            result = self.run(self.turns.harness.call_tool(f"{tool}_file", path=name, **arguments))
        assert "unexpected" not in result.text

    @rule(operations=OPERATIONS)
    def edit_as_user(self, operations):
        for operation in operations:
            self.apply_operation(*operation)
        self.turn_start_tree = None

    @rule()
    def undo_and_redo_undisturbed_turn(self):
        if self.turn_start_tree is not None and self.run(self.turns.load_turn()):
            end_tree = read_tree(self.directory)
            for direction, expected in (("undo", self.turn_start_tree), ("redo", end_tree)):
                assert self.run(self.turns.restore_turn(direction)) == {}
                assert read_tree(self.directory) == expected

    @rule(age=st.integers(0, 2), direction=DIRECTIONS, name=st.none() | NAMES)
    def restore_any_turn(self, age, direction, name):
        index = max(len(self.transitions) - 1 - age, 0)
        if not self.run(self.turns.load_turn(index)):
            return
        self.turn_start_tree = None
        before = read_tree(self.directory)
        skipped_names = self.run(self.turns.restore_turn(direction, name and [name], index))
        after = read_tree(self.directory)
        for path in find_differences(before, after):
            old_state, new_state = before.get(path), after.get(path)
            known_states = set(itertools.chain(*self.transitions[index][path]))
            is_new_parent = old_state is None and any(p.startswith(f"{path}/") for p in after)
            # What is overwritten is a state of that turn, so the opposite operation has it.
            assert is_new_parent or {old_state, new_state} <= known_states
        turn = self.run(self.turns.load_turn(index))
        for file in turn.files if turn and not name else ():
            is_pending = file.can_undo if direction == "undo" else file.can_redo
            assert not is_pending or file.name in skipped_names


def find_differences(before, after):
    return [name for name in before | after if before.get(name) != after.get(name)]


TestCheckpointMachine = CheckpointMachine.TestCase
TestCheckpointMachine.settings = settings(max_examples=30, stateful_step_count=20)
