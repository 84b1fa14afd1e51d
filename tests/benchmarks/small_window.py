"""A hundred tool rounds against the real model's server at 4k, of which none may overflow.

The small model stops calling tools after some forty rounds, so the calls are scripted. It reads
and answers each result, and writes the summaries.
"""

import asyncio
import json
import os
import tempfile
from pathlib import Path

from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import TextPart, ToolCall, ToolResult
from tests.benchmarks.report import print_measurement
from tests.support.chat_driver import ChatDriver
from tests.support.real_model import KEY_VARIABLE, start_real_model
from tests.support.sample_notes import format_fact, format_tool_settings, generate_text

ROUND_COUNT = 100
REPLY_TOKENS = 12


def add_round(store, chat_id, number):
    path = f"note{number}.txt"
    call = ToolCall(f"call{number}", "read_file", {"path": path})
    for message in (
        Message("user", (TextPart(f"Read the file {path}"),)),
        Message("assistant", (call,), ReplyInfo("script", "script")),
        Message(
            "tool",
            (ToolResult(call.id, call.name, format_fact(number) + generate_text(160, number)),),
        ),
    ):
        store.messages.append_message(chat_id, store.chats.get_chat(chat_id).leaf_id, message)


async def run_rounds(model):
    driver = await ChatDriver.open_chat()
    for number in range(ROUND_COUNT):
        await driver.engine._database.run_write(
            lambda store, n=number: add_round(store, driver.chat_id, n)
        )
        driver.runs.resume_chat(driver.chat_id)
        finished = await driver.wait_for_run()
        assert not finished.error, finished.error.message
    requests = await driver.engine._database.run_read(
        lambda store: store.usage.list_records(driver.chat_id)
    )
    # An overflow is retried silently, but always leaves a learned window size.
    learned = await driver.engine.models.get_learned(f"compatible/{model.model}")
    edit_kinds = await driver.load_edit_kinds()
    await driver.engine.close()
    print_measurement(
        f"tool rounds, in {len(requests)} requests", len(edit_kinds), at_least=ROUND_COUNT
    )
    print_measurement("results cleared or summarised", sum(map(bool, edit_kinds)))
    largest = max(request.usage.input for request in requests)
    print_measurement("largest request", largest, "tokens", at_most=model.window_tokens)
    print_measurement("windows learnt from an overflow", bool(learned), at_most=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, start_real_model() as model:
        (home := Path(directory, "home")).mkdir()
        os.environ.update({"LEANCHAT_HOME": str(home), KEY_VARIABLE: model.key})
        model_toml = f"[connections.compatible.models.{json.dumps(model.model)}]\n"
        model_toml += f"max_output = {REPLY_TOKENS}"
        model.write_settings(
            home, extra_toml=format_tool_settings(directory, "max_rounds = 1") + model_toml
        )
        asyncio.run(run_rounds(model))
