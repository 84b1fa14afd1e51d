"""The clearing rules, on the native route and on the client route."""

import base64
import json
import random

import pytest

from leanchat.context.options import ContextOptions
from leanchat.context.tool_deferral import RECALL
from leanchat.core.parts import FilePart, TextPart
from leanchat.core.request import ServerClearingOptions
from tests.context.simulated_chat import (
    IMAGE,
    READ_TOOL,
    FakeServer,
    SimulatedChat,
    create_model,
    create_tool,
    generate_text,
    list_reasoning_positions,
)


@pytest.fixture(params=["native", "client"])
def route(request):
    return request.param


def create_chat(route, **options):
    return SimulatedChat(create_model(native_clearing=route == "native"), **options)


def test_clearing_is_enabled_by_default_and_starts_above_the_trigger(route):
    options = ContextOptions()
    assert (options.enabled, options.trigger, options.keep) == (True, 100_000, 3)
    chat = create_chat(route)
    results = chat.run_rounds(9, 10_500)
    chat.add_text_reply()
    assert chat.edits == ()
    assert chat.sent_messages == chat.history[:-1]

    chat.add_user_message()
    results += chat.run_round(10_500)
    chat.add_text_reply()
    assert chat.last_plan.route == route
    assert chat.list_cleared_positions() == results[:6]


def test_disabled_management_sends_the_full_history_and_keeps_edits(route):
    chat = create_chat(route, trigger=5000)
    chat.run_rounds(10, 1000)
    cleared = chat.list_cleared_positions()
    assert cleared

    chat.update_options(enabled=False)
    off = chat.create_plan()
    assert (off.route, off.edits, off.size.cleared) == ("off", (), 0)
    assert off.request.messages == chat.history
    assert (off.request.tools, off.request.server_clearing) == ((READ_TOOL,), None)
    assert off.request.max_output_tokens is None

    chat.update_options(enabled=True, trigger=100_000)
    chat.add_text_reply()
    assert chat.list_cleared_positions() == cleared
    assert not any(map(chat.is_sent_whole, cleared))


def test_dropped_reasoning_stays_dropped_when_management_is_disabled():
    chat = SimulatedChat(create_model(binds_reasoning=True), trigger=5000)
    chat.run_rounds(10, 1000)
    dropped_through = chat.edit_state.reasoning_dropped_through
    chat.model = create_model()
    chat.update_options(enabled=False)
    reasoning_positions = list_reasoning_positions(chat.create_plan().request.messages)
    assert 0 < dropped_through < min(reasoning_positions)


@pytest.mark.parametrize(
    ("is_supported", "is_enabled", "expected"),
    [(True, True, "native"), (True, False, "client"), (False, True, "client")],
)
def test_route_depends_on_model_capability_and_setting(is_supported, is_enabled, expected):
    chat = SimulatedChat(create_model(native_clearing=is_supported), native=is_enabled)
    chat.add_user_message()
    plan = chat.create_plan()
    assert plan.route == expected
    assert (plan.request.server_clearing is not None) == (expected == "native")


def test_server_keep_includes_unanswered_results():
    chat = create_chat("native", trigger=50_000, keep=2)
    chat.run_round(100)
    chat.run_round(100, 100, 100)
    request = chat.create_plan().request
    assert request.server_clearing == ServerClearingOptions(50_000, 5, 5000)
    assert request.messages == chat.history


def test_server_cleared_range_is_stable_between_clearing_passes():
    chat = create_chat("native", trigger=10_000)
    cleared_counts = []
    for _ in range(24):
        chat.run_round(1050)
        cleared_counts.append(len(chat.list_cleared_positions()))
        assert chat.last_plan.request.messages == chat.history[:-2]
    assert cleared_counts == [0] * 10 + [6] * 6 + [12] * 6 + [18] * 2
    assert chat.create_plan().request.server_clearing.keep == 24 - 18
    assert chat.create_plan().size.cleared == chat.history[-2].reply.server_cleared_tokens


def test_server_clearing_follows_call_order():
    chat = create_chat("native", trigger=3000, keep=1)
    third, second, first = chat.run_round(900, 900, 900, order=-1)
    chat.run_round(900)
    chat.add_text_reply()
    assert chat.list_cleared_positions() == [second, first]
    assert chat.is_sent_whole(third)


def test_server_that_ignores_clearing_is_detected_above_the_trigger():
    chat = create_chat("native", trigger=5000, server=FakeServer(supports_clearing=False))
    ignored = []
    for _ in range(6):
        chat.run_round(1100)
        ignored.append(chat.last_analysis.is_server_clearing_ignored)
    assert ignored == [False] * 5 + [True]
    assert chat.list_cleared_positions() == []


def test_unverified_server_is_not_used_near_the_window_size():
    chat = SimulatedChat(
        create_model(16_384, native_clearing=True), server=FakeServer(supports_clearing=False)
    )
    chat.run_rounds(4, 2900)
    chat.run_round(2900, 2900)
    chat.add_text_reply()
    assert chat.last_plan.route == "client"


def test_placeholder_replaces_content_and_error_flag():
    chat = create_chat("client", trigger=3000, keep=0)
    [failed] = chat.run_round(2000, outcome="failed", images=(IMAGE,))
    chat.run_round(2000)
    chat.add_text_reply()
    sent, original = chat.sent_messages[failed - 1].result, chat.history[failed - 1].result
    assert sent.text.startswith("[Cleared 3k tokens; recall ref=m3]")
    assert (sent.call_id, sent.is_error, sent.images) == (original.call_id, False, ())
    assert [message.position for message in chat.sent_messages] == [
        message.position for message in chat.history[:-1]
    ]


@pytest.mark.parametrize("stop", ["stopped", "failed", "interrupted", "length", None])
def test_results_are_kept_until_a_complete_reply_follows(route, stop):
    chat = create_chat(route, trigger=0, keep=0)
    unanswered = chat.run_round(2000, 2000, 2000)
    if stop:
        chat.add_reply(TextPart("As I"), stop=stop)
    chat.add_user_message()
    chat.add_user_message()
    chat.add_text_reply()
    assert all(map(chat.is_sent_whole, unanswered))

    chat.add_user_message()
    chat.add_text_reply()
    assert chat.list_cleared_positions() == unanswered


def test_keep_counts_only_answered_results(route):
    chat = create_chat(route, trigger=0, keep=2)
    results = chat.run_rounds(5, 1000) + chat.run_round(1000, 1000)
    chat.add_text_reply()
    assert chat.list_cleared_positions() == results[:3]
    assert all(map(chat.is_sent_whole, results[3:]))


def test_small_result_is_not_cleared():
    chat = create_chat("client", trigger=0, keep=0)
    [order] = chat.run_round("Your order number is 48213.")
    results = chat.run_rounds(20, 2000)
    chat.add_text_reply()
    assert chat.is_sent_whole(order)
    assert chat.list_cleared_positions() == results[:-1]


@pytest.mark.parametrize(("tokens", "is_kept"), [(130, True), (170, False)])
def test_small_result_threshold_is_150_tokens(tokens, is_kept):
    chat = create_chat("client", trigger=0, keep=0)
    [first] = chat.run_round(tokens)
    chat.run_rounds(3, 2000)
    assert chat.is_sent_whole(first) == is_kept


def test_planning_is_idempotent(route):
    chat = create_chat(route)
    chat.run_rounds(10, 1000)
    chat.update_options(trigger=5000)
    first = chat.create_plan()
    assert first.size.cleared > 0
    assert chat.create_plan() == first
    second = chat.create_plan(first.edits)
    assert (second.request, second.edits) == (first.request, ())


def test_failed_request_stores_no_edits(route):
    chat = create_chat(route)
    chat.run_rounds(10, 1000)
    chat.update_options(trigger=5000)
    chat.add_reply(TextPart("As I"), stop="failed")
    assert chat.last_plan.size.cleared > 0
    chat.update_options(trigger=100_000)
    chat.add_user_message()
    chat.add_text_reply()
    assert chat.sent_messages == chat.history[:-1]


def test_size_includes_system_prompt_tools_images_and_pdf_pages(route):
    model = create_model(native_clearing=route == "native", pdf=True)
    chat = SimulatedChat(model, system=generate_text(700), tools=(create_tool(1, 500),))
    chat.add_user_message(
        "Look.", IMAGE, FilePart("a.pdf", "application/pdf", generate_text(300), b"%PDF", pages=2)
    )
    size = chat.create_plan().size
    assert size.system == pytest.approx(700, rel=0.02)
    assert size.tools == pytest.approx(520 + RECALL.tokens, rel=0.02)
    assert size.messages == pytest.approx(1000 + 300 + 2 * 1600, rel=0.02)
    assert size.total == size.system + size.tools + size.messages + size.results

    chat.model = create_model(images=False, pdf=False)
    assert chat.create_plan().size.messages == pytest.approx(300, rel=0.05)


@pytest.mark.parametrize(
    ("text", "min_tokens_per_character"),
    [
        ("오늘회의에서정한내용을정리합니다" * 100, 0.99),
        ("我们今天讨论了下一个版本的计划" * 100, 0.99),
        ("сегоднямыобсудилиплан" * 100, 0.99),
        (json.dumps([{"id": number, "total": number * 7.25} for number in range(100)]), 0.45),
        (base64.b64encode(random.Random(1).randbytes(3000)).decode(), 0.62),
        (" " * 10_000, 0.05),
    ],
    ids=["Korean", "Chinese", "Russian", "JSON", "base64", "spaces"],
)
def test_dense_text_is_not_underestimated(route, text, min_tokens_per_character):
    chat = create_chat(route)
    chat.run_round(text)
    assert chat.create_plan().size.results >= min_tokens_per_character * len(text)
