"""Distinguishing a silently truncated prompt from a tokenizer that needs fewer tokens."""

import pytest

from leanchat.context.response_analysis import analyze_response
from leanchat.core.parts import TextPart
from leanchat.core.request import ModelResponse
from leanchat.core.usage import Usage
from tests.context.simulated_chat import (
    IMAGE,
    FakeServer,
    SimulatedChat,
    create_model,
    generate_text,
)


def is_suspected(chat, reported_tokens):
    reply = ModelResponse((), "end", Usage(reported_tokens), reported_tokens)
    return analyze_response(
        chat.create_plan(), chat.history, chat.edits, reply
    ).truncation_suspected


@pytest.mark.parametrize(
    ("reported_tokens", "expected"), [(4000, True), (6500, False), (10, False)]
)
def test_a_count_far_below_the_estimate_is_suspected(reported_tokens, expected):
    chat = SimulatedChat(create_model(40_000))
    chat.add_user_message(generate_text(8000))
    assert is_suspected(chat, reported_tokens) == expected


@pytest.mark.parametrize(
    "part",
    [TextPart("-" * 40_000), TextPart("-=" * 4000), TextPart("ສະບາຍດີ " * 100), IMAGE],
    ids=["rule", "pattern", "lao", "image"],
)
def test_content_that_may_tokenize_cheaply_is_not_suspected(part):
    chat = SimulatedChat()
    chat.add_user_message(generate_text(3000), *[part] * 8)
    assert not is_suspected(chat, 4000)


def test_a_count_that_grows_in_proportion_corrects_the_estimate():
    chat = SimulatedChat(server=FakeServer(token_ratio=0.45))
    for _ in range(12):
        chat.add_user_message(generate_text(1500))
        chat.add_text_reply()
    assert not chat.last_analysis.truncation_suspected
    assert chat.last_plan.size.total == pytest.approx(chat.prompt_sizes[-1], rel=0.05)
