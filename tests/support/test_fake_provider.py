"""Tests the fake provider against the vendors' SDKs and raw requests, without our adapters."""

import copy
import re

import httpx
import pytest

from tests.support.fake_provider import APIS, FakeCall, FakeReply
from tests.support.fake_provider.anthropic import CLEARING_BETA, PLACEHOLDER

REPLY = FakeReply("Let me look.", [FakeCall("read", {"path": "한글.txt"})], "Which file?")
SCHEMA = {"type": "object"}


def test_anthropic_sdk_parses_and_replays_a_reply(fake):
    import anthropic

    fake.queue_responses(REPLY)
    messages = [{"role": "user", "content": "Hi"}]
    with anthropic.Anthropic(base_url=fake.url, api_key=fake.key) as client:
        with client.messages.stream(model="m", max_tokens=99, messages=messages) as stream:
            thinking, text, call = blocks = stream.get_final_message().content
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "42"}
        content = [block.model_dump(exclude_none=True) for block in blocks]
        messages += [
            {"role": "assistant", "content": content},
            {"role": "user", "content": [result]},
        ]
        with client.messages.stream(model="m", max_tokens=99, messages=messages) as stream:
            assert stream.get_final_text() == "Done."
    assert (thinking.thinking, text.text) == (REPLY.reasoning, REPLY.text)
    assert call.input == REPLY.calls[0].arguments


def test_openai_sdk_parses_responses_and_chat_completions(fake):
    import openai

    fake.queue_responses(REPLY, REPLY)
    prompt = [{"role": "user", "content": "Hi"}]
    with openai.OpenAI(base_url=fake.get_base_url("compatible"), api_key=fake.key) as client:
        with client.responses.stream(model="m", input=prompt, store=False) as stream:
            reasoning, message, call = stream.get_final_response().output
        with client.chat.completions.stream(model="m", messages=prompt) as stream:
            completion = stream.get_final_completion().choices[0].message
    assert reasoning.summary[0].text == REPLY.reasoning
    assert message.content[0].text == completion.content == REPLY.text
    assert (
        call.arguments
        == completion.tool_calls[0].function.arguments
        == REPLY.calls[0].arguments_json
    )


def test_google_sdk_parses_a_reply(fake):
    from google import genai

    fake.queue_responses(REPLY)
    http_options = {"base_url": fake.url, "api_version": "v1beta"}
    with genai.Client(api_key=fake.key, http_options=http_options) as client:
        chunks = list(client.models.generate_content_stream(model="m", contents="Hi"))
    parts = [part for chunk in chunks for part in chunk.parts]
    assert "".join(part.text or "" for part in parts if not part.thought) == REPLY.text
    assert [part.function_call.args for part in parts if part.thought_signature] == [
        REPLY.calls[0].arguments
    ]


def build_tool_request(api, name="read", results=("42",), has_last_result=True):
    """Return a request body with one call and its result for each of `results`."""
    turns = []
    for index, text in enumerate(results):
        call = f"call_{index}"
        function = {"name": name, "arguments": "{}"}
        turns += {
            "anthropic": [
                _build_anthropic_message(
                    "assistant", type="tool_use", id=call, name=name, input={}
                ),
                _build_anthropic_message(
                    "user", type="tool_result", tool_use_id=call, content=text
                ),
            ],
            "openai": [
                {"type": "function_call", "call_id": call, **function},
                {"type": "function_call_output", "call_id": call, "output": text},
            ],
            "gemini": [
                _build_gemini_content(
                    "model",
                    functionCall={"name": name},
                    thoughtSignature="skip_thought_signature_validator",
                ),
                _build_gemini_content(
                    "user", functionResponse={"name": name, "response": {"output": text}}
                ),
            ],
            "compatible": [
                {
                    "role": "assistant",
                    "tool_calls": [{"id": call, "type": "function", "function": function}],
                },
                {"role": "tool", "tool_call_id": call, "content": text},
            ],
        }[api]
    prompt = (
        _build_gemini_content("user", text="Hi")
        if api == "gemini"
        else {"role": "user", "content": "Hi"}
    )
    turns = [prompt, *turns] if has_last_result else [prompt, *turns[:-1], prompt]
    if api == "gemini":
        return {"contents": turns, "tools": [{"functionDeclarations": [{"name": name}]}]}
    tool = {"name": name, "parameters": SCHEMA}
    return {"model": "m", "stream": True} | {
        "anthropic": {
            "messages": turns,
            "max_tokens": 99,
            "tools": [{"name": name, "input_schema": SCHEMA}],
        },
        "openai": {
            "input": turns,
            "store": False,
            "tools": [{"type": "function", "strict": False, **tool}],
        },
        "compatible": {"messages": turns, "tools": [{"type": "function", "function": tool}]},
    }[api]


def _build_anthropic_message(role, **block):
    return {"role": role, "content": [block]}


def _build_gemini_content(role, **part):
    return {"role": role, "parts": [part]}


def post_request(fake, api, body, **headers):
    path = {
        "anthropic": "/messages",
        "openai": "/responses",
        "gemini": "/models/m:streamGenerateContent?alt=sse",
        "compatible": "/chat/completions",
    }[api]
    headers |= {"authorization": f"Bearer {fake.key}", "x-goog-api-key": fake.key}
    headers["anthropic-version"] = "2023-06-01"
    response = httpx.post(fake.get_base_url(api) + path, json=body, headers=headers, verify=False)
    fake.client_bugs.clear()
    return response


@pytest.mark.parametrize("api", APIS)
def test_invalid_requests_are_rejected(fake, api):
    fake.window_tokens = 500
    assert post_request(fake, api, build_tool_request(api)).status_code == 200
    assert fake.requests[0].results == ["42"]
    history_key = {"openai": "input", "gemini": "contents"}.get(api, "messages")
    orphaned_result, unknown_field = build_tool_request(api), build_tool_request(api)
    del orphaned_result[history_key][1]
    unknown_field[history_key][1]["color"] = "red"
    for body, expected_pattern in [
        (build_tool_request(api, has_last_result=False), "No result|number of function response"),
        (orphaned_result, "no such tool call|number of function response"),
        (build_tool_request(api, name="read file"), "Invalid tool name"),
        (unknown_field, "SDK's types"),
        (build_tool_request(api, results=["word " * 600]), "too long|exceeds|maximum context"),
    ]:
        response = post_request(fake, api, body)
        assert response.status_code == 400
        assert re.search(expected_pattern, response.json()["error"]["message"])


def test_server_clearing_requires_the_beta_header_and_is_stateless(fake):
    body = build_tool_request("anthropic", results=["word " * 100] * 3)
    edit = {"type": "clear_tool_uses_20250919", "trigger": {"type": "input_tokens", "value": 200}}
    body["context_management"] = {"edits": [edit]}
    assert post_request(fake, "anthropic", body).status_code == 400
    for keep in (1, 2):
        edit["keep"] = {"type": "tool_uses", "value": keep}
        response = post_request(fake, "anthropic", body, **{"anthropic-beta": CLEARING_BETA})
        assert f'"cleared_tool_uses": {3 - keep}' in response.text
        assert fake.requests[-1].results == [PLACEHOLDER] * (3 - keep) + ["word " * 100] * keep
    edit["clear_at_least"] = {"type": "input_tokens", "value": 1000}
    response = post_request(fake, "anthropic", body, **{"anthropic-beta": CLEARING_BETA})
    assert '"applied_edits": []' in response.text


def test_thinking_signature_is_bound_to_its_prefix(fake):
    fake.default_response = FakeReply("Yes.", reasoning="Hm.")
    body = build_tool_request("anthropic")
    for _ in range(3):
        signature = re.findall(
            r'"signature": "(.+?)"}', post_request(fake, "anthropic", body).text
        )[-1]
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": signature}
        body["messages"] += [
            {"role": "assistant", "content": [thinking, {"type": "text", "text": "Yes."}]},
            {"role": "user", "content": "Sure?"},
        ]

    def is_accepted(mutate):
        mutate(mutated_body := copy.deepcopy(body))
        response = post_request(fake, "anthropic", mutated_body)
        assert response.is_success or "bound to a different conversation" in response.text
        return response.is_success

    assert is_accepted(lambda body: body.update(max_tokens=50))
    assert is_accepted(lambda body: body["messages"][3]["content"].pop(0))
    assert is_accepted(lambda body: body["messages"][7]["content"].pop(0))
    assert not is_accepted(lambda body: body["messages"][5]["content"].pop(0))
    assert not is_accepted(lambda body: body.update(system="Today is Monday."))
    assert not is_accepted(lambda body: body.update(tools=[]))
    assert not is_accepted(
        lambda body: body["messages"][2]["content"][0].update(content="[cleared]")
    )


def test_changed_tool_choice_loses_the_message_cache(fake):
    url = f"{fake.get_base_url('anthropic')}/messages"
    headers = {"x-api-key": fake.key, "anthropic-version": "2023-06-01"}
    body = {
        "model": "fake-model",
        "max_tokens": 99,
        "stream": True,
        "tools": [{"name": "read", "input_schema": {"type": "object"}}],
        "messages": [{"role": "user", "content": "word " * 500}],
    }

    for overrides in ({}, {}, {"tool_choice": {"type": "none"}}):
        httpx.post(url, headers=headers, json=body | overrides).raise_for_status()

    _, repeated, changed = fake.requests
    assert repeated.cached_tokens == repeated.tokens
    assert changed.cached_tokens == changed.preamble.tokens
