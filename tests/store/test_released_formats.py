"""The files of each released format are still read, with the same meaning."""

import shutil
import subprocess
import sys

import pytest

from leanchat.core.edits import ClearEdit, PinEdit
from leanchat.settings.file import SettingsFile
from leanchat.store import schema
from leanchat.store.chat_snapshot import load_chat_snapshot
from leanchat.transfer.importer import import_path
from tests.store.factories import open_home_store, open_temporary_store
from tests.store.format_fixtures import FORMATS_DIRECTORY
from tests.support.chat_driver import ChatDriver
from tests.support.sample_notes import format_fact
from tests.transfer.sample_exports import create_png


@pytest.fixture(params=range(1, len(schema.MIGRATIONS) + 1), ids="format{}".format)
def released_home(request, home):
    return shutil.copytree(FORMATS_DIRECTORY / str(request.param), home, dirs_exist_ok=True)


def read_schema(store):
    with store.pool.begin_read() as db:
        return sorted(db.execute("SELECT name, sql FROM sqlite_master"))


def test_released_store_keeps_its_content(released_home):
    with open_home_store(released_home) as store, open_temporary_store() as new_store:
        [chat] = store.chats.list_chats()
        branch, edits = store.messages.load_branch(chat.id), store.edits.list_branch_edits(chat.id)
        assert (chat.title, chat.draft, chat.pinned) == ("Read the notes.", "Unsent", True)
        assert store.projects.get_project(chat.project_id).name == "Lockers"
        assert create_png() in [getattr(part, "data", None) for part in branch[0].parts]
        assert format_fact(0) in branch[2].result.text
        assert branch[1].parts[0].native
        sibling_ids = store.messages.get_branch_points(chat.id, 1, chat.length)[chat.length]
        siblings = map(store.messages.get_message, sibling_ids)
        assert [message.text for message in siblings] == ["A first answer.", "A second answer."]
        assert PinEdit(9) in edits
        assert 3 in [edit.target for edit in edits if isinstance(edit, ClearEdit)]
        assert store.usage.get_chat_totals(chat.id).request_count == 7
        hits = [store.search.search_chats(word)[0] for word in ("ZQ007919", "회의")]
        assert [hit.position for hit in hits] == [5, 11]
        assert read_schema(store) == read_schema(new_store)
        import_path(new_store, released_home / "export.json")
        assert load_chat_snapshot(new_store, chat.id) == load_chat_snapshot(store, chat.id)


def test_fixture_writer_produces_the_files_of_a_released_format(tmp_path):
    def list_files(directory):
        return {path.relative_to(directory) for path in directory.rglob("*")}

    output_directory, repository = tmp_path / "output", FORMATS_DIRECTORY.parents[2]
    command = [sys.executable, "-m", "tests.store.format_fixtures", output_directory]
    subprocess.run(command, cwd=repository, check=True)
    assert list_files(output_directory) >= list_files(FORMATS_DIRECTORY / "1")


def test_released_settings_keep_their_values(released_home):
    settings = SettingsFile(released_home / "settings.toml").load_settings()
    context, work = settings.context, settings.connections["work"]
    assert (settings.model, settings.window.theme) == ("work/fake-model", "dark")
    assert (context.trigger, context.keep, context.native) == (4000, 1, False)
    assert (work.api, work.models["fake-model"].context_window) == ("anthropic", 64_000)


async def test_released_chat_can_be_continued(released_home, fake):
    fake.write_settings(released_home)
    with open_home_store(released_home) as store:
        [chat] = store.chats.list_chats()
    driver = await ChatDriver.open_chat(chat.id)
    try:
        await driver.engine.chats.update_options(chat.id, model="anthropic/fake-model")
        await driver.send_message("Go on.")
    finally:
        await driver.engine.close()
    assert "A second answer." in fake.requests[-1].text
