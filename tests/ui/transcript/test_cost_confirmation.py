"""The window asks before a request that is expected to exceed the spending cap."""

from leanchat.ui.transcript.widgets.input_request import InputRequestWidget


async def test_cost_confirmation_precedes_the_first_request(transcript):
    await transcript.engine.settings.update_values({("spending_cap",): 0.01})

    transcript.start_run("Hello", "Hi.")
    card = await transcript.wait_for_widget(InputRequestWidget)

    assert "expected to cost" in card.message_label.text()
    assert transcript.fake.requests == []

    transcript.click_on(card.allow_once_button)
    await transcript.wait_for_run()
    assert "Hi." in transcript.get_visible_text()
