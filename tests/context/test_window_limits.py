"""Requests fit the context window, whether or not its size is known."""

import base64
import random
from dataclasses import replace

import pytest

from leanchat.context import manual_edits
from leanchat.context.plans import OverflowPlan
from leanchat.context.response_analysis import drop_reasoning, infer_window_after_overflow
from leanchat.core.errors import ContextOverflowError
from leanchat.core.parts import TextPart
from tests.context.simulated_chat import (
    IMAGE,
    FakeServer,
    SimulatedChat,
    create_model,
    generate_text,
)

KOREAN = "오늘 회의에서 정한 내용을 정리합니다.\n"
BASE64 = base64.b64encode(random.Random(1).randbytes(9000)).decode()


def add_long_exchange(chat):
    chat.add_text_reply(generate_text(700))
    chat.add_user_message(generate_text(700))


WORKLOADS = {
    "25 parallel results": lambda chat: chat.run_round(*[1500] * 25),
    "huge arguments": lambda chat: chat.run_round(
        "Done.", arguments={"text": generate_text(30_000)}
    ),
    "many arguments": lambda chat: chat.run_round("Done.", arguments={"rows": list(range(9000))}),
    "long reasoning": lambda chat: chat.run_round("Done.", reasoning=generate_text(5000)),
    "long messages": add_long_exchange,
    "Korean": lambda chat: chat.run_round(KOREAN * 500),
    "base64": lambda chat: chat.run_round(BASE64),
    "images": lambda chat: chat.run_round("Taken.", images=(IMAGE,) * 8),
}


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("window_tokens", [4096, 32_768])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_no_request_overflows_a_known_window(workload, window_tokens, native):
    chat = SimulatedChat(
        create_model(window_tokens, native_clearing=native), server=FakeServer(token_ratio=1.25)
    )
    chat.add_user_message()
    for _ in range(25 if workload == "long messages" else 8):
        WORKLOADS[workload](chat)
    chat.add_text_reply()
    assert max(chat.prompt_sizes) <= 0.95 * window_tokens


@pytest.mark.parametrize(("window_tokens", "result_tokens"), [(4096, 800), (1_000_000, 2500)])
def test_500_rounds_fit_the_window(window_tokens, result_tokens):
    chat = SimulatedChat(create_model(window_tokens), trigger=10**7)
    chat.server.count_tokens = lambda request, messages: (
        100 + sum(message.tokens for message in messages)
    )
    chat.run_rounds(500, result_tokens)
    assert 0.6 * window_tokens < max(chat.prompt_sizes) <= 0.86 * window_tokens


@pytest.mark.parametrize("is_window_stated", [True, False])
@pytest.mark.parametrize("window_tokens", [4096, 8192, 20_000, 32_768, 65_536])
@pytest.mark.parametrize("start", ["empty", "long"])
def test_unknown_window_is_learned_within_three_errors(start, window_tokens, is_window_stated):
    chat = SimulatedChat(create_model(id="large"))
    chat.run_rounds(9 * (start == "long"), 10_000)
    chat.model, chat.server = (
        create_model(128_000, window_source="assumed"),
        FakeServer(window_tokens),
    )
    error_count = 0
    for _ in range(30):
        try:
            chat.run_round(3000)
        except ContextOverflowError as error:
            error_count += 1
            learned_tokens = infer_window_after_overflow(
                chat.last_plan.request,
                chat.last_plan.size,
                error if is_window_stated else ContextOverflowError("Too long."),
            )
            chat.model = replace(chat.model, window_tokens=learned_tokens)
    assert 1 <= error_count <= (1 if is_window_stated else 3)
    assert chat.model.window_tokens >= (window_tokens if is_window_stated else window_tokens / 2)


def test_retry_fits_after_overflow_of_a_known_window():
    chat = SimulatedChat(create_model(8192), server=FakeServer(token_ratio=2.5))
    chat.add_user_message(generate_text(5000))
    with pytest.raises(ContextOverflowError) as raised:
        chat.add_text_reply()
    chat.model = create_model(
        infer_window_after_overflow(chat.last_plan.request, chat.last_plan.size, raised.value)
    )
    chat.add_text_reply()
    assert chat.prompt_sizes[-1] < 8192


def test_rejected_signature_drops_all_reasoning():
    chat = SimulatedChat()
    chat.run_rounds(3, 10, reasoning="Hm.")
    messages = chat.create_plan(drop_reasoning(chat.history)).request.messages
    assert not any(part.kind == "reasoning" for message in messages for part in message.parts)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("token_ratio", [0.7, 1.6])
def test_size_tracks_the_server_count_across_clearing(token_ratio, native):
    chat = SimulatedChat(
        create_model(native_clearing=native), server=FakeServer(token_ratio=token_ratio)
    )
    chat.run_rounds(5, 4000)
    for _ in range(40):
        chat.run_round(4000)
        assert chat.last_plan.size.total == pytest.approx(chat.prompt_sizes[-1], rel=0.04)
    assert chat.list_cleared_positions()


def test_overhead_of_a_small_request_is_not_scaled_up():
    chat = SimulatedChat(tools=())
    chat.server.count_tokens = lambda request, messages: (
        400 + sum(message.tokens for message in messages)
    )
    chat.add_user_message("Hi")
    chat.add_text_reply()
    chat.add_user_message(generate_text(100_000))
    assert chat.create_plan().edits == ()


def test_calibration_ignores_other_models_and_implausible_counts():
    chat = SimulatedChat(server=FakeServer(token_ratio=2))
    chat.run_rounds(3, 5000)
    chat.model, chat.server = create_model(id="other"), FakeServer(token_ratio=0.01)
    chat.run_round(5000)
    assert chat.create_plan().size.total == pytest.approx(20_000, rel=0.03)


def test_chosen_output_tokens_are_reserved():
    chat = SimulatedChat(create_model(32_768, chosen_output_tokens=12_000))
    chat.run_rounds(20, 2000)
    assert max(chat.prompt_sizes) <= 32_768 - 12_000
    chat.model = create_model(32_768)
    chat.edits = ()
    chat.history = chat.history[:3]
    assert chat.create_plan().request.max_output_tokens == 32_768 // 4


def test_overflow_message_names_pinned_results():
    chat = SimulatedChat()
    for position in chat.run_rounds(3, 5000):
        chat.edits += manual_edits.pin_result(chat.history, chat.edits, position)
    chat.add_text_reply()
    chat.add_user_message()
    chat.model = create_model(8192, id="small")
    plan = chat.plan_after_summaries()
    assert isinstance(plan, OverflowPlan)
    assert plan.remedy == "context"
    assert plan.message == (
        "The pinned results take 15k tokens, and this model has room for 6.1k in all. "
        "Unpin some, or choose a model with a larger window."
    )


def test_overflow_message_names_the_instructions():
    chat = SimulatedChat(create_model(4096), system=generate_text(5000))
    chat.add_user_message("Hi")
    plan = chat.plan_after_summaries()
    assert plan.message.startswith("The instructions take 5k tokens")
    assert (plan.remedy, chat.summary_requests) == ("settings", [])


@pytest.mark.parametrize("call_count", [70, 85, 100, 300, 2000])
@pytest.mark.parametrize("message_count", [0, 3])
@pytest.mark.parametrize("native", [True, False])
def test_chat_continues_after_more_calls_than_its_window_holds(call_count, message_count, native):
    chat = SimulatedChat(create_model(4096, native_clearing=native, binds_reasoning=True))
    chat.add_user_message("Read every file.")
    chat.run_round(*[100] * call_count)
    positions = [1, *(chat.add_user_message("Hello?") for _ in range(message_count))]
    chat.add_text_reply()
    assert all(map(chat.is_sent_whole, positions))
    chat.run_rounds(3, 100)


def test_trigger_is_capped_at_the_limit():
    chat = SimulatedChat(create_model(32_768), trigger=10**9)
    chat.run_round(10)
    size = chat.create_plan().size
    assert size.trigger == size.limit == int(0.85 * 32_768)


def test_unreported_history_gets_a_safety_margin():
    chat = SimulatedChat(create_model(32_768), server=FakeServer(token_ratio=1.28))
    for _ in range(13):
        chat.add_user_message(generate_text(1000))
        chat.add_message("assistant", TextPart(generate_text(1000)))
    chat.add_user_message()
    assert sum(message.tokens for message in chat.history) < chat.create_plan().size.limit
    chat.add_text_reply()
    assert chat.prompt_sizes[-1] <= 32_768


def test_oversized_instructions_are_reported_before_any_summary():
    chat = SimulatedChat(create_model(32_768))
    chat.add_user_message()
    for _ in range(60):
        add_long_exchange(chat)
    chat.system = generate_text(30_000)
    assert "The instructions take" in chat.create_plan().message
