"""The `web_search` tool."""

from pydantic import Field

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.i18n import TranslatableString
from leanchat.core.invisible_characters import escape_invisible_characters
from leanchat.core.parts import JsonObject
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.groups import WEB_GROUP
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput
from leanchat.tools.effects import NetworkEffect


class WebSearchArguments(ToolArguments):
    """Search the web."""

    tool_name = "web_search"

    query: str = Field(min_length=1, max_length=400)


class WebSearchTool(BuiltInTool):
    """Sends a query to the search service that the settings select."""

    definition = ToolDefinition(
        schema=WebSearchArguments.create_tool_schema(),
        title=TranslatableString("Search the web"),
        action_label=TranslatableString("Search the web"),
        group=WEB_GROUP,
        primary_argument="query",
        result_source="web",
    )

    def is_available(self, context: ToolContext) -> bool:
        return context.options.web_search

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        query = WebSearchArguments.parse_arguments(arguments).query

        async def execute_call() -> ToolOutput:
            from leanchat.tools.builtin.search_services import search_web

            api_key = await self._search_keys.get_key(context.options)
            return await search_web(query, context.options, api_key)

        title = TranslatableString("Search the web?")
        preview = ApprovalPrompt(title, escape_invisible_characters(query))
        effect = NetworkEffect(context.options.search_service, url_source="settings")
        return PreparedCall(preview, [effect], execute_call)
