"""Recorded responses decode to the same content that the vendors' SDKs parse from them."""

import json
import random
import re

import pytest

from leanchat.core.errors import (
    AuthenticationError,
    ContextOverflowError,
    InvalidSignatureError,
    ProviderError,
)
from leanchat.core.request import RetryScheduled
from leanchat.core.usage import Usage
from tests.providers.support import (
    create_assistant_message,
    create_client,
    create_model,
    create_options,
    create_response,
    create_user_message,
    decode_response,
    encode_request,
)
from tests.support.fake_provider import sdk_types

FAMILIES = ("anthropic", "openai", "gemini", "compatible")
STOP_REASONS = {
    "end": "end_turn tool_use stop_sequence completed STOP stop tool_calls",
    "length": "max_tokens max_output_tokens MAX_TOKENS length model_context_window_exceeded",
    "paused": "pause_turn compaction",
    "refused": "refusal content_filter SAFETY RECITATION PROHIBITED_CONTENT",
}


def load_recording(corpus, name):
    return json.loads((corpus / "recordings" / f"{name}.json").read_bytes())


def load_recordings(corpus, family, *, model_lists=False):
    paths = sorted((corpus / "recordings" / family).glob("*.json"))
    recordings = {path.stem: json.loads(path.read_bytes()) for path in paths}
    return {
        name: recording
        for name, recording in recordings.items()
        if ("models" in recording["expected"]) == model_lists
    }


async def replay_recording(recording, split_offsets=()):
    response = recording["response"]
    return await decode_response(
        recording["family"],
        response["body"],
        response["content_type"],
        response["status"],
        split_offsets,
    )


def summarize_result(result):
    """Return the events and the error of `result`, without the random retry delays."""
    events = [
        event.reason if isinstance(event, RetryScheduled) else event for event in result.events
    ]
    return events, str(result.error)


def assert_matches_expected(result, expected):
    text, reasoning = expected["text"] + (expected.get("refusal") or ""), expected["reasoning"]
    if match := re.fullmatch(r"\s*<think>(.*?)</think>\s*(.*)", text, re.DOTALL):
        reasoning, text = match.groups()
    assert (result.text, result.reasoning) == (text, reasoning)
    if expected["stop"] == "error":
        if not result.get_events(RetryScheduled):
            escaped_message = json.dumps(expected["error"]["message"], ensure_ascii=False)[1:-1]
            assert escaped_message in result.error.details
        return
    reply = result.reply
    assert "".join(part.text for part in reply.parts if part.kind == "text") == text
    assert "".join(part.text for part in reply.parts if part.kind == "reasoning") == reasoning
    assert [(call.name, call.arguments, call.broken_arguments) for call in result.calls] == [
        (
            call["name"],
            call["arguments"] or {},
            None if call.get("raw_arguments") in ("null", "") else call.get("raw_arguments"),
        )
        for call in expected["tool_calls"]
    ]
    assert len({call.id for call in result.calls} - {""}) == len(result.calls)
    usage = expected["usage"]
    assert reply.usage == Usage(*map(usage.get, ("input_total", "cached", "cache_write", "output")))
    provider_stop_reason = "refusal" if expected.get("refusal") else expected["stop"]
    assert provider_stop_reason in STOP_REASONS[reply.stop].split()
    assert (reply.server_clearing is None) == (expected.get("applied_edits") is None)


@pytest.mark.parametrize("family", FAMILIES)
async def test_every_recording_decodes_as_expected(corpus, family, subtests):
    recordings = load_recordings(corpus, family)
    assert recordings
    for name, recording in recordings.items():
        with subtests.test(name):
            assert_matches_expected(await replay_recording(recording), recording["expected"])


@pytest.mark.parametrize("family", FAMILIES)
async def test_recording_decodes_identically_at_any_chunk_boundary(corpus, family):
    for name, recording in load_recordings(corpus, family).items():
        size_bytes = len(recording["response"]["body"].encode())
        unsplit_result = await replay_recording(recording)
        for split_offsets in (
            range(1, size_bytes),
            sorted(random.Random(name).sample(range(size_bytes), 40)),
        ):
            assert summarize_result(
                await replay_recording(recording, split_offsets)
            ) == summarize_result(unsplit_result), name


@pytest.mark.parametrize("family", FAMILIES)
async def test_truncated_recording_is_reported_as_incomplete(corpus, family):
    for name, recording in load_recordings(corpus, family).items():
        body = recording["response"]["body"]
        if "stream" in name and recording["expected"]["stop"] != "error":
            stop_match = re.search(
                r'(stop_reason|finish_reason|finishReason)": ?"|response\.(in)?complete', body
            )
            for end in range(0, stop_match.start(), stop_match.start() // 7):
                result = await decode_response(family, body[:end])
                assert "cut off" in str(result.error or result.events[-1].reason), name


@pytest.mark.parametrize("family", ["anthropic", "gemini", "compatible"])
async def test_recorded_model_lists_provide_windows(corpus, family):
    recordings = load_recordings(corpus, family, model_lists=True)
    assert recordings
    for recording in recordings.values():
        body = recording["response"]["body"]
        client = create_client(
            create_options(family), lambda _, body=body: create_response(body, "application/json")
        )
        listed = {model.id: model.window_tokens for model in await client.list_models()}
        rows = recording["expected"]["models"]
        expected = {row["id"].removeprefix("models/"): row["context_window"] for row in rows}
        assert listed.items() <= expected.items()
        for omitted_id in expected.keys() - listed.keys():
            assert re.search("tts|embedding|imagen|veo|aqa|audio|live|realtime|stream", omitted_id)


@pytest.mark.parametrize(
    ("name", "expected_class", "expected_fields"),
    [
        (
            "anthropic/error-400-overflow",
            ContextOverflowError,
            {"window_tokens": 200_000, "sent_tokens": 3_333_404},
        ),
        ("openai/error-400-overflow", ContextOverflowError, {"window_tokens": None}),
        (
            "compatible/llamacpp-error-400-overflow",
            ContextOverflowError,
            {"window_tokens": 512, "sent_tokens": 2009},
        ),
        ("gemini/error-400-bad-key", AuthenticationError, {"remedy": "connection"}),
        ("openai/error-400-orphan-reasoning", InvalidSignatureError, {}),
        ("openai/stream-error-quota", ProviderError, {"remedy": "model"}),
    ],
)
async def test_recorded_error_is_classified(corpus, name, expected_class, expected_fields):
    error = (await replay_recording(load_recording(corpus, name))).error
    assert type(error) is expected_class
    assert {field: getattr(error, field) for field in expected_fields} == expected_fields


async def test_gemini_retry_delay_is_parsed_from_the_body(corpus):
    result = await replay_recording(load_recording(corpus, "gemini/error-429-oversized-prompt"))
    assert result.get_events(RetryScheduled)[0].delay_s == 48


@pytest.mark.parametrize("family", FAMILIES)
async def test_signatures_are_replayed_in_a_body_that_matches_the_sdk_types(corpus, family):
    signature_pattern = (
        r'"(?:signature|thoughtSignature|encrypted_content|encrypted_index)": ?"([^"]+)"'
    )
    model, signature_count = create_model(family), 0
    for name, recording in load_recordings(corpus, family).items():
        if recording["expected"]["stop"] == "error":
            continue
        reply = (await replay_recording(recording)).reply
        body = encode_request(
            model,
            create_user_message("Hi"),
            create_assistant_message(model, *reply.parts, stop=reply.stop),
        )
        response_body = recording["response"]["body"]
        if family == "openai":  # Each event re-encrypts the item; only the completed one is valid.
            response_body = "".join(re.findall(r"data: .*output_item\.done.*", response_body))
        for signature in re.findall(signature_pattern, response_body):
            assert signature in json.dumps(body, ensure_ascii=False), name
            signature_count += 1
        if family != "compatible":
            sdk_types.validate_body(family, body)
    assert signature_count


async def test_web_search_is_labeled_and_counted_and_leaves_prompt_tokens_unknown(corpus):
    reply = (
        await replay_recording(load_recording(corpus, "anthropic/stream-pause-turn-web-search"))
    ).reply
    labels = [part.label for part in reply.parts if part.kind == "opaque" and part.label]
    assert labels[0] == "Searched the web for “San Francisco weather today”"
    assert (reply.search_count, reply.prompt_tokens) == (10, None)


async def test_openrouter_billed_cost_is_kept(corpus):
    recording = load_recording(corpus, "compatible/openrouter-stream-reasoning-details-tool-call")
    reply = (await replay_recording(recording)).reply
    [detail] = reply.parts[0].native["reasoning_details"]
    assert detail["text"] == recording["expected"]["reasoning"]
    assert reply.billed_usd == 0.001156
