"""A chat continues after a gateway's overflow error or HTTP 413."""

import io
import json
import random

import pytest
from PIL import Image as PillowImage

from leanchat.core.parts import ImagePart
from tests.engine.support import every_api, store_messages
from tests.support.fake_provider import ErrorResponse, RawResponse

TOO_LARGE_RESPONSE = RawResponse(
    "<html><h1>413 Request Entity Too Large</h1></html>", 413, "text/html"
)


def create_image(side_pixels):
    """Return a PNG of random pixels, which takes about `side_pixels` squared bytes."""
    pixels, output = random.Random(0).randbytes(side_pixels**2), io.BytesIO()
    PillowImage.frombytes("L", (side_pixels, side_pixels), pixels).save(output, "PNG")
    return ImagePart("image/png", output.getvalue())


def limit_request_bytes(fake, max_bytes):
    fake.default_response = fake.summary = lambda received: (
        TOO_LARGE_RESPONSE if len(json.dumps(received.body)) > max_bytes else "Done."
    )


@pytest.mark.parametrize(
    "message",
    [
        'litellm.ContextWindowExceededError: BedrockException: {"message":"Too much."}',
        "Input is too long for requested model.",
        "Your request exceeded model token limit: 16000",
        "Input length 21874 exceeds the maximum allowed input length of 16000 tokens.",
        "The input (21874 tokens) is longer than the model's context length (16000 tokens).",
        "`inputs` tokens + `max_new_tokens` must be <= 16000. Given: 21874 `inputs` tokens",
    ],
)
async def test_gateway_overflow_error_shortens_the_chat(message, fake, start_chat):
    fake.reports_window = False
    fake.default_response = fake.summary = lambda received: (
        ErrorResponse(400, message) if received.tokens > 16_000 else "Done."
    )
    driver = await start_chat("compatible")
    await store_messages(driver, 110)

    assert (await driver.send_message("Go on")).text == "Done."
    assert fake.requests[0].tokens > 16_000 >= fake.requests[-1].tokens


@every_api
async def test_413_removes_the_oldest_images(api, fake, start_chat):
    limit_request_bytes(fake, 45_000)
    driver = await start_chat(api)

    for _ in range(3):
        await driver.send_message("Look", [create_image(110)])
    request_count = len(fake.requests)
    await driver.send_message("Text only")

    assert len(fake.requests) == request_count + 1
    assert len(fake.requests[-1].get_texts("media")) == 2
    assert "Left out of m1" in fake.requests[-1].text


async def test_413_for_the_new_attachment_fails_only_that_message(fake, start_chat):
    limit_request_bytes(fake, 45_000)
    driver = await start_chat("compatible")
    await driver.send_message("Small", [create_image(20)])

    driver.start_run("Large", [create_image(300)])
    assert "smaller attachments" in (await driver.wait_for_run()).error.message
    assert await driver.load_edits() == []

    assert (await driver.send_message("Text only")).text == "Done."


async def test_413_for_text_summarizes_without_learning_a_window(fake, start_chat):
    limit_request_bytes(fake, 45_000)
    driver = await start_chat("compatible")
    await store_messages(driver, 110)

    assert (await driver.send_message("Go on")).text == "Done."
    assert await driver.engine.models.get_learned("compatible/fake-model") is None


async def test_413_for_every_request_ends_with_its_error(fake, start_chat):
    limit_request_bytes(fake, 0)
    driver = await start_chat("compatible")
    await store_messages(driver, 110)

    assert "too large" in (await driver.try_send_message("Go on")).error.message
    assert await driver.load_edits() == []
