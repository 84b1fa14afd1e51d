"""Edit, retry and branch switching, and the options that a chat inherits or keeps."""

import itertools
import re

import pytest

from leanchat.core.chats import ChatOptions
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart, TextPart
from leanchat.core.store_errors import StoreError
from leanchat.engine.branch import BATCH_MESSAGE_COUNT
from leanchat.store.messages import MessageRepository
from tests.engine.support import load_texts
from tests.support.chat_driver import ChatDriver
from tests.support.fake_provider import APIS, ErrorResponse, FakeCall, FakeReply
from tests.support.polling import wait_until


async def test_edit_creates_a_branch_and_keeps_the_original(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses("One.", "Two.")
    await driver.send_message("First", [FilePart("a.txt", "text/plain", "attached words")])
    original = (await driver.load_history())[0]

    driver.runs.edit_message(driver.chat_id, original.id, "Second")
    await driver.wait_for_run()

    assert await load_texts(driver) == ["Second", "Two."]
    assert "attached words" in fake.requests[1].text
    assert "First" not in fake.requests[1].text
    await driver.engine.chats.switch_branch(driver.chat_id, original.id)
    await driver.send_message("More")
    assert await load_texts(driver) == ["First", "One.", "More", "Done."]


async def test_edited_reply_replaces_the_original_in_requests(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses(FakeReply("Wrong.", reasoning="Hm."))
    await driver.send_message("Ask")

    driver.runs.edit_message(driver.chat_id, (await driver.load_history())[1].id, "Right.")
    await driver.wait_for_run()
    await driver.send_message("And?")

    assert len(fake.requests) == 2
    assert fake.requests[1].get_texts("assistant") == ["Right."]


async def test_retry_with_another_model_adds_a_sibling(fake, start_chat):
    driver = await start_chat("anthropic", "gemini")
    fake.queue_responses("One.", "Two.")
    await driver.send_message("Ask")
    original = (await driver.load_history())[1]

    driver.runs.retry_message(driver.chat_id, original.id, "gemini/fake-other")
    await driver.wait_for_run()

    sibling = (await driver.load_history())[1]
    assert (sibling.text, sibling.reply.model) == ("Two.", "fake-other")
    page = await driver.engine.history.load_page(driver.chat_id)
    assert page.annotations.sibling_ids[sibling.id] == (original.id, sibling.id)


async def test_failed_retry_restores_the_previous_branch_and_can_be_resumed(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses("One.", "Two.", ErrorResponse(401), "Anew.")
    await driver.send_message("Ask")
    await driver.send_message("More")

    driver.runs.retry_message(driver.chat_id, (await driver.load_history())[1].id)
    assert (await driver.wait_for_run()).error
    assert await load_texts(driver) == ["Ask", "One.", "More", "Two."]

    driver.runs.resume_chat(driver.chat_id)
    await driver.wait_for_run()
    assert await load_texts(driver) == ["Ask", "Anew."]


async def test_retry_stopped_before_any_output_restores_the_previous_branch(fake, start_chat):
    driver = await start_chat()
    fake.queue_responses("One.", FakeReply("Never", failure="hang", fail_after_chunks=0))
    await driver.send_message("Ask")

    driver.runs.retry_message(driver.chat_id, (await driver.load_history())[1].id)
    await wait_until(lambda: len(fake.requests) == 2)
    await driver.stop_run()
    assert await load_texts(driver) == ["Ask", "One."]

    driver.runs.resume_chat(driver.chat_id)
    await driver.wait_for_run()
    assert await load_texts(driver) == ["Ask", "One.", "Continue.", "Done."]


@pytest.mark.parametrize(("index", "role"), [(0, "user"), (1, "assistant")])
async def test_edit_that_cannot_be_stored_is_returned(index, role, fake, start_chat, monkeypatch):
    def raise_store_error(*_):
        raise StoreError("The disk is full.")

    driver = await start_chat()
    await driver.send_message("Ask")
    monkeypatch.setattr(MessageRepository, "append_message", raise_store_error)

    driver.runs.edit_message(driver.chat_id, (await driver.load_history())[index].id, "Typed")

    assert [
        (message.role, message.text) for message in (await driver.wait_for_run()).unstored_messages
    ] == [(role, "Typed")]
    assert await load_texts(driver) == ["Ask", "Done."]


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(APIS, 2)))
async def test_chat_can_alternate_between_api_formats(first, second, fake, start_chat):
    driver = await start_chat(first, second)
    for turn, api in enumerate([first, second, first, second]):
        await driver.engine.chats.update_options(driver.chat_id, model=f"{api}/fake-model")
        calls = [FakeCall("read_file", {"path": f"note{turn}.txt"}), FakeCall("list_files")]
        fake.queue_responses(
            FakeReply("Reading.", calls, "I should read."), FakeReply("Read.", reasoning="Done.")
        )
        await driver.send_message(f"Turn {turn}")

    assert len(fake.requests[-1].results) == 8
    assert fake.rejections == []


async def test_chat_keeps_its_model_when_the_default_changes(fake, start_chat):
    driver = await start_chat("compatible", "anthropic")
    await driver.send_message("Private")
    await driver.engine.settings.update_values({("model",): "anthropic/fake-model"})
    await driver.send_message("Still private")
    assert {received.api for received in fake.requests} == {"compatible"}


async def test_chat_inherits_the_options_of_its_project(fake, start_chat, tmp_path):
    engine = (await start_chat("anthropic", "openai", settings='instructions = "For all."')).engine
    project = await engine.chats.create_project("Work")
    project_options = ChatOptions(
        "openai/fake-other", instructions="For work.", directories=(str(tmp_path),)
    )
    await engine.chats.update_project(project.id, name=project.name, options=project_options)
    chat = await engine.chats.create_chat(ChatOptions(instructions="For this."), project.id)

    await ChatDriver(engine, chat.id).send_message("Hello")

    [received] = fake.requests
    assert (received.api, received.model) == ("openai", "fake-other")
    assert received.system.endswith(f"{tmp_path}\n\nFor all.\n\nFor work.\n\nFor this.")


@pytest.mark.parametrize(
    "length", [BATCH_MESSAGE_COUNT - 1, BATCH_MESSAGE_COUNT, 2 * BATCH_MESSAGE_COUNT - 1]
)
async def test_branch_written_by_another_process_is_loaded_completely(length, fake, start_chat):
    driver = await start_chat("compatible")
    await driver.send_message("Replaced")

    def write_messages(store):
        leaf_id = None
        for number in range(length):
            message = Message("user", (TextPart(f"Line {number}."),))
            leaf_id = store.messages.append_message(driver.chat_id, leaf_id, message).id

    await driver.engine._database.run_write(write_messages)
    await driver.send_message("Last")

    sent = fake.requests[-1].text
    assert re.findall(r"Line (\d+)\.", sent) == [str(number) for number in range(length)]
    assert "Replaced" not in sent
