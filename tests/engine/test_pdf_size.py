"""The planner sizes a PDF in the form in which the provider is sent it."""

import pytest

from leanchat.core.parts import FilePart
from tests.support.sample_notes import generate_text

PDF_MODEL_SETTINGS = (
    '[connections.anthropic.models."fake-model"]\ncontext_window = 200000\npdf = true'
)


def create_pdf(page_count, word_count):
    return FilePart("report.pdf", "application/pdf", generate_text(word_count), b"%PDF", page_count)


async def test_pdf_over_the_page_limit_is_sized_as_text(fake, start_chat):
    driver = await start_chat("anthropic", settings=PDF_MODEL_SETTINGS)
    pdf = create_pdf(150, 18_000)

    await driver.send_message("Summarize it", [pdf])

    estimated_tokens = (await driver.load_history())[-1].reply.request.estimated_tokens
    assert estimated_tokens == pytest.approx(fake.requests[-1].tokens, rel=0.25)
    assert pdf.text in fake.requests[-1].text
    assert driver.input_requests == []


@pytest.mark.parametrize("word_count", [18_000, 90_000])
async def test_pdf_that_fits_only_as_text_requires_confirmation(word_count, fake, start_chat):
    driver = await start_chat("anthropic", settings=PDF_MODEL_SETTINGS)
    pdf = create_pdf(100, word_count)

    await driver.send_message("Summarize it", [pdf])

    [request] = driver.input_requests
    assert "all of its text" in request.prompt.body
    assert pdf.text in fake.requests[-1].text
