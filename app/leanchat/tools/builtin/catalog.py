"""Registers the built-in tools."""

from leanchat.tools.builtin.background_commands import ReadCommandOutputTool, StopCommandTool
from leanchat.tools.builtin.base import BuiltInTool
from leanchat.tools.builtin.file_list import ListFilesTool
from leanchat.tools.builtin.file_move import DeleteFileTool, MoveFileTool
from leanchat.tools.builtin.file_read import ReadFileTool
from leanchat.tools.builtin.file_search import SearchFilesTool
from leanchat.tools.builtin.file_write import EditFileTool, WriteFileTool
from leanchat.tools.builtin.python_script import RunPythonTool
from leanchat.tools.builtin.shell import RunCommandTool
from leanchat.tools.builtin.sql_query import RunSqlTool
from leanchat.tools.builtin.web_fetch import FetchUrlTool
from leanchat.tools.builtin.web_search import WebSearchTool

BUILT_IN_TOOLS: list[type[BuiltInTool]] = [
    ReadFileTool,
    ListFilesTool,
    SearchFilesTool,
    WriteFileTool,
    EditFileTool,
    RunCommandTool,
    FetchUrlTool,
    WebSearchTool,
    MoveFileTool,
    DeleteFileTool,
    ReadCommandOutputTool,
    StopCommandTool,
    RunSqlTool,
    RunPythonTool,
]
"""In the order in which requests declare them; a small window defers the last ones first.

Reordering invalidates prompt caches.
"""
