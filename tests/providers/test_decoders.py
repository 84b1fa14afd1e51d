"""Decoding of streams that the recordings do not cover."""

import asyncio
import json

import httpx
import pytest

from leanchat.core.errors import InvalidSignatureError
from leanchat.core.parts import Citation, OpaquePart, ReasoningPart, TextPart
from leanchat.core.request import ModelRequest, RetryScheduled, UsageUpdated
from leanchat.core.usage import Usage
from leanchat.providers.formats import framing
from tests.providers import fuzz
from tests.providers.support import (
    SSE_CONTENT_TYPE,
    collect_stream,
    create_assistant_message,
    create_client,
    create_model,
    create_options,
    create_response,
    create_user_message,
    decode_response,
    encode_request,
    encode_sse,
)

NDJSON_CONTENT_TYPE = "application/x-ndjson"
SOURCE = {"url": "https://example.com/a", "title": "A"}
EXPECTED_CITATIONS = (Citation("https://example.com/a", "A"),)


def build_chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def build_call_chunk(name=None, arguments=None, **fields):
    return build_chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def encode_anthropic_stream(*blocks, stop="end_turn"):
    """Return an SSE stream. Each of `blocks` is a start block followed by its deltas."""
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 5}}}]
    for index, (start, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [
            {"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas
        ]
    message_delta = {
        "type": "message_delta",
        "delta": {"stop_reason": stop},
        "usage": {"output_tokens": 2},
    }
    return encode_sse(*events, message_delta, {"type": "message_stop"})


def build_gemini_event(*parts, **fields):
    return {"candidates": [{"content": {"parts": list(parts)}, **fields}]}


def build_final_response(*output, status="completed", **fields):
    return {"type": f"response.{status}", "response": {"output": list(output), **fields}}


def build_message_item(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text, **fields}]}


async def test_comments_and_empty_events_do_not_change_the_reply():
    start = build_call_chunk("read", "", index=0, id="a")
    clean = encode_sse(
        build_chunk(content="Hi"),
        start,
        build_call_chunk(None, '{"p":1}', index=0),
        build_chunk("tool_calls"),
    )
    noisy = (
        "\ufeff"
        + encode_sse(
            build_chunk(content="Hi", tool_calls=None), {"choices": [], "prompt_filter_results": []}
        )
        + ": comment\n\nid: 7\n\nretry: 5\nevent: ping\ndata: alive\n\n"
        + encode_sse(
            {"choices": [{"index": 0, "content_filter_results": {}}]},
            start,
            build_call_chunk(index=0),
        )
        + encode_sse(
            build_call_chunk(None, '{"p"'),
            build_call_chunk(None, ":1}"),
            {"choices": None, "error": None},
        )
        + encode_sse(build_chunk("tool_calls")).replace("data: ", "data:").strip()
    )
    for line_end in ("\n", "\r\n", "\r"):
        result = await decode_response("compatible", noisy.replace("\n", line_end))
        assert result.reply == (await decode_response("compatible", clean)).reply
    assert (result.text, result.calls[0].arguments) == ("Hi", {"p": 1})


@pytest.mark.parametrize(
    "deltas",
    [
        [
            ("f", "", {"index": 0}),
            ("f", "", {"index": 1}),
            (None, '{"n":2}', {"index": 1}),
            (None, '{"n":1}', {"index": 0}),
        ],
        [("f", '{"n":1}', {"index": 0, "id": "a"}), ("f", '{"n":2}', {"index": 0, "id": "b"})],
        [("f", '{"n":', {"id": "a"}), ("f", '{"n":2}', {"id": "b"}), (None, "1}", {"id": "a"})],
        [("f", '{"n":1}', {}), ("f", '{"n":2}', {})],
        [("f", '{"n"', {"index": 0}), ("f", ":1}", {"index": 0}), ("f", {"n": 2}, {"index": 1})],
        [
            ("f", '{"n":1}', {"index": 0, "id": "same"}),
            ("f", '{"n":2}', {"index": 1, "id": "same"}),
        ],
        [
            ("f", "{", {"index": 0, "id": "a"}),
            (None, '"n":1}', {"index": 0, "id": "z"}),
            ("f", '{"n":2}', {"index": 1}),
        ],
    ],
)
async def test_call_deltas_are_matched_by_index_id_or_order(deltas):
    events = [build_call_chunk(name, arguments, **fields) for name, arguments, fields in deltas]
    first, second = (await decode_response("compatible", encode_sse(*events, "[DONE]"))).calls
    assert [(call.name, call.arguments) for call in (first, second)] == [
        ("f", {"n": 1}),
        ("f", {"n": 2}),
    ]
    assert "" != first.id != second.id != ""


@pytest.mark.parametrize(
    "text", ['{"a":', "[1]", '"x"', '{"a":NaN}', '{"a":1e999}', "[" * 300 + "]" * 300]
)
async def test_non_object_arguments_are_kept_as_broken_arguments(text):
    [call] = (
        await decode_response(
            "compatible", encode_sse(build_call_chunk("f", text), build_chunk("length"))
        )
    ).calls
    assert (call.arguments, call.broken_arguments) == ({}, text)


async def test_gemini_signature_is_replayed_in_the_compatible_format():
    extra_content = {"google": {"thought_signature": "sig"}}
    stream = encode_sse(
        build_call_chunk("f", "{}", id="a", extra_content=extra_content),
        build_call_chunk("g", id="b"),
        "[DONE]",
    )
    model = create_model("compatible", "gemini-3.8-flash")
    reply = create_assistant_message(
        model, *(await decode_response("compatible", stream)).reply.parts
    )
    body = encode_request(model, create_user_message("Hi"), reply)
    first, second = body["messages"][1]["tool_calls"]
    assert (first["extra_content"], "extra_content" in second) == (extra_content, False)


async def test_reasoning_counted_only_in_total_tokens_is_billed_as_output():
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 42}
    result = await decode_response("compatible", encode_sse(build_chunk("stop"), {"usage": usage}))
    assert result.reply.usage == Usage(10, output=32)


@pytest.mark.parametrize(
    ("api", "body", "stop"),
    [
        ("anthropic", encode_anthropic_stream(stop="model_context_window_exceeded"), "length"),
        ("anthropic", encode_anthropic_stream(stop="server_timeout"), "length"),
        ("anthropic", encode_anthropic_stream(stop="compaction"), "paused"),
        ("anthropic", encode_anthropic_stream(stop="a_new_reason"), "end"),
        (
            "openai",
            encode_sse(
                build_final_response(
                    status="incomplete", incomplete_details={"reason": "content_filter"}
                )
            ),
            "refused",
        ),
        (
            "openai",
            encode_sse(
                build_final_response(status="incomplete", incomplete_details={"reason": "steered"})
            ),
            "length",
        ),
        ("gemini", encode_sse(build_gemini_event(finishReason="RECITATION")), "refused"),
        ("gemini", encode_sse({"promptFeedback": {"blockReason": "OTHER"}}), "refused"),
        ("compatible", encode_sse(build_chunk("content_filter")), "refused"),
        ("compatible", encode_sse(build_chunk(refusal="No."), build_chunk("stop")), "refused"),
        ("compatible", encode_sse(build_chunk("length"), build_chunk("stop")), "length"),
    ],
)
async def test_provider_stop_reason_is_normalized(api, body, stop):
    assert (await decode_response(api, body)).reply.stop == stop


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("openai", {"type": "error", "code": "server_error", "message": "Flat"}),
        ("openai", build_final_response(status="failed", error={"code": "rate_limit_exceeded"})),
        ("gemini", {"error": {"code": 503, "status": "UNAVAILABLE"}}),
        ("gemini", build_gemini_event(finishReason="MALFORMED_FUNCTION_CALL")),
        ("gemini", build_gemini_event(finishReason="MALFORMED_RESPONSE")),
        ("compatible", build_chunk("insufficient_system_resource")),
        ("compatible", {"choices": [{"finish_reason": "error", "error": {"code": 502}}]}),
    ],
)
async def test_transient_error_event_is_retried(api, event):
    [retry] = (await decode_response(api, encode_sse(event))).get_events(RetryScheduled)
    assert "cut off" not in retry.reason


async def test_gemini_missing_signature_raises_invalid_signature_error():
    result = await decode_response(
        "gemini", encode_sse(build_gemini_event(finishReason="MISSING_THOUGHT_SIGNATURE"))
    )
    assert isinstance(result.error, InvalidSignatureError)


async def test_usage_in_an_error_event_is_reported():
    event = {"error": {"code": 400}, "usage": {"prompt_tokens": 43, "completion_tokens": 10}}
    assert (await decode_response("compatible", encode_sse(event))).events == [
        UsageUpdated(Usage(43, output=10))
    ]


@pytest.mark.parametrize("reason", ["CONTINUATION", None])
async def test_gemini_reply_resumes_from_its_continuation_token(reason):
    sent_bodies = []

    def handle_request(request):
        sent_bodies.append(json.loads(request.content))
        continuation = {"finishReason": reason, "continuationToken": "dG9r"}
        event = build_gemini_event(
            {"text": f"Part {len(sent_bodies)}."},
            **continuation if len(sent_bodies) < 3 else {"finishReason": "STOP"},
        )
        return create_response(encode_sse(event | {"usageMetadata": {"promptTokenCount": 7}}))

    request = ModelRequest(create_model("gemini"), (create_user_message("Hi"),))
    reply = (
        await collect_stream(create_client(create_options("gemini"), handle_request), request)
    ).reply
    assert (reply.parts, reply.stop, reply.usage.input) == (
        (TextPart("Part 1.Part 2.Part 3."),),
        "end",
        21,
    )
    assert sent_bodies[1] == sent_bodies[0] | {"continuationToken": "dG9r"}


async def test_gemini_checkpoint_is_invalid_after_further_text():
    body = encode_sse(
        build_gemini_event({"text": "One"}, continuationToken="dG9r"),
        build_gemini_event({"text": " two"}),
    )
    result = await decode_response("gemini", body)
    assert (result.text, "cut off" in result.error.message) == ("One two", True)


async def test_unknown_blocks_are_replayed_and_unknown_events_are_skipped():
    unknown_block, model = {"type": "hologram", "data": [1]}, create_model("anthropic")
    text = {"type": "text", "text": "Hi"}
    body = encode_sse({"type": "novel"}) + encode_anthropic_stream(
        [unknown_block], [text, {"type": "novel_delta", "text": "x"}]
    )
    reply = (await decode_response("anthropic", body)).reply
    assert encode_request(
        model, create_user_message("Hi"), create_assistant_message(model, *reply.parts)
    )["messages"][1]["content"] == [
        unknown_block,
        text,
    ]
    result = await decode_response(
        "openai",
        encode_sse(
            {"type": "response.novel"},
            build_final_response(unknown_block, build_message_item("Hi")),
        ),
    )
    assert (result.reply.parts, result.text) == ((OpaquePart(unknown_block), TextPart("Hi")), "Hi")


async def test_anthropic_cited_text_is_merged_and_replayed_as_blocks():
    def build_text_block(text, *extra_deltas):
        return [{"type": "text", "text": ""}, *extra_deltas, {"type": "text_delta", "text": text}]

    citation_delta = {"type": "citations_delta", "citation": SOURCE}
    model = create_model("anthropic")
    body = encode_anthropic_stream(
        build_text_block("It is "),
        build_text_block("sunny", citation_delta),
        build_text_block(" "),
        build_text_block("today", citation_delta),
    )
    [text] = (await decode_response("anthropic", body)).reply.parts
    assert (text.text, text.citations) == ("It is sunny today", EXPECTED_CITATIONS)
    blocks = encode_request(
        model, create_user_message("Hi"), create_assistant_message(model, text)
    )["messages"][1]["content"]
    assert [(block["text"], "citations" in block) for block in blocks] == [
        ("It is ", False),
        ("sunny ", True),
        ("today", True),
    ]


@pytest.mark.parametrize(
    ("api", "event", "search_count"),
    [
        (
            "openai",
            build_final_response(
                {"type": "web_search_call", "action": {"type": "search", "query": "sun"}},
                build_message_item(
                    "Sunny", annotations=[SOURCE, SOURCE, {"url": "javascript:alert(1)"}]
                ),
            ),
            1,
        ),
        (
            "gemini",
            build_gemini_event(
                {"text": "Sunny"},
                finishReason="STOP",
                groundingMetadata={
                    "webSearchQueries": ["sun"],
                    "groundingChunks": [{"web": {"uri": SOURCE["url"], "title": "A"}}],
                },
            ),
            1,
        ),
        (
            "compatible",
            build_chunk("stop", content="Sunny", annotations=[{"url_citation": SOURCE}]),
            0,
        ),
    ],
)
async def test_search_sources_become_citations(api, event, search_count):
    reply = (await decode_response(api, encode_sse(event))).reply
    *search_parts, text = reply.parts
    assert (text.citations, reply.search_count) == (EXPECTED_CITATIONS, search_count)
    assert [part.label for part in search_parts] == ["Searched the web for “sun”"] * search_count


async def test_openai_reasoning_item_is_attached_to_its_first_summary_only():
    summary = [{"type": "summary_text", "text": text} for text in ("One", "Two")]
    reasoning = {"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": "e"}
    parts = (
        await decode_response(
            "openai", encode_sse(build_final_response(reasoning, build_message_item("Hi")))
        )
    ).reply.parts
    assert parts == (ReasoningPart("One", reasoning), ReasoningPart("Two"), TextPart("Hi"))


async def test_ndjson_stream_decodes_at_any_chunk_boundary():
    lines = [*fuzz.OLLAMA_LINES[:2], {"message": {"content": "\u2028한"}}, *fuzz.OLLAMA_LINES[2:]]
    body = "\n".join(json.dumps(line, ensure_ascii=False) for line in lines).encode()
    result = await decode_response(
        "ollama", body, NDJSON_CONTENT_TYPE, split_offsets=range(len(body))
    )
    assert (result.reasoning, result.text) == ("Hm.", "Let me look.\u2028한")
    assert (result.calls[0].arguments, result.reply.usage) == ({"a": 1}, Usage(9, output=3))
    assert (
        "cut off" in (await decode_response("ollama", body[:-5], NDJSON_CONTENT_TYPE)).error.message
    )


async def test_lone_surrogate_is_replaced():
    result = await decode_response(
        "compatible", encode_sse(build_chunk("stop", content="\ud83d! 👋 \\ud83d"))
    )
    assert result.text == "\ufffd! 👋 \\ud83d"


@pytest.mark.parametrize("is_reset", [True, False])
async def test_complete_reply_survives_a_reset_or_a_stalled_connection(is_reset):
    async def generate_body():
        yield encode_sse(build_chunk("stop", content="Hi")).encode()
        if is_reset:
            raise httpx.ReadError("reset")
        yield encode_sse("[DONE]").encode()
        await asyncio.Event().wait()

    response = httpx.Response(
        200, headers={"content-type": SSE_CONTENT_TYPE}, content=generate_body()
    )
    request = ModelRequest(create_model("compatible"), (create_user_message("Hi"),))
    assert (
        await collect_stream(create_client(create_options(), lambda _: response), request)
    ).reply.parts == (TextPart("Hi"),)


@pytest.mark.parametrize(
    "content_type", [SSE_CONTENT_TYPE, NDJSON_CONTENT_TYPE, "application/json"]
)
async def test_oversized_event_is_rejected(content_type, monkeypatch):
    monkeypatch.setattr(framing, "MAX_STREAM_EVENT_BYTES", 100_000)

    async def generate_endless_event():
        yield b"data: "
        while True:
            yield b"x" * 10_000

    response = httpx.Response(
        200, headers={"content-type": content_type}, content=generate_endless_event()
    )
    request = ModelRequest(create_model("compatible"), (create_user_message("Hi"),))
    result = await collect_stream(create_client(create_options(), lambda _: response), request)
    assert "over 64 MB" in result.error.message


async def test_size_limit_applies_per_event(monkeypatch):
    monkeypatch.setattr(framing, "MAX_STREAM_EVENT_BYTES", 1000)
    body = encode_sse(*[build_chunk(content="x")] * 100, "[DONE]")
    assert (
        await decode_response("compatible", body, split_offsets=range(0, len(body), 200))
    ).text == "x" * 100


async def test_deeply_nested_json_is_rejected_with_the_limit():
    def encode_nested_stream(depth):
        return encode_sse('{"a":' * depth + "1" + "}" * depth, build_chunk("stop"))

    assert (await decode_response("compatible", encode_nested_stream(199))).reply
    assert (
        "nested over 200 deep"
        in (await decode_response("compatible", encode_nested_stream(100_000))).error.message
    )


async def test_mutated_recordings_produce_an_error_or_a_valid_reply(corpus):
    samples = fuzz.load_samples(corpus)
    for seed in range(400):
        await fuzz.check_seed(samples, seed)
