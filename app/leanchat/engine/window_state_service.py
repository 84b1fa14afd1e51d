"""The chats that the window reopens."""

from typing import Literal

from leanchat.core.key_value_store import KeyValueStore

ChatSlot = Literal["last-chat", "new-chat"]
"""`last-chat` was shown last. `new-chat` is the one stored chat that has no message yet."""


class WindowStateService:
    """Stores one chat ID per slot, across launches."""

    def __init__(self, key_values: KeyValueStore) -> None:
        self._key_values = key_values
        self._loaded_ids: dict[ChatSlot, str | None] = {}

    async def get_chat_id(self, slot: ChatSlot) -> str | None:
        chat_id: str | None = await self._key_values.get(f"window/{slot}")
        self._loaded_ids[slot] = chat_id
        return chat_id

    async def set_chat_id(self, slot: ChatSlot, chat_id: str | None) -> None:
        # A launch reopens the last chat, and the first write is slow: it imports filelock.
        if self._loaded_ids.pop(slot, "") != chat_id:
            await self._key_values.set(f"window/{slot}", chat_id)
