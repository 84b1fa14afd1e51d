"""The warning for a prompt that the server may have truncated."""

from tests.support.sample_notes import generate_text


async def test_suspected_truncation_is_shown_below_the_reply(transcript, fake):
    fake.token_scale = 0.2
    await transcript.send_message(generate_text(4000), "Noted.")
    await transcript.recreate_view()
    notice = transcript.find_step("may have dropped part of this chat")
    assert notice.y() > transcript.find_widget_with_text("Noted.").y()
    assert "context window" in notice.line.toolTip()
