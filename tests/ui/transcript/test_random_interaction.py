"""A seeded random sequence of user actions, performed while the chat is running."""

import asyncio
import itertools
import random

from PySide6.QtCore import QPoint

from leanchat.ui.base.theme import get_theme
from leanchat.ui.transcript.widgets.footer import FooterWidget
from leanchat.ui.transcript.widgets.step import StepWidget
from tests.support.fake_provider import FakeCall, FakeReply
from tests.ui.transcript.transcript_driver import create_turns

REPLY = "Some **words** here.\n\n```\nx = 1\n```\n\na|b\n-|-\n1|2\n\n- one\n- two\n"


async def test_rows_match_the_store_after_random_actions_during_runs(transcript):
    rng, view, engine = random.Random(1), transcript.view, transcript.engine
    await transcript.write_settings(context="trigger = 6000\nkeep = 1")
    (transcript.directory / "a.txt").write_text("words of a file\n" * 300)
    tool_reply = FakeReply(
        calls=[FakeCall("read_file", {"path": "a.txt"})] * 2, reasoning="Hm, well."
    )
    replies = itertools.cycle([tool_reply, tool_reply, FakeReply(REPLY, chunk_delay_s=0.002)])
    transcript.fake.default_response = lambda received: next(replies)
    other_chat_id = transcript.chat_id
    await transcript.show_messages(*create_turns(60))

    def pick_point():
        return QPoint(rng.randrange(20), rng.randrange(view.row_list.y(), view.height()))

    def click_random_button(buttons):
        if buttons:
            rng.choice(buttons).click()

    def find_switcher_buttons():
        all_switchers = (
            switcher
            for widget in transcript.find_widgets(FooterWidget)
            for switcher in widget.switchers
        )
        return [
            button
            for switcher in all_switchers
            if switcher.isVisible()
            for button in (switcher.previous_button, switcher.next_button)
        ]

    actions = [
        lambda: engine.runs.get_state(transcript.chat_id) or transcript.start_run("More"),
        lambda: engine.runs.stop_run(transcript.chat_id) if rng.random() < 0.2 else None,
        lambda: transcript.scroll_wheel(rng.randint(-30, 30)),
        lambda: view.resize(rng.randint(400, 900), rng.randint(300, 700)),
        lambda: click_random_button(
            [widget.line for widget in transcript.find_widgets(StepWidget)]
        ),
        lambda: click_random_button(
            [widget.retry_button for widget in transcript.find_widgets(FooterWidget)[-1:]]
        ),
        lambda: click_random_button(find_switcher_buttons()),
        lambda: (transcript.drag_mouse(pick_point(), pick_point()), view.selection.get_text()),
        lambda: view.show_chat(rng.choice([transcript.chat_id, transcript.chat_id, other_chat_id])),
        lambda: view.show_chat(transcript.chat_id, rng.randint(1, 200), "words"),
        lambda: view.search.find_matches(rng.choice(["file", "Answer", ""])),
        lambda: view.search.move_to_next_match(-1),
        lambda: get_theme().changed.emit(),
        view.scroll_to_end,
    ]
    for _ in range(150):
        rng.choice(actions)()
        await asyncio.sleep(rng.choice([0, 0, 0.02]))
        for upper, lower in itertools.pairwise(view.row_list.iter_visible_widgets()):
            assert upper.y() + upper.height() + lower.row.gap == lower.y()
        assert len(view.row_list.index_by_key) == len(view.row_list.rows), "duplicate row key"

    if view.model.chat_id != transcript.chat_id or view.model.is_loading:
        view.show_chat(transcript.chat_id)
    await transcript.wait_for_run()
    view.scroll_to_end()
    await transcript.wait_until_idle()
    stored_messages = await engine._database.run_read(
        lambda store: store.messages.load_branch(transcript.chat_id)
    )
    loaded_messages = [(message.id, message.text) for message in view.model.messages]
    assert loaded_messages == [
        (message.id, message.text) for message in stored_messages[-len(loaded_messages) :]
    ]
