"""The unsent text and attachments of each chat."""

from collections.abc import Sequence

from leanchat.core.parts import Attachment
from leanchat.engine.database import Database
from leanchat.store.store import Store


class DraftService:
    """Stores drafts. The text of a stored draft is `Chat.draft`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def load_attachments(self, chat_id: str) -> tuple[Attachment, ...]:
        return await self._database.run_read(
            lambda store: store.chats.get_draft_attachments(chat_id)
        )

    async def save_draft(
        self, chat_id: str, text: str, attachments: Sequence[Attachment] | None = None
    ) -> None:
        """Store the draft. If `attachments` is None, the stored attachments are kept."""

        def write_draft(store: Store) -> None:
            store.chats.update_chat(chat_id, draft=text)
            if attachments is not None:
                store.chats.set_draft_attachments(chat_id, attachments)

        await self._database.run_write(write_draft)
