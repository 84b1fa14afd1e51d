"""Writes the test data of this format: `python -m tests.store.format_fixtures [DIRECTORY]`.

Run it exactly once for each released format. The default output, in `formats/`, represents
the files of users.
"""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

from leanchat.core.parts import FilePart, ImagePart
from leanchat.store.schema import MIGRATIONS
from tests.store.snapshot_writer import write_snapshot
from tests.support.chat_driver import ChatDriver
from tests.support.fake_provider import FakeCall, FakeProvider, FakeReply
from tests.support.fake_provider.provider import KEY_VARIABLE
from tests.support.sample_notes import write_notes
from tests.transfer.sample_exports import create_png

FORMATS_DIRECTORY = Path(__file__).with_name("formats")
SETTINGS = {
    ("model",): "work/fake-model",
    ("instructions",): "Answer briefly.",
    ("context", "trigger"): 4000,
    ("context", "keep"): 1,
    ("context", "native"): False,
    ("tools", "folders"): ["~/notes"],
    ("tools", "max_rounds"): 20,
    ("connections", "work", "models", "fake-model", "context_window"): 64_000,
    ("window", "theme"): "dark",
}


async def write_sample_chat(fake, output_directory):
    driver = await ChatDriver.open_chat()
    engine, chat_id = driver.engine, driver.chat_id
    try:
        connection = {
            ("connections", "work", key): value
            for key, value in fake.get_connection_options().items()
        }
        await engine.settings.update_values(connection | SETTINGS)
        project = await engine.chats.create_project("Lockers")
        call_groups = (
            [FakeCall("read_file", {"path": f"note{number}.txt"})] for number in range(4)
        )
        fake.queue_responses(
            *(FakeReply(calls=calls, reasoning="One more.") for calls in call_groups), "All read."
        )
        image, file = (
            ImagePart("image/png", create_png(), "plan.png", 6, 4),
            FilePart("a.txt", "text/plain", "회의록 " * 1500),
        )
        await driver.send_message("Read the notes.", [image])
        await engine.context.pin_message(chat_id, 9, True)
        fake.queue_responses("A first answer.", "A second answer.")
        await driver.send_message("What of this?", [file])
        engine.runs.retry_message(chat_id, (await driver.load_history())[-1].id)
        await driver.wait_for_run()
        await engine.chats.update_chat(chat_id, project_id=project.id, pinned=True)
        await engine.drafts.save_draft(chat_id, "Unsent")
        await engine.chats.export_chats(chat_id, "json", output_directory / "export.json")
        await engine.settings.update_values(
            {("connections", "work", "base_url"): "https://example.org/v1"}
        )
    finally:
        await engine.close()


def write_complete_home(fake, temporary_directory, output_directory):
    home, granted_directory = temporary_directory / "snapshot", temporary_directory / "granted"
    for directory in (home, granted_directory, output_directory):
        directory.mkdir()
    os.environ["LEANCHAT_HOME"] = str(home)
    asyncio.run(write_snapshot(fake, granted_directory, output_directory))


def main(output_directory):
    if output_directory.exists():
        sys.exit(f"{output_directory} already exists. A new format needs a new migration.")
    output_directory.mkdir()
    with tempfile.TemporaryDirectory() as temporary_directory, FakeProvider() as fake:
        home = Path(temporary_directory, "home")
        write_notes(Path(temporary_directory, "notes"), 4, words=900)
        os.environ.update(
            {"HOME": temporary_directory, "LEANCHAT_HOME": str(home), KEY_VARIABLE: fake.key}
        )
        asyncio.run(write_sample_chat(fake, output_directory))
        for name in ("chats.db", "settings.toml"):
            shutil.copyfile(home / name, output_directory / name)
        write_complete_home(fake, Path(temporary_directory), output_directory / "snapshot")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FORMATS_DIRECTORY / str(len(MIGRATIONS)))
