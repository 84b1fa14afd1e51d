"""The images of an attached document, from the draft to the wire."""

from dataclasses import replace

import pytest

from leanchat.core.parts import FilePart, ImagePart
from tests.documents import samples
from tests.support.fake_provider import FakeCall


def create_scan(page_count):
    data = samples.create_image()
    numbers = range(1, page_count + 1)
    images = tuple(ImagePart("image/png", data, f"Image {n}", 1100, 1600) for n in numbers)
    text = "\n".join(f"[Page {number}]\n[Image {number}: scan]" for number in numbers)
    return FilePart("scan.pdf", "application/pdf", text, images=images, notices=("A notice.",))


def format_model_settings(api, settings):
    return f'[connections.{api}.models."fake-model"]\n{settings}'


@pytest.mark.parametrize("api", ["anthropic", "openai", "gemini", "compatible"])
async def test_images_are_sent_counted_and_stored(api, fake, start_chat):
    driver = await start_chat(api, settings=format_model_settings(api, "images = true"))
    scan = create_scan(2)

    await driver.send_message("Read it", [scan])

    question, reply = await driver.load_history()
    assert len(fake.requests[-1].get_texts("media")) == 2
    assert reply.reply.request.estimated_tokens > 2 * scan.images[0].tokens
    assert question.attachments == (scan,)


async def test_each_image_follows_its_marker(fake, start_chat):
    driver = await start_chat("anthropic")

    await driver.send_message("Read it", [create_scan(2)])

    blocks = [
        block.get("text", "image") for block in fake.requests[-1].body["messages"][0]["content"]
    ]
    index = blocks.index("image")
    assert blocks[index - 1].endswith("[Image 1: scan]")
    assert blocks[index + 1 : index + 4] == [
        "\n[Page 2]\n[Image 2: scan]",
        "image",
        "\n</attachment>",
    ]


async def test_model_without_image_input_is_told_what_is_left_out(fake, start_chat):
    driver = await start_chat(settings=format_model_settings("anthropic", "images = false"))

    await driver.send_message("Read it", [create_scan(2)])

    assert "cannot see them: 2." in fake.requests[-1].text
    assert not fake.requests[-1].get_texts("media")


async def test_native_pdf_is_sent_with_its_annotations_and_without_extracted_images(
    fake, start_chat
):
    driver = await start_chat(settings=format_model_settings("anthropic", "pdf = true"))
    pdf = replace(create_scan(3), data=b"%PDF", pages=3, annotations="[Comment: Too vague]")

    await driver.send_message("Read it", [pdf])

    assert len(fake.requests[-1].get_texts("media")) == 1
    assert "[Comment: Too vague]" in fake.requests[-1].text


async def test_images_beyond_the_window_are_recalled_by_page(fake, start_chat):
    driver = await start_chat(settings=format_model_settings("anthropic", "context_window = 32000"))
    scan = create_scan(30)
    offset = len("scan.pdf\n") + scan.text.index("[Page 20]")
    fake.queue_responses(FakeCall("recall", {"ref": "m1", "offset": offset}), "Done.")

    await driver.send_message("Read it", [scan])

    [confirmation], [result] = driver.input_requests, await driver.load_tool_results()
    assert "all of its text" in confirmation.prompt.body
    assert "recall ref=m1 shows" in fake.requests[0].text
    assert [image.name for image in result.images] == ["Image 20", "Image 21"]
    assert "Image 22" not in result.text and "reads on" in result.text


async def test_draft_keeps_images_and_notices(start_chat):
    driver, scan = await start_chat(), create_scan(2)

    def store_and_load(store):
        store.chats.set_draft_attachments(driver.chat_id, [scan])
        return store.chats.get_draft_attachments(driver.chat_id)

    assert await driver.engine._database.run_write(store_and_load) == (scan,)
