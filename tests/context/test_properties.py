"""Invariants of every request, over random histories, windows, pins and failures."""

import base64
import contextlib
import copy
import random
from functools import partial

from hypothesis import example, given, settings
from hypothesis import strategies as st

from leanchat.context import manual_edits
from leanchat.context.plan_cache import PlanCache
from leanchat.context.plans import OverflowPlan
from leanchat.context.request_builder import find_last_reply_position
from leanchat.core.edits import ClearEdit, ExtractEdit, RetrievalEdit, SummaryEdit
from leanchat.core.errors import LeanchatError
from leanchat.core.parts import FilePart, TextPart
from leanchat.core.search import SearchHit
from leanchat.core.text import extract_searchable_text
from leanchat.core.tokens import estimate_tokens
from tests.context.simulated_chat import (
    IMAGE,
    READ_TOOL,
    SERVER_PLACEHOLDER,
    FakeServer,
    SimulatedChat,
    create_model,
    create_tool,
    generate_text,
    get_hidden_text,
)

WINDOWS = [4096, 4096, 8192, 16_384, 32_768, 128_000, 1_000_000]
WINDOW_FRACTIONS = [0.001, 0.01, 0.03, 0.03, 0.1, 0.1, 0.3, 0.7, 3]
"""The possible sizes of a message, as fractions of the window."""
MAX_MESSAGE_TOKENS = 20_000


def generate_random_text(rng, window):
    tokens = min(MAX_MESSAGE_TOKENS, int(window * rng.choice(WINDOW_FRACTIONS)))
    match rng.randrange(6):
        case 0:
            return "오늘 회의에서 정한 내용을 정리합니다.\n" * (tokens // 12)
        case 1:
            return base64.b64encode(rng.randbytes(tokens)).decode()
        case 2:
            return "".join(
                f'{{"order_id": {number}, "file": "a{number}.csv"}}'
                for number in range(tokens // 20)
            )
    return generate_text(tokens)


def create_random_model(rng):
    return create_model(
        rng.choice(WINDOWS),
        id=f"model{rng.randrange(10**6)}",
        native_clearing=rng.random() < 0.4,
        binds_reasoning=rng.random() < 0.4,
        max_images=rng.choice([None, 2]),
    )


def search_at_random(chat, query, options, positions):
    """Return slices of the messages at `positions`, up to a fifth over `options.max_tokens`."""
    rng, hits = random.Random(len(chat.history)), []
    available_tokens = 1.2 * options.max_tokens
    for position in sorted(rng.sample(sorted(positions), min(len(positions), 4))):
        text = extract_searchable_text(chat.history[position - 1])
        offset = rng.randrange(len(text) + 1)
        passage = text[offset : offset + rng.choice([100, 400, 2000])]
        if estimate_tokens(passage) <= available_tokens and not options.is_excluded(passage):
            available_tokens -= estimate_tokens(passage)
            hits.append(SearchHit(chat.history[position - 1], offset, passage, 1, 1, 1))
    return hits


def create_random_chat(rng):
    chat = SimulatedChat(
        create_random_model(rng),
        tools=rng.choice(
            [
                (),
                (READ_TOOL,),
                (READ_TOOL,),
                (READ_TOOL, *(create_tool(number, 60) for number in range(40))),
            ]
        ),
        server=FakeServer(token_ratio=rng.choice([0.8, 1, 1.3])),
        trigger=rng.choice([0, 2000, 20_000, 100_000, 10**7]),
        keep=rng.choice([0, 1, 3, 3, 1000]),
        saving=rng.choice(["at-trigger", "balanced", "thrifty"]),
    )
    chat.search = partial(search_at_random, chat)
    return chat


def run_model_action(chat, rng):
    def generate_content():
        return generate_random_text(rng, chat.model.window_tokens)

    match rng.randrange(10):
        case 0:
            chat.add_text_reply(generate_content())
            chat.add_user_message()
        case 1:
            chat.add_reply(
                TextPart("I was about to"), stop=rng.choice(["stopped", "failed", "length"])
            )
            chat.add_user_message()
        case 2:
            chat.run_round("Written.", arguments={"path": "a.txt", "text": generate_content()})
        case 3:
            chat.run_round(generate_content(), images=(IMAGE,) * rng.randint(1, 3))
        case 4:
            chat.run_round(*(generate_content() for _ in range(rng.randint(2, 6))), order=-1)
        case 5:
            chat.run_round(
                generate_content(),
                reasoning=generate_text(chat.model.window_tokens // 50),
                outcome="failed",
            )
        case _:
            chat.run_round(generate_content())


def run_user_action(chat, rng):
    history, edits = chat.history, chat.edits
    position = rng.randint(1, len(history))
    with contextlib.suppress(LeanchatError):
        match rng.randrange(24):
            case 0 | 1:
                chat.edits += manual_edits.pin_result(history, edits, position)
            case 2:
                chat.edits += manual_edits.clear_result(history, edits, position)
            case 3:
                chat.edits += manual_edits.restore_all(history, edits)
            case 4:
                chat.edits += manual_edits.undo_summary(history, edits)
            case 5:
                chat.edits += manual_edits.edit_summary(
                    edits, generate_random_text(rng, chat.model.window_tokens)
                )
            case 6:
                chat.plan_after_summaries(force_summary=True)
            case 7:
                chat.model = create_random_model(rng)
            case 8:
                chat.add_user_message(generate_random_text(rng, chat.model.window_tokens))
            case 9:
                text = generate_random_text(rng, chat.model.window_tokens)
                chat.add_user_message("Read this.", FilePart("a.txt", "text/plain", text), IMAGE)
            case 10:
                chat.now += 1000
            case 11:
                chat.summary_text = rng.choice(
                    [None, "", "Short.", generate_text(5000), "요약.\n" * 3000]
                )
            case 12:
                chat.system += " Be kind."


def list_unanswered_results(history):
    answered = max(
        (message.position for message in history if message.reply and message.reply.is_complete),
        default=0,
    )
    return [message for message in history[answered:] if message.role == "tool"]


def check_retrieval(chat, edit, received_message):
    hidden_text = get_hidden_text(received_message)
    assert received_message.role == "user"
    assert estimate_tokens(hidden_text) <= min(1200, chat.model.window_tokens / 10)
    for passage in edit.passages:
        original_text = extract_searchable_text(chat.history[passage.position - 1])
        assert original_text.startswith(passage.text, passage.offset)
        assert passage.text.strip() in hidden_text


def check_extract(chat, edit, received_by_position):
    """Every user message that no summary covers is still sent, and the last reply too."""
    summary = chat.edit_state.written_summary
    for message in chat.history[summary.through if summary else 0 : edit.through]:
        assert message.role != "user" or message.position in received_by_position
    assert all(chat.history[position - 1].role == "user" for position in edit.kept)
    assert edit.through < find_last_reply_position(chat.history)
    assert summary is None or summary.text in edit.text


def check_next_request(chat):
    history = chat.history
    plan = chat.plan_after_summaries()
    if isinstance(plan, OverflowPlan):
        assert plan.message.startswith("The pinned results"), plan.message
        for position in chat.edit_state.pinned:
            chat.edits += manual_edits.pin_result(history, chat.edits, position, pinned=False)
        return check_next_request(chat)
    request = plan.request
    received, size, _ = chat.server.receive_request(request)
    assert plan.size.total <= plan.size.limit + 2
    assert size + request.max_output_tokens <= 1.05 * chat.model.window_tokens
    received_by_position = {message.position: message for message in received}
    summary = chat.edit_state.summary
    for message in list_unanswered_results(history):
        if isinstance(summary, SummaryEdit) and message.position in summary.unsent:
            assert chat.edit_state.pinned, "Six results fit any window that pins do not fill."
            continue
        assert not received_by_position[message.position].result.text.startswith(
            ("[Cleared", SERVER_PLACEHOLDER)
        )
        assert received_by_position[message.position].result.outcome == message.result.outcome
    for position in chat.edit_state.pinned:
        assert not received_by_position[position].result.text.startswith(
            ("[Cleared", SERVER_PLACEHOLDER)
        )
    for edit in plan.edits:
        assert not isinstance(edit, SummaryEdit)
        if isinstance(edit, ClearEdit):
            assert received_by_position[edit.target].tokens < history[edit.target - 1].tokens
        if isinstance(edit, ExtractEdit):
            check_extract(chat, edit, received_by_position)
        if isinstance(edit, RetrievalEdit) and edit.passages:
            check_retrieval(chat, edit, received_by_position[edit.target])
    second_plan = chat.create_plan(plan.edits)
    assert (second_plan.request.messages, second_plan.edits) == (request.messages, ())
    return None


def simulate_chat(seed, step_count):
    rng = random.Random(seed)
    chat = create_random_chat(rng)
    chat.add_user_message()
    for _ in range(step_count):
        check_next_request(chat)
        run_model_action(chat, rng)
        run_user_action(chat, rng)
    return chat


@settings(max_examples=30)
@given(st.integers(0, 10**9))
@example(131260)
def test_every_request_fits_pairs_its_calls_and_keeps_unanswered_results(seed):
    simulate_chat(seed, step_count=25)


@settings(max_examples=15)
@given(st.integers(0, 10**9), st.sampled_from([4096, 8192, 200_000]))
def test_extracts_keep_requests_within_the_window_and_the_history_whole(seed, window):
    rng = random.Random(seed)
    chat = SimulatedChat(
        create_model(window, native_clearing=True, binds_reasoning=True),
        server=FakeServer(token_ratio=rng.choice([0.8, 1, 1.3])),
        saving=rng.choice(["balanced", "thrifty"]),
    )
    chat.search = partial(search_at_random, chat)
    chat.add_user_message("Always answer in French.")
    for _ in range(25):
        history = copy.deepcopy(chat.history)
        check_next_request(chat)
        run_model_action(chat, rng)
        chat.now += rng.choice([0, 0, 1000])
        assert chat.history[: len(history)] == history
        assert chat.is_sent_whole(1) or chat.edit_state.written_summary
    assert any(isinstance(edit, ExtractEdit) for edit in chat.edits)


@settings(max_examples=10)
@given(st.integers(0, 10**9))
def test_planning_does_not_mutate_history_or_edits(seed):
    chat = simulate_chat(seed, step_count=8)
    chat.model = create_model(4096)
    before = copy.deepcopy((chat.history, chat.edits))
    assert chat.create_plan().size == chat.create_plan().size
    assert (chat.history, chat.edits) == before


@settings(max_examples=10)
@given(st.integers(0, 10**9))
def test_every_shortened_message_has_a_message_edit(seed):
    chat = simulate_chat(seed, step_count=15)
    check_next_request(chat)
    chat.add_text_reply()
    for message in chat.history[:-1]:
        if extract_searchable_text(message) and message.role != "assistant":
            assert chat.is_sent_whole(message.position) or chat.edit_state.get_message_edit(message)


@settings(max_examples=15)
@given(st.integers(0, 10**9))
@example(12468216)
def test_edit_state_matches_what_the_server_cleared(seed):
    rng = random.Random(seed)
    window = rng.choice([16_384, 32_768, 200_000])
    chat = SimulatedChat(
        create_model(window, native_clearing=True, binds_reasoning=True),
        server=FakeServer(token_ratio=rng.choice([0.8, 1, 1.3])),
    )
    chat.search = partial(search_at_random, chat)
    chat.add_user_message()
    for step in range(30):
        if step % 10 == 0:
            chat.update_options(
                trigger=rng.choice([0, 3000, 10_000, 100_000]), keep=rng.choice([0, 3, 8])
            )
        before = chat.list_cleared_positions()
        check_next_request(chat)
        sizes = rng.choices([20, 300, 1500], k=rng.randint(1, 3))
        chat.run_round(
            *sizes, order=rng.choice([1, -1]), arguments={"text": generate_text(sizes[0] // 2)}
        )
        if chat.last_plan.route != "native":
            break
        assert chat.list_cleared_positions() == [
            message.position
            for message in chat.sent_messages
            if extract_searchable_text(message) == SERVER_PLACEHOLDER
        ]
        assert set(before) <= set(chat.list_cleared_positions())
        assert not chat.edit_state.reasoning_dropped_through
        if rng.random() < 0.2 and getattr(chat.create_plan(), "route", None) == "native":
            chat.add_reply(TextPart("I was about to"), stop="stopped")
            chat.add_user_message()


@settings(max_examples=10)
@given(st.integers(0, 10**9))
def test_cached_plan_equals_uncached_plan(seed):
    chat = simulate_chat(seed, step_count=10)
    cached_plan = chat.plan_after_summaries()
    chat.cache = PlanCache()
    assert chat.create_plan() == cached_plan
