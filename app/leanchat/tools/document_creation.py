"""Converts Markdown to a document, with the images and the chart data that it names."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.messages import Message
from leanchat.core.parts import JsonObject, ToolCall, ToolResult
from leanchat.documents.formats import get_suffix
from leanchat.documents.tables.sql_text import quote_string
from leanchat.documents.writers.conversion import (
    ConvertedDocument,
    ResourceNames,
    Resources,
    convert_markdown,
    list_resource_names,
)
from leanchat.system.cancellation import run_cancellable
from leanchat.system.worker import run_job
from leanchat.tools.nested_calls import NestedCaller
from leanchat.tools.tables.query_results import (
    QueryTable,
    find_query_table,
    parse_query_table,
    parse_shown_rows,
)


async def create_document(name: str, markdown: str, loader: "ResourceLoader") -> ConvertedDocument:
    """The suffix of `name` selects the format."""
    names = await run_cancellable(run_job, list_resource_names, markdown, subject=name)
    resources = await loader.load_resources(names)
    return await run_cancellable(
        run_job, convert_markdown, get_suffix(name), markdown, resources, subject=name
    )


class ResourceLoader:
    """Reads files through `read_file` and `run_sql`, so that their rules and limits apply."""

    def __init__(self, caller: NestedCaller, history: Sequence[Message]) -> None:
        self._caller = caller
        self._history = history

    async def load_resources(self, names: ResourceNames) -> Resources:
        resources = Resources()
        for load_resource, resource_names in (
            (self._load_image, names.image_paths),
            (self._load_dataset, names.data_names),
        ):
            for name in dict.fromkeys(resource_names):
                try:
                    await load_resource(name, resources)
                except LeanchatError as error:
                    resources.errors[name] = error.message
        return resources

    async def _load_image(self, path: str, resources: Resources) -> None:
        result = await self._read_resource(path, "read_file", {"path": path})
        if not result.images:
            raise LeanchatError(TranslatableString("{name} is not an image.", name=path))
        resources.images[path] = result.images

    async def _load_dataset(self, name: str, resources: Resources) -> None:
        table = await asyncio.to_thread(find_query_table, self._history, name)
        if table is None and not get_suffix(name):
            raise LeanchatError(TranslatableString("No query's result is named {name}.", name=name))
        if table is None:
            sql = f"from {quote_string(name)}"
            result = await self._read_resource(name, "run_sql", {"sql": sql})
            table = await asyncio.to_thread(parse_query_table, result)
            shown_rows = await asyncio.to_thread(parse_shown_rows, result)
            resources.notes += shown_rows.notes[1:] if shown_rows else ()
        if not (table and table.is_complete):
            raise LeanchatError(
                TranslatableString(
                    "{name} has too many rows for a chart: aggregate it in a query.", name=name
                )
            )
        resources.datasets[name] = await asyncio.to_thread(_convert_rows, table)

    async def _read_resource(self, name: str, tool_name: str, arguments: JsonObject) -> ToolResult:
        if "://" in name:
            raise LeanchatError(
                TranslatableString("{name} is an address, and nothing is fetched.", name=name[:200])
            )
        result = await self._caller.call_tool(ToolCall("", tool_name, arguments))
        if result.outcome == "denied":
            raise LeanchatError(
                TranslatableString("{name} is hidden or may hold a secret.", name=name)
            )
        if result.is_error:
            raise LeanchatError(
                TranslatableString(
                    "{name} can't be read: {reason}.", name=name, reason=result.text.rstrip(".")
                )
            )
        return result


def _convert_rows(table: QueryTable) -> list[JsonObject]:
    return [
        {
            column: float(value) if isinstance(value, Decimal) else value
            for column, value in zip(table.columns, row, strict=False)
        }
        for row in table.rows
    ]
