"""Runs and the Context pane share the branch's `PlanCache`."""

from unittest import mock

from leanchat.context import request_builder


async def test_earlier_messages_are_not_rendered_again(fake, home, open_chat):
    fake.write_settings(home, "compatible")
    driver = await open_chat()
    for text in ("First", "Second"):
        await driver.send_message(text)

    with mock.patch.object(
        request_builder, "render_message", wraps=request_builder.render_message
    ) as render_message:
        await driver.send_message("Third")
        await driver.engine.context.create_report(driver.chat_id)

    assert {call.args[0].position for call in render_message.call_args_list} == {4, 5, 6}
