"""Asks a new chat's model for a title."""

from importlib.resources import files

from leanchat.core.messages import Message
from leanchat.core.model import Model
from leanchat.core.parts import TextPart
from leanchat.core.request import ModelRequest
from leanchat.engine.background_tasks import BackgroundTasks
from leanchat.engine.branch import Branch
from leanchat.engine.chat_service import ChatService, create_provisional_title, format_title
from leanchat.engine.models.connection_manager import ConnectionManager
from leanchat.engine.runs.cost_tracker import CostTracker
from leanchat.engine.runs.model_call import ModelCall

TITLE_PROMPT = (files("leanchat.resources") / "prompts/title.txt").read_text("utf-8")
MAX_EXCERPT_CHARACTERS = 600
MAX_OUTPUT_TOKENS = 1000
"""Includes the tokens of a model whose reasoning cannot be turned off."""


class TitleGenerator:
    """Replaces a provisional title, never one that the user set, within the run's spending cap."""

    def __init__(
        self,
        chats: ChatService,
        connections: ConnectionManager,
        cost_tracker: CostTracker,
        background_tasks: BackgroundTasks,
    ) -> None:
        self._chats = chats
        self._connections = connections
        self._cost_tracker = cost_tracker
        self._background_tasks = background_tasks

    def schedule_title(self, branch: Branch, model: Model) -> None:
        """Generate the title in the background, from the first and the last message."""
        self._background_tasks.spawn_task(
            self._generate_title(branch.chat_id, branch.history[0], branch.history[-1], model)
        )

    async def _generate_title(
        self, chat_id: str, question: Message, answer: Message, model: Model
    ) -> None:
        async def has_provisional_title() -> bool:
            chat = await self._chats.get_chat(chat_id)
            return chat.title == create_provisional_title(question)

        if not await has_provisional_title():
            return
        prompt = (
            f"{TITLE_PROMPT}\nUser: {question.text[:MAX_EXCERPT_CHARACTERS]}\n\n"
            f"Assistant: {answer.text[:MAX_EXCERPT_CHARACTERS]}"
        )
        request = ModelRequest(
            model,
            (Message("user", (TextPart(prompt),)),),
            max_output_tokens=min(MAX_OUTPUT_TOKENS, model.output_cap_tokens),
            effort=next(iter(model.efforts), None),
        )
        response = await ModelCall(self._connections, self._cost_tracker, request).send_request()
        title = Message("assistant", response.parts).text.strip().strip("#*\"'“”`. ")
        # A long or multi-line reply answers the question, and is not a title.
        if title and title == format_title(title) and await has_provisional_title():
            await self._chats.update_chat(chat_id, title=title)
