"""Token usage, cost and the log of tool calls."""

from leanchat.core.history import DailyUsage, ToolLogEntry, UsageTotals
from leanchat.engine.database import Database


class UsageService:
    """Reads what runs have consumed and which tools they have called."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def get_chat_totals(self, chat_id: str) -> UsageTotals:
        return await self._database.run_read(lambda store: store.usage.get_chat_totals(chat_id))

    async def list_daily_usage(self, since: float = 0.0) -> list[DailyUsage]:
        """Return the totals per local day and model from the timestamp `since`, oldest first."""
        return await self._database.run_read(lambda store: store.usage.list_daily_usage(since))

    async def list_tool_calls(self, limit: int, before_id: int | None = None) -> list[ToolLogEntry]:
        """Return the calls of all chats whose `message_id` is below `before_id`, newest first."""
        return await self._database.run_read(
            lambda store: store.usage.list_tool_calls(limit, before_id)
        )
