"""The planner does not shorten a page again, and only text that was sent counts as read."""

import re
from functools import partial

import pytest

from tests.support.fake_provider import FakeCall
from tests.support.sample_notes import format_tool_settings, generate_text
from tests.support.settings_file import write_settings

KOREAN_TEXT = "".join(
    f"{index}번째 회의에서는 예산과 채용 계획을 논의했습니다.\n" for index in range(100)
)


def create_page_call(name, offset=0):
    return FakeCall("read_file", {"path": name, "offset": offset})


def create_write_call(name):
    return FakeCall("write_file", {"path": name, "content": "Rewritten."})


@pytest.fixture
def start_local_chat(fake, home, notes_directory, open_chat):
    """Connect as to a local server, whose tokenizer is assumed to be dense outside ASCII."""

    async def open_local_chat(window_tokens):
        fake.window_tokens = window_tokens
        connections = {"local": fake.get_connection_options("compatible") | {"preset": "llamacpp"}}
        write_settings(home, "fake-model", connections, format_tool_settings(notes_directory))
        return await open_chat()

    return open_local_chat


def read_all_pages(fake, create_call, final_response):
    """Script a model that follows each page's offset, and return the pages that it is sent."""
    pages = []

    def create_reply(received):
        pages.append(received.results[-1])
        if match := re.search(r"offset=(\d+)[^\n]*\]$", pages[-1]):
            fake.queue_responses(create_reply)
            return create_call(int(match[1]))
        return final_response

    fake.queue_responses(create_call(0), create_reply)
    return pages


async def test_parallel_reads_are_sent_unshortened_and_count_as_partial(
    fake, start_chat, notes_directory
):
    texts = [generate_text(8000, seed) for seed in range(8)]
    for index, text in enumerate(texts):
        (notes_directory / f"large{index}.txt").write_text(text)
    fake.window_tokens = 128_000
    driver = await start_chat("compatible")
    fake.queue_responses(
        [create_page_call(f"large{index}.txt") for index in range(8)],
        create_write_call("large0.txt"),
    )

    await driver.send_message("Rewrite the first")

    *read_results, write_result = await driver.load_tool_results()
    assert sorted(fake.requests[1].results) == sorted(result.text for result in read_results)
    assert "have not seen all of it" in write_result.text
    assert (notes_directory / "large0.txt").read_text() == texts[0]


@pytest.mark.parametrize("token_scale", [1, 2.5])
async def test_paginated_file_is_sent_completely(
    token_scale, fake, start_local_chat, notes_directory
):
    (notes_directory / "minutes.txt").write_text(KOREAN_TEXT, "utf-8")
    fake.token_scale = token_scale
    driver = await start_local_chat(16_384)
    pages = read_all_pages(
        fake, partial(create_page_call, "minutes.txt"), create_write_call("minutes.txt")
    )

    await driver.send_message("Rewrite it")

    assert "".join(page.partition("\n[Part of the file")[0] for page in pages) == KOREAN_TEXT
    assert (notes_directory / "minutes.txt").read_text() == "Rewritten."


async def test_recalled_pages_are_sent_completely(fake, start_local_chat):
    driver = await start_local_chat(16_384)
    fake.queue_responses(KOREAN_TEXT)
    await driver.send_message("Write the minutes")
    pages = read_all_pages(
        fake, lambda offset: FakeCall("recall", {"ref": "m2", "offset": offset}), "Done."
    )

    await driver.send_message("Read them again")

    assert "".join(page.partition("]\n")[2].rpartition("\n[")[0] for page in pages) == KOREAN_TEXT


async def test_read_that_the_planner_shortens_counts_as_partial(fake, start_chat, notes_directory):
    text = generate_text(8000)
    (notes_directory / "large.txt").write_text(text)
    driver = await start_chat("compatible")

    def shrink_window(received):
        fake.window_tokens = 8000
        return create_page_call("large.txt")

    fake.queue_responses(shrink_window, create_write_call("large.txt"))

    await driver.send_message("Rewrite it")

    read_result, write_result = await driver.load_tool_results()
    assert read_result.text == text
    assert text not in fake.requests[-2].text
    assert "have not seen all of it" in write_result.text
    assert (notes_directory / "large.txt").read_text() == text
