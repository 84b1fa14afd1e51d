"""Groups the calls of a `ToolHarness` into turns, and reviews, undoes and redoes them."""

import itertools
import subprocess

from leanchat.core.messages import Message
from leanchat.core.parts import ToolCall

_timestamps = itertools.count(1)


class TurnRecorder:
    def __init__(self, harness):
        self.harness = harness
        self.directory = harness.granted_directory
        self.replies = []
        self.start_turn()

    @property
    def checkpoints(self):
        return self.harness.registry.checkpoints

    def start_turn(self):
        reply = Message("assistant", (ToolCall("call-1", "tool", {}),), None, next(_timestamps))
        self.replies.append(reply)
        self.harness.history = [reply]

    def watch_directories(self, **options):
        return self.checkpoints.watch_directories(self.harness.context, **options)

    async def run_script(self, script):
        """Run `script` as the model's command, without the sandbox. Return the coverage."""
        async with self.watch_directories() as coverage:
            self.run_user_script(script)
        return coverage

    def run_user_script(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.directory, check=True)

    async def load_turn(self, index=-1):
        return (await self.checkpoints.load_turns([[self.replies[index]]]))[0]

    async def list_changes(self, index=-1):
        turn = await self.load_turn(index)
        return {file.name: file.kind for file in turn.files} if turn else {}

    async def restore_turn(self, direction, names=None, index=-1, **options):
        """Return the reason for each skipped file, by name."""
        paths = names and {str(self.directory / name) for name in names}
        turn = await self.load_turn(index)
        report = await self.checkpoints.restore_turn(turn, direction, paths, **options)
        return {file.name: file.reason for file in report.skipped_files}
