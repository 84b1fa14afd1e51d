"""Adapting a stored history to the target model."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.core.parts import (
    FilePart,
    ImagePart,
    OpaquePart,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)
from leanchat.providers.history_adapter import (
    INTERRUPTED_RESULT_TEXT,
    AdapterCache,
    adapt_history,
    describe_unsupported_attachment,
)
from tests.providers.support import (
    APIS,
    create_assistant_message,
    create_model,
    create_tool_message,
    create_user_message,
    encode_request,
)

CLAUDE = create_model("anthropic", "claude-sonnet-5")
MISTRAL = create_model("compatible", "mistral-large")
IMAGE = ImagePart("image/png", b"png", "cat.png")
PDF = FilePart("paper.pdf", "application/pdf", "Its words.", b"%PDF", 3)

calls = st.builds(
    ToolCall,
    st.sampled_from(["a", "b", "functions.read:0", "x" * 80]),
    st.sampled_from(["read", "", "1 文件", "n" * 70]),
    st.just({"k": 1}),
    native=st.just({"id": "secret"}),
)
texts = st.builds(TextPart, st.sampled_from(["", " ", "Words."]))
signed_parts = st.sampled_from(
    [ReasoningPart("Hm.", {"signature": "secret"}), OpaquePart({"type": "secret"})]
)
messages = st.one_of(
    st.lists(texts | st.just(IMAGE), max_size=2).map(lambda parts: create_user_message(*parts)),
    st.builds(
        lambda model, parts, stop: create_assistant_message(model, *parts, stop=stop),
        st.sampled_from([CLAUDE, MISTRAL]),
        st.lists(texts | calls | signed_parts, max_size=4),
        st.sampled_from(["end", "stopped", "length"]),
    ),
    st.builds(create_tool_message, calls, st.sampled_from(["", "Found."])),
)
histories = st.lists(messages, max_size=12)


@given(histories, st.sampled_from([CLAUDE, MISTRAL]))
def test_turns_alternate_and_each_call_has_one_result(history, model):
    turns = adapt_history(history, model)
    assert [turn.role for turn in turns] == (["user", "assistant"] * len(turns))[: len(turns)]
    assert turns[-1].role == "user"
    pending_ids, used_ids = [], []
    for turn in turns:
        assert turn.parts
        result_ids = [part.call_id for part in turn.parts if isinstance(part, ToolResult)]
        assert (
            result_ids == pending_ids == [part.call_id for part in turn.parts[: len(pending_ids)]]
        )
        turn_calls = [part for part in turn.parts if isinstance(part, ToolCall)]
        assert all(
            re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", call.name, re.ASCII) for call in turn_calls
        )
        assert all(
            part.text.strip() for part in turn.parts if isinstance(part, TextPart | ToolResult)
        )
        assert not isinstance(turn.parts[-1], ReasoningPart)
        pending_ids = [call.id for call in turn_calls]
        used_ids += pending_ids
    assert len(used_ids) == len(set(used_ids))


@given(histories, histories, st.data())
def test_cache_changes_no_result(history, other_history, data):
    cache = AdapterCache()
    for _ in range(4):
        kept_count = data.draw(st.integers(0, len(history)))
        messages = history[:kept_count] + data.draw(st.sampled_from([[], other_history]))
        model = data.draw(st.sampled_from([CLAUDE, CLAUDE, CLAUDE, MISTRAL]))
        assert adapt_history(messages, model, cache) == adapt_history(messages, model)


def test_cache_reuses_the_turns_before_the_last_reply():
    cache, history = AdapterCache(), [create_user_message("Hi")]
    history += [create_assistant_message(CLAUDE, "Hello"), create_user_message("More")]
    first_turns = adapt_history(history, CLAUDE, cache)
    history.append(create_assistant_message(CLAUDE, "Done"))
    assert adapt_history(history, CLAUDE, cache)[0] is first_turns[0]


@given(histories, histories)
def test_prefix_is_unchanged_when_messages_are_appended(history, appended):
    before = [create_user_message("First"), *history, create_user_message("Last")]
    prefix = adapt_history(before, CLAUDE)
    turns = adapt_history([*before, create_assistant_message(CLAUDE, "Reply"), *appended], CLAUDE)
    assert turns[: len(prefix)] == prefix


@given(histories, st.sampled_from(APIS))
def test_different_model_receives_portable_ids_and_no_signatures(history, api):
    model = create_model(api, "a-third")
    assert "secret" not in str(encode_request(model, *history))
    for turn in adapt_history(history, model):
        ids = [part.id for part in turn.parts if isinstance(part, ToolCall)]
        assert all(re.fullmatch("[a-zA-Z0-9]{9}", call_id) for call_id in ids)


def test_same_model_on_another_connection_receives_no_signatures():
    reply = create_assistant_message(CLAUDE, ReasoningPart("Hm.", {"signature": "secret"}), "Hello")
    assert len(adapt_history([create_user_message("Hi"), reply], CLAUDE)[1].parts) == 2
    turns = adapt_history([create_user_message("Hi"), reply], replace(CLAUDE, connection="home"))
    assert turns[1].parts == [TextPart("Hello")]


def test_results_are_in_call_order_and_precede_user_messages():
    call_a, call_b, call_c = (ToolCall(name, "read", {}) for name in "abc")
    history = [
        create_user_message("Go"),
        create_assistant_message(CLAUDE, call_a, call_b, call_c),
        create_tool_message(call_c, "C"),
        create_user_message("Wait"),
        create_tool_message(call_a, "A"),
    ]
    assert [part.text for part in adapt_history(history, CLAUDE)[2].parts] == [
        "A",
        INTERRUPTED_RESULT_TEXT,
        "C",
        "Wait",
    ]


def test_calls_and_results_become_text_without_tool_support():
    call = ToolCall("a", "read", {"path": "x"})
    turns = adapt_history(
        [
            create_user_message("Go"),
            create_assistant_message(CLAUDE, call),
            create_tool_message(call, "Found."),
        ],
        replace(MISTRAL, tools=False),
    )
    assert turns[1].parts == [TextPart('[Called read: {"path": "x"}]')]
    assert turns[2].parts == [TextPart("[Result of read:]\nFound.")]


@pytest.mark.parametrize(
    ("changes", "is_sent_as_pdf"),
    [
        ({}, True),
        ({"pdf": False}, False),
        ({"max_pdf_pages": 2}, False),
        ({"max_request_bytes": 4}, False),
    ],
)
def test_pdf_is_sent_as_text_unless_the_model_supports_it(changes, is_sent_as_pdf):
    [part] = adapt_history([create_user_message(PDF)], replace(CLAUDE, **changes))[0].parts
    as_text = TextPart('<attachment name="paper.pdf">\nIts words.\n</attachment>')
    assert part == (PDF if is_sent_as_pdf else as_text)


@pytest.mark.parametrize("attachment", [IMAGE, replace(PDF, text="\n")])
def test_unsupported_attachment_is_reported_to_the_user_and_the_model(attachment):
    text_only_model = replace(CLAUDE, images=False, pdf=False)
    assert describe_unsupported_attachment(attachment, CLAUDE) == ""
    assert f"cannot see “{attachment.name}”" in describe_unsupported_attachment(
        attachment, text_only_model
    )
    assert (
        describe_unsupported_attachment(attachment, text_only_model)
        in adapt_history([create_user_message(attachment)], text_only_model)[0].parts[0].text
    )


def test_result_image_is_kept_moved_or_replaced_by_a_warning():
    call = ToolCall("a", "look", {})
    history = [
        create_user_message("Go"),
        create_assistant_message(CLAUDE, call),
        create_tool_message(call, images=(IMAGE,)),
    ]
    assert adapt_history(history, CLAUDE)[2].parts[0].images == (IMAGE,)
    result, _label, image = adapt_history(history, MISTRAL)[2].parts
    assert (result.images, image) == ((), IMAGE)
    [result] = adapt_history(history, replace(MISTRAL, images=False))[2].parts
    assert "cannot see “cat.png”" in result.text
    assert not result.images
