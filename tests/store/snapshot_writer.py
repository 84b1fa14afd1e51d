"""Writes a home in which every stored field has a non-default value.

The codec omits defaults and ignores unknown keys, so only such data reveals a renamed field.
"""

import asyncio
import contextlib
import dataclasses
import json
import os
import shutil
import sqlite3
import types
import typing
from pathlib import Path
from unittest import mock

import msgspec

from leanchat.core.approval import ApprovalDecision
from leanchat.core.chats import ChatOptions, Project
from leanchat.core.edits import ContextEdit
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Prices
from leanchat.core.parts import FilePart, ImagePart, NestedCall, Part, ToolResult
from leanchat.core.usage import Saving, Usage
from leanchat.providers.client import ProbeResult
from leanchat.providers.model_catalog import ListedModel
from leanchat.settings.schema import Settings
from leanchat.tools.approval_store import Permission, PermissionKind
from leanchat.tools.mcp.catalog import McpToolDefinition
from leanchat.tools.mcp.server_config import parse_server_config
from leanchat.tools.mcp.variables import ServerSecrets
from leanchat.ui.base.window_state import WindowState
from tests.support.chat_driver import ChatDriver
from tests.support.fake_provider import FakeCall
from tests.support.memory_keyring import MemoryKeyring

DIRECTORY_PLACEHOLDER = "/granted/directory"
"""Replaces the temporary directory in the stored paths."""

MCP_SERVER = {
    "command": "snapshot-server",
    "args": ["--verbose"],
    "env": {"API_TOKEN": "${keychain:API_TOKEN}"},
    "envFile": "server.env",
    "cwd": "server",
}
FIELD_VALUES = {
    "whole_tokens": None,  # Set only on previews, which are never stored.
    "long": Prices(6.0, 22.5),
    "context": {"enabled": False, "trigger": 9000, "keep": 2, "native": False, "saving": "thrifty"},
    "zoom": 1.5,
    "preset": "openrouter",
    "base_url": "https://example.org/v1",
    "folders": (DIRECTORY_PLACEHOLDER,),
    "directories": (DIRECTORY_PLACEHOLDER,),
}


def create_sample(cls, **values):
    """Return an instance of `cls` with no field at its default."""
    hints = typing.get_type_hints(cls)
    for name, field in _get_fields(cls).items():
        if name in FIELD_VALUES and not _get_fields(hints[name]):
            values.setdefault(name, FIELD_VALUES[name])
        elif name not in values:
            values[name] = _create_value(hints[name], name, field.default)
    return cls(**values)


def _get_fields(cls):
    if isinstance(cls, type) and issubclass(cls, msgspec.Struct):
        return {field.name: field for field in msgspec.structs.fields(cls)}
    return getattr(cls, "model_fields", None) or getattr(cls, "__dataclass_fields__", {})


def _create_value(annotation, name, default):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return _create_value(arguments[0], name, default)
    if origin is typing.Literal:
        return next((value for value in arguments if value != default), default)
    if origin is tuple:
        return (_create_value(arguments[0], name, default),)
    if origin is dict:
        return {"sample": _create_value(arguments[1], name, default)}
    if annotation is NestedCall:  # A script cannot start another script.
        result = create_sample(ToolResult, whole_tokens=None, nested_calls=())
        return create_sample(NestedCall, result=result)
    if _get_fields(annotation):
        return create_sample(annotation)
    values = {bool: default is not True, int: 2, float: 0.5, bytes: b"\x00\xff"}
    return values.get(annotation, f"sample {name}")


async def write_snapshot(fake, directory, output_directory):
    """Run the engine in `LEANCHAT_HOME` with `directory` granted, and copy what it stores."""
    home, keyring = Path(os.environ["LEANCHAT_HOME"]), MemoryKeyring()
    fake.write_settings(home)
    with mock.patch("keyring.get_keyring", lambda: keyring):
        driver = await ChatDriver.open_chat()
        engine = driver.engine
        try:
            await _edit_files(fake, driver, directory)
            chat_id = await engine._database.run_write(_add_sample_chat)
            await _add_records(engine, chat_id)
            await engine.chats.export_chats(chat_id, "json", output_directory / "export.json")
            await engine.settings.update_values(_flatten_options(create_sample(Settings)))
            await engine._database.run_write(lambda store: _anonymize_paths(store, directory))
            backup = await engine._database.run_maintenance(
                lambda store: store.backups.create_backup()
            )
        finally:
            await engine.close()
    _save_window_state(engine.directories)
    for name in ("chats.db", "settings.toml", "mcp.json", "window.json"):
        shutil.copyfile(home / name, output_directory / name)
    checkpoints_file = output_directory / "checkpoints/checkpoints.db"
    checkpoints_file.parent.mkdir()
    shutil.copyfile(engine.directories.checkpoints_file, checkpoints_file)
    replace_checkpoint_paths(checkpoints_file, str(directory), DIRECTORY_PLACEHOLDER)
    shutil.copyfile(backup.path, output_directory / "backup.db")
    entries = {name: value for (_, name), value in keyring.entries.items()}
    (output_directory / "keychain.json").write_text(json.dumps(entries, indent=2) + "\n")


async def _edit_files(fake, driver, directory):
    """Leave read records, approvals, two changes that can be undone and one that was."""
    (directory / "old.txt").write_text("before\n")
    await driver.engine.chats.update_options(driver.chat_id, directories=(str(directory),))
    driver.decision = ApprovalDecision("chat")
    fake.queue_responses(
        FakeCall("read_file", {"path": "old.txt"}),
        FakeCall("write_file", {"path": "old.txt", "content": "after\n"}),
        FakeCall("write_file", {"path": "new/new.txt", "content": "new\n"}),
        FakeCall("write_file", {"path": "undone.txt", "content": "undone\n"}),
    )
    await driver.send_message("Edit the files.")
    await driver.engine.tools.checkpoints.undo_change((await driver.load_tool_results())[-1])


def _add_sample_chat(store):
    options = create_sample(ChatOptions)
    project = store.projects.save_project(Project("0123456789abcdef", "Sample project", options))
    chat_id = store.chats.create_chat("Every field", options, project.id).id
    reply_parts = [create_sample(cls) for cls in typing.get_args(Part) if cls is not ToolResult]
    attachments = (create_sample(ImagePart), create_sample(FilePart))
    large_result = create_sample(ToolResult, text="stored outside its row " * 1000)
    messages = [
        Message("user", attachments, created_at=1.5),
        Message("assistant", tuple(reply_parts), create_sample(ReplyInfo), created_at=2.5),
        Message("tool", (large_result,), created_at=3.5),
    ]
    leaf_id = None
    for message in messages:
        leaf_id = store.messages.append_message(chat_id, leaf_id, message).id
    store.edits.add_edits(
        chat_id, leaf_id, [create_sample(cls) for cls in typing.get_args(ContextEdit)]
    )
    store.usage.record_usage(
        chat_id, "sample", "model", Usage(4, 3, 2, 1), 0.25, 4.5, Saving(5, 0.5)
    )
    store.chats.set_draft_attachments(chat_id, attachments)
    store.chats.update_chat(chat_id, pinned=True, archived=True, draft="Sample draft")
    return chat_id


async def _add_records(engine, chat_id):
    for kind in typing.get_args(PermissionKind):
        permission = create_sample(Permission, kind=kind)
        await engine.tools.approvals.add_approval(permission, None if kind == "tool" else chat_id)
    settings = create_sample(Settings)
    connection = settings.connections["sample"].model_copy(
        update={"builtin": False, "key_env": None}
    )
    probe = mock.Mock(ProbeResult, models=[create_sample(ListedModel)])
    await engine.models.save_connection("sample", connection, "connection-secret", probe)
    model = await engine.models.describe_model("sample/sample id")
    await engine.models.learn_capabilities(
        model, window_tokens=9000, native_clearing=False, tools=False
    )
    await engine.tools.search_keys.set_key(settings.tools, "search-secret")
    config = parse_server_config("sample", MCP_SERVER)
    await ServerSecrets(engine.keychain, "sample", config).save_secrets(
        {"keychain:API_TOKEN": "mcp-secret"}
    )
    tools = [dataclasses.asdict(create_sample(McpToolDefinition))]
    await engine._key_values.set("mcp-tools/sample", {"config": config.digest, "tools": tools})
    document = json.dumps({"mcpServers": {"sample": config.to_json()}}, indent=2)
    await asyncio.to_thread(engine.directories.mcp_file.write_text, document + "\n")


def _flatten_options(settings):
    return {(name,): value for name, value in vars(settings).items()}


def _anonymize_paths(store, directory):
    with store.pool.begin_write() as db:
        replace_stored_paths(db, str(directory), DIRECTORY_PLACEHOLDER)


def replace_stored_paths(db, old_path, new_path):
    for table, column in (("memory", "value"), ("messages", "parts"), ("chats", "options")):
        db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old_path, new_path))


def replace_checkpoint_paths(checkpoints_file, old_path, new_path):
    with contextlib.closing(sqlite3.connect(checkpoints_file, isolation_level=None)) as db:
        for table, column in (("changes", "path"), ("changesets", "root")):
            expression = f"CAST(replace({column}, ?, ?) AS BLOB)"
            db.execute(f"UPDATE {table} SET {column} = {expression}", (old_path, new_path))
        db.execute("VACUUM")


def _save_window_state(directories):
    state = WindowState(directories)
    for name, default in vars(WindowState).items():
        if not name.startswith("_") and not callable(default):
            values = {bool: not default, int: 150}
            setattr(state, name, values.get(type(default), "dark"))
    state.save_state()
