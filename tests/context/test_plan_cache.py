"""`PlanCache` saves work between plans, and never changes their result."""

from unittest import mock

from leanchat.context import request_builder
from leanchat.context.plan_cache import PlanCache
from tests.context.simulated_chat import SimulatedChat, generate_text


def test_second_plan_renders_only_new_messages():
    chat = SimulatedChat()
    chat.run_rounds(20, 100)
    with mock.patch.object(
        request_builder, "render_message", wraps=request_builder.render_message
    ) as render_message:
        chat.create_plan()
    assert [call.args[0] for call in render_message.call_args_list] == list(chat.history[-2:])


def test_cache_from_another_branch_does_not_affect_the_plan():
    first, second = SimulatedChat(trigger=5000), SimulatedChat(trigger=5000)
    first.run_rounds(10, f"first_name {generate_text(1000)}")
    second.run_rounds(10, f"{generate_text(1200)} second_name")
    first.edits = second.edits = ()
    first.create_plan()
    second.cache = PlanCache()
    expected = second.create_plan()

    second.cache = first.cache

    assert expected.edits and second.create_plan() == expected
