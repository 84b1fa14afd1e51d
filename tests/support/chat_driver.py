"""A chat on the real engine, used through the same API as the front ends."""

from leanchat.context.edit_state import EditState
from leanchat.core.approval import ApprovalDecision
from leanchat.core.events import InputRequested
from leanchat.engine.engine import Engine
from leanchat.system.directories import AppDirectories


class ChatDriver:
    """Sends messages to one chat, and records its events and input requests."""

    def __init__(self, engine, chat_id):
        self.engine, self.runs, self.chat_id = engine, engine.runs, chat_id
        self.events = []
        self.input_requests = []
        self.decision = ApprovalDecision("once")
        """Resolves each input request. None leaves them unresolved."""
        engine.add_listener(self._handle_event)

    @classmethod
    async def open_chat(cls, chat_id=None, *, titles=False):
        engine = await Engine.open_engine(AppDirectories.from_environment(), generate_titles=titles)
        return cls(engine, chat_id or (await engine.chats.create_chat()).id)

    @property
    def run_state(self):
        return self.runs.get_state(self.chat_id)

    def start_run(self, text, attachments=(), **options):
        self.runs.send_message(self.chat_id, text, attachments, **options)

    async def wait_for_run(self):
        return await self.runs.wait_for_run(self.chat_id)

    async def send_message(self, text, attachments=(), **options):
        """Run the chat to completion, and assert that its outcome is "end"."""
        self.start_run(text, attachments, **options)
        finished = await self.wait_for_run()
        error = finished.error
        assert finished.outcome == "end", error and (error.message, error.details)
        return finished

    async def try_send_message(self, text, **options):
        self.start_run(text, **options)
        return await self.wait_for_run()

    async def stop_run(self):
        self.runs.stop_run(self.chat_id)
        return await self.wait_for_run()

    async def load_history(self):
        return await self.engine._database.run_read(
            lambda store: store.messages.load_branch(self.chat_id)
        )

    async def load_tool_results(self):
        return [message.result for message in await self.load_history() if message.role == "tool"]

    async def load_edits(self):
        return await self.engine._database.run_read(
            lambda store: store.edits.list_branch_edits(self.chat_id)
        )

    async def load_edit_kinds(self):
        """Return the kind of each tool result's context edit, or None if it has none."""
        edit_state = EditState(await self.load_edits())
        edits = [
            edit_state.get_message_edit(message)
            for message in await self.load_history()
            if message.role == "tool"
        ]
        return [edit and edit.kind for edit in edits]

    def _handle_event(self, event):
        self.events.append(event)
        if isinstance(event, InputRequested) and event.chat_id == self.chat_id:
            self.input_requests.append(event.request)
            if self.decision:
                self.runs.resolve_input(self.chat_id, event.request.id, self.decision)
