"""The `run_sql` tool."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import JsonObject, ToolResult
from leanchat.documents.tables.model import NO_HEADER_ROW, ReadOptions
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.groups import DATA_GROUP
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ScriptValue, ToolDefinition

if TYPE_CHECKING:
    from leanchat.tools.tables.table_worker import TableWorker


class RunSqlArguments(ToolArguments):
    """Run a DuckDB SELECT over whole CSV, Excel, Parquet or JSON files, attached or in a folder:
    from 'sales.csv', from 'book.xlsx#Sheet'. Use it for exact figures. Pass the other arguments
    only if a result's note asks. A chart's data can be {"name": RESULT} or {"url": FILE}.
    """

    tool_name = "run_sql"

    sql: str = Field(max_length=100_000)
    # Some models fill in every argument, so each has a value that overrides nothing.
    date_order: Literal["auto", "dmy", "mdy"] = "auto"
    decimal_mark: Literal["auto", ".", ","] = "auto"
    header_row: int = Field(0, ge=NO_HEADER_ROW, le=100_000)
    raw: bool = False

    def create_read_options(self) -> ReadOptions:
        return ReadOptions(
            day_first=None if self.date_order == "auto" else self.date_order == "dmy",
            decimal_mark=None if self.decimal_mark == "auto" else self.decimal_mark,
            header_row=self.header_row,
            raw=self.raw,
        )


def _convert_for_script(result: ToolResult) -> ScriptValue:
    """Return one dict for each row. A script must not mistake the first rows for all of them."""
    from leanchat.tools.tables.query_results import parse_query_table, parse_shown_rows

    table, shown = parse_query_table(result), parse_shown_rows(result)
    assert table
    assert shown
    if not table.is_complete:
        raise LeanchatError(
            f"run_sql returned more than {len(table.rows):,} rows: aggregate in SQL."
        )
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    return ScriptValue(rows, notes=shown.notes[1:])


class RunSqlTool(BuiltInTool):
    """Runs a query in a worker process of its own."""

    definition = ToolDefinition(
        schema=RunSqlArguments.create_tool_schema(),
        title=TranslatableString("Query tables"),
        action_label=TranslatableString("Query"),
        group=DATA_GROUP,
        primary_argument="sql",
        convert_for_script=_convert_for_script,
    )
    _worker: "TableWorker | None" = None

    def is_available(self, context: ToolContext) -> bool:
        return context.options.run_sql and context.has_data_source

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        from leanchat.tools.tables.query_call import QueryCall
        from leanchat.tools.tables.table_worker import TableWorker

        parsed = RunSqlArguments.parse_arguments(arguments)
        self._worker = self._worker or TableWorker()
        call = QueryCall(parsed.sql, parsed.create_read_options(), context, self._worker)
        return await call.prepare_call(await self._create_path_policy(context))

    async def close(self) -> None:
        if self._worker:
            await self._worker.close()
