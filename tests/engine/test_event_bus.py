"""A listener's exception does not affect the run or other listeners."""

from leanchat.core.events import MessageStored


async def test_run_continues_when_a_listener_raises(start_chat, listener_errors):
    driver, later_events = await start_chat(), []

    def raise_error(event):
        raise ValueError("listener bug")

    remove_listener = driver.engine.add_listener(raise_error)
    driver.engine.add_listener(later_events.append)

    finished = await driver.send_message("Hello")
    remove_listener()

    assert finished.unstored_messages == ()
    stored_texts = [
        event.message.text for event in later_events if isinstance(event, MessageStored)
    ]
    assert (
        stored_texts
        == [message.text for message in await driver.load_history()]
        == ["Hello", "Done."]
    )
    assert {str(record.exc_info[1]) for record in listener_errors} == {"listener bug"}
    listener_errors.clear()
