"""One call of `run_sql`: resolves its tables, declares what it reads, and runs the query."""

import asyncio
import hashlib
import re
from collections.abc import Sequence

from leanchat.core.errors import LeanchatError
from leanchat.documents.tables.formatting import format_columns, format_notes
from leanchat.documents.tables.model import ReadOptions, TableInfo, list_attached_tables
from leanchat.documents.tables.sql_text import format_examples
from leanchat.system.worker import WorkerError
from leanchat.tools.builtin.file_read import create_read_preview
from leanchat.tools.builtin.path_policy import PathPolicy
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolOutput
from leanchat.tools.effects import ReadEffect
from leanchat.tools.tables.query_results import create_query_output
from leanchat.tools.tables.table_files import GrantedTable, TableFile, resolve_table
from leanchat.tools.tables.table_names import find_table_names, replace_reader_calls
from leanchat.tools.tables.table_worker import TableFiles, TableWorker

MAX_TABLE_COUNT = 50
MAX_ROWS = 10_000
MAX_SCRIPT_ROWS = 100_000
MAX_CELL_CHARACTERS = 2000
MAX_SCRIPT_CELL_CHARACTERS = 100_000
"""Below the field size limit of the `csv` module, which parses the result."""
MAX_RESULT_TOKENS = 3000
MAX_NOTES_TOKENS = 500

_ALL_COLUMNS = re.compile(r"(?i)(?<!count\()\*|\bcolumns\b|\A(?!.*\bselect\b)", re.DOTALL)


class QueryCall:
    """A restricted file is not opened before approval. Any other is loaded to find secrets."""

    def __init__(
        self, sql: str, options: ReadOptions, context: ToolContext, worker: TableWorker
    ) -> None:
        self._sql = replace_reader_calls(sql)
        self._options = options
        self._context = context
        self._worker = worker
        self._attachments = list_attached_tables(context.combined_history)
        self._files: TableFiles = {}
        self._restricted_files: list[GrantedTable] = []
        self._resolution_errors: list[str] = []
        """Reported only if the query fails, since such a name may be just a string."""

    async def prepare_call(self, path_policy: PathPolicy) -> PreparedCall:
        await asyncio.to_thread(self._resolve_tables, path_policy)
        tables = await self._worker.load_tables(self._files, self._options)
        secret_lines = {table.name: table.secret_line for table in tables}
        granted = [file for file in self._files.values() if isinstance(file, GrantedTable)]
        granted += self._restricted_files
        effects = [
            ReadEffect(
                file.resolved.path, file.resolved.is_restricted, secret_lines.get(file.table_name)
            )
            for file in granted
        ]
        preview = create_read_preview([file.resolved for file in granted])
        return PreparedCall(preview, effects, self._execute_call)

    def _resolve_tables(self, path_policy: PathPolicy) -> None:
        names = find_table_names(self._sql)
        if len(names) > MAX_TABLE_COUNT:
            raise LeanchatError(f"A query can name at most {MAX_TABLE_COUNT} files.")
        for name in names:
            try:
                file = resolve_table(name, self._attachments, path_policy)
                if isinstance(file, GrantedTable) and file.resolved.is_restricted:
                    self._restricted_files.append(file)
                else:
                    self._add_files([file])
            except LeanchatError as error:
                self._resolution_errors.append(error.message)

    def _add_files(self, files: Sequence[TableFile]) -> None:
        self._files = {**self._files, **{file.create_source(): file for file in files}}

    async def _execute_call(self) -> ToolOutput:
        await asyncio.to_thread(self._add_files, self._restricted_files)
        tables = await self._worker.load_tables(self._files, self._options)
        budget, limits = self._context.page_budget, (MAX_SCRIPT_ROWS, MAX_SCRIPT_CELL_CHARACTERS)
        if not self._context.is_nested:
            budget, limits = budget.limit_to(MAX_RESULT_TOKENS), (MAX_ROWS, MAX_CELL_CHARACTERS)
        try:
            result = await self._worker.run_query(self._files, self._options, self._sql, *limits)
        except WorkerError as error:
            hint = "Filter or aggregate earlier, and check the joins and any recursion."
            raise LeanchatError(f"{error.message} {hint}") from error
        except LeanchatError as error:
            raise LeanchatError(self._format_error(error, tables)) from error
        name = "q" + hashlib.sha256(repr((self._sql, self._options)).encode()).hexdigest()[:5]
        notes = self._list_notes(tables)
        if result.has_shortened_cells:
            notes.append(f"[Cells that end in … are cut at {limits[1]:,} characters: use substr.]")
        return await asyncio.to_thread(create_query_output, name, result, notes, budget)

    def _list_notes(self, tables: Sequence[TableInfo]) -> list[str]:
        """Return the notes on the rows of each table, and on the columns that the query uses."""
        sql, uses_all_columns = self._sql.lower(), _ALL_COLUMNS.search(self._sql)
        lines = []
        for table in tables:
            notes = (note for note in table.notes if uses_all_columns or note.column.lower() in sql)
            lines += format_notes(table.name, notes, max(150, MAX_NOTES_TOKENS / len(tables)))
        return lines

    def _format_error(self, error: LeanchatError, tables: Sequence[TableInfo]) -> str:
        lines = self._resolution_errors[:3] or [error.message]
        if error.message.startswith("Catalog Error: Table"):
            lines.append("A table is named by its file in quotes, as in from 'sales.csv'.")
        if self._attachments and (self._resolution_errors or not tables):
            names = dict.fromkeys(file.name for file in self._attachments)
            lines.append(f"Attached: {format_examples(names, 20, 200)}.")
        lines += (format_columns(table, MAX_NOTES_TOKENS / len(tables)) for table in tables)
        return "\n".join([*lines, *self._list_notes(tables)])
