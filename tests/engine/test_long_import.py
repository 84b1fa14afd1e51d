"""The first request of a chat that is many times larger than its window."""

import re

from leanchat.engine.runs.run_config import RunConfig
from tests.engine.support import (
    get_summary_requests,
)
from tests.store.factories import create_chat_with, create_reply_message, create_user_message
from tests.support.sample_notes import generate_text


async def test_number_of_full_plans_does_not_grow_with_the_pieces(fake, start_chat, monkeypatch):
    fake.window_tokens = 8000
    driver = await start_chat("compatible")
    turns = [
        (create_user_message(f"Question {index}"), create_reply_message(generate_text(400, index)))
        for index in range(300)
    ]
    messages = [message for turn in turns for message in turn]
    driver.chat_id = await driver.engine._database.run_write(
        lambda store: create_chat_with(store, *messages)
    )
    plan_calls, plan_request = [], RunConfig.plan_request

    def record_plan(*arguments, **options):
        plan_calls.append(arguments)
        return plan_request(*arguments, **options)

    monkeypatch.setattr(RunConfig, "plan_request", record_plan)

    await driver.send_message("Thanks!")

    assert len(get_summary_requests(fake)) > 20
    assert len(plan_calls) <= 5
    assert all(fake.summary in received.text for received in fake.requests[1:])
    sent_text = "\n".join(received.text for received in fake.requests)
    assert set(re.findall(r"Question (\d+)", sent_text)) == set(map(str, range(300)))
    assert fake.rejections == []
