"""How accurate the saving and the mode comparison are, and how long the comparison takes.

    python -m tests.benchmarks.savings

A scripted model reads the project's own source files through the real engine, once in each mode
and once with context management off. The fake provider counts the tokens and the cache hits.
"""

import asyncio
import os
import random
import tempfile
import time
from pathlib import Path
from typing import get_args

from leanchat.context.options import SavingModeName
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.parts import TextPart, ToolCall, ToolResult
from tests.benchmarks.report import print_measurement
from tests.engine.support import format_cache_prices
from tests.support.chat_driver import ChatDriver
from tests.support.fake_provider import FakeCall, FakeProvider
from tests.support.fake_provider.provider import KEY_VARIABLE
from tests.support.sample_notes import format_tool_settings, generate_text

SOURCE_DIRECTORY = Path(__file__).parents[2] / "app"
SOURCE_PATHS = random.Random(1).sample(sorted(SOURCE_DIRECTORY.rglob("*.py")), 120)
ROUNDS_PER_TURN = 20
TIMED_ROUND_COUNTS = (500, 5000)


async def run_chat(engine, fake, api, **context):
    """Return the ID and the totals of a new chat that has read `SOURCE_PATHS`."""
    driver = ChatDriver(engine, (await engine.chats.create_chat()).id)
    await engine.chats.update_options(driver.chat_id, model=f"{api}/fake-model", context=context)
    for start in range(0, len(SOURCE_PATHS), ROUNDS_PER_TURN):
        paths = SOURCE_PATHS[start : start + ROUNDS_PER_TURN]
        fake.queue_responses(
            *(FakeCall("read_file", {"path": str(path)}) for path in paths), "Read."
        )
        await driver.send_message("Review the next files.")
    fake.requests.clear()
    return driver.chat_id, await engine.usage.get_chat_totals(driver.chat_id)


def print_error(name, estimate, actual):
    print_measurement(
        f"    {name}: {estimate:,.2f} for {actual:,.2f}", 100 * (estimate / actual - 1), "%"
    )


async def measure_accuracy(engine, fake, api):
    chat_id, baseline = await run_chat(engine, fake, api, enabled=False)
    comparison = await engine.context.compare_modes(chat_id, lambda fraction: None)
    print(f"{api}, no management")
    print_error("replayed cost", comparison.baseline.cost_usd, baseline.cost_usd)
    for mode in get_args(SavingModeName):
        _, totals = await run_chat(engine, fake, api, saving=mode)
        print(f"{api}, {mode}")
        print_error("dollars saved", totals.saved_usd, baseline.cost_usd - totals.cost_usd)
        print_error("tokens saved", totals.saved_tokens, baseline.usage.input - totals.usage.input)
        print_error("replayed cost", comparison.estimates[mode].cost_usd, totals.cost_usd)


def write_long_chat(store, chat_id, round_count):
    texts, leaf_id = [path.read_text("utf-8") for path in SOURCE_PATHS], None
    with store.pool.begin_write():
        for index in range(round_count):
            call = ToolCall(f"call_{index}", "read_file", {"path": f"module_{index}.py"})
            messages = [
                Message("user", (TextPart("Review the next files."),)),
                Message("assistant", (call,), ReplyInfo("anthropic", "fake-model", "anthropic")),
                Message("tool", (ToolResult(call.id, call.name, texts[index % len(texts)]),)),
            ]
            for message in messages[bool(index % ROUNDS_PER_TURN) :]:
                leaf_id = store.messages.append_message(chat_id, leaf_id, message).id


async def measure_time(engine, round_count):
    chat_id = (await engine.chats.create_chat()).id
    await engine._database.run_write(lambda store: write_long_chat(store, chat_id, round_count))
    await engine.context.create_report(chat_id)  # Loads the branch, as the open pane has.
    start = time.process_time()
    await engine.context.compare_modes(chat_id, lambda fraction: None)
    print_measurement(
        f"Comparison of {round_count:,} rounds, CPU", time.process_time() - start, "s"
    )


async def main(home):
    with FakeProvider() as fake:
        os.environ.update({"LEANCHAT_HOME": str(home), KEY_VARIABLE: fake.key})
        fake.summary = generate_text(1000)
        apis = ("anthropic", "compatible")
        extra_toml = "spending_cap = 0\n" + "".join(map(format_cache_prices, apis))
        fake.write_settings(
            home, *apis, extra_toml=extra_toml + format_tool_settings(SOURCE_DIRECTORY)
        )
        engine = (await ChatDriver.open_chat()).engine
        try:
            for api in apis:
                await measure_accuracy(engine, fake, api)
            for round_count in TIMED_ROUND_COUNTS:
                await measure_time(engine, round_count)
        finally:
            await engine.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        asyncio.run(main(Path(directory)))
