"""The `list_files` tool."""

import asyncio
import threading
from collections.abc import Iterator
from functools import partial

from pydantic import Field

from leanchat.core.i18n import TranslatableString
from leanchat.core.pagination import PageBudget
from leanchat.core.parts import JsonObject
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments, run_in_cancelable_thread
from leanchat.tools.builtin.existing_paths import resolve_existing_roots
from leanchat.tools.builtin.file_read import create_read_preview
from leanchat.tools.builtin.groups import FILES_GROUP
from leanchat.tools.builtin.path_policy import PathPolicy, ResolvedPath
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput
from leanchat.tools.effects import ReadEffect

MAX_LISTING_TOKENS = 4000
"""A longer listing costs more than a second, narrower call."""


class ListFilesArguments(ToolArguments):
    """List a folder and those below it."""

    tool_name = "list_files"

    path: str = ""
    glob: str = Field("", description="Such as *.md")


class ListFilesTool(BuiltInTool):
    """Lists directories breadth-first, until the page is full."""

    definition = ToolDefinition(
        schema=ListFilesArguments.create_tool_schema(),
        title=TranslatableString("List files"),
        action_label=TranslatableString("List"),
        group=FILES_GROUP,
        primary_argument="path",
    )

    async def prepare_call(self, arguments: JsonObject, context: ToolContext) -> PreparedCall:
        parsed = ListFilesArguments.parse_arguments(arguments)
        path_policy = await self._create_path_policy(context)
        roots = await asyncio.to_thread(resolve_existing_roots, path_policy, parsed.path)
        budget = context.page_budget.limit_to(MAX_LISTING_TOKENS)
        list_files = partial(_list_files, path_policy, roots, parsed.glob, budget)
        return PreparedCall(
            create_read_preview(roots),
            effects=[ReadEffect(root.path, root.is_restricted) for root in roots],
            execute_call=lambda: run_in_cancelable_thread(list_files),
        )


def _list_files(
    path_policy: PathPolicy,
    roots: list[ResolvedPath],
    glob: str,
    budget: PageBudget,
    cancel_event: threading.Event,
) -> ToolOutput:
    from leanchat.tools.builtin.directory_walker import DirectoryWalker
    from leanchat.tools.builtin.path_patterns import compile_glob

    walker, matches_glob = DirectoryWalker(path_policy, cancel_event), compile_glob(glob)

    def iterate_names(root: ResolvedPath) -> Iterator[str]:
        if root.path.is_file():
            yield root.display_name
            return
        for relative_path, _ in walker.iterate_entries(root, matches_glob):
            yield root.format_child_name(relative_path)

    root_budget = budget.limit_to(budget.max_tokens / len(roots))
    pages = [root_budget.take_lines(iterate_names(root)) for root in roots]
    # The notes are known only after the walk, so each page is then shortened to fit beside them.
    notes = walker.format_notes()
    root_budget = budget.limit_to((budget.max_tokens - budget.measure(notes)) / len(roots))
    lines: list[str] = []
    is_partial = False
    for names, has_more in pages:
        names, is_truncated = root_budget.take_lines(names)
        lines += sorted(names)
        is_partial |= has_more or is_truncated
    if is_partial:
        lines.append("[There are more: give a path or a glob.]")
    return ToolOutput("\n".join(lines or ["No files."]) + notes)
