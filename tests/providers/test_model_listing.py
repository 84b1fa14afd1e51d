"""Parsing of the model lists, and of other metadata that servers report."""

import json

import httpx
import pytest

from leanchat.core.errors import ContextOverflowError
from leanchat.core.model import Prices
from leanchat.providers.model_catalog import ListedModel, resolve_model
from leanchat.providers.options import ConnectionOptions
from tests.providers.support import create_client, create_options, decode_response, encode_sse


async def fetch_listed_models(api, pages):
    def handle_request(request):
        page = pages.get(request.url.raw_path.decode())
        return httpx.Response(200 if page else 404, json=page)

    return await create_client(create_options(api), handle_request).list_models()


async def list_openrouter_models(*rows):
    return await fetch_listed_models("compatible", {"/v1/models": {"data": rows}})


@pytest.mark.parametrize(
    ("mandatory", "supported_efforts", "expected"),
    [
        (True, ["high"], ("high",)),
        (True, ["xhigh", "low", "minimal"], ("minimal", "low", "xhigh")),
        (False, ["max", "high", None, "none"], ("none", "high", "max")),
        (False, None, ("none", "low", "medium", "high")),
    ],
)
async def test_openrouter_efforts_come_from_its_list(mandatory, supported_efforts, expected):
    reasoning = {"mandatory": mandatory, "supported_efforts": supported_efforts}
    row = {"id": "a/b", "supported_parameters": ["reasoning"], "reasoning": reasoning}
    [model] = await list_openrouter_models(row)
    assert model.efforts == expected


async def test_openrouter_batch_variants_are_not_listed():
    models = await list_openrouter_models({"id": "a/b"}, {"id": "a/b:batch"}, {"id": "a/b:free"})
    assert [model.id for model in models] == ["a/b", "a/b:free"]


@pytest.mark.parametrize(("parameters", "expected"), [(["tools"], True), ([], False)])
async def test_openrouter_search_requires_tool_support(parameters, expected):
    [listed] = await list_openrouter_models({"id": "a/b", "supported_parameters": parameters})
    model = resolve_model("work", ConnectionOptions(preset="openrouter"), "a/b", listed, None, 0)
    assert model.web_search is expected


async def test_openrouter_search_results_do_not_count_as_prompt_size():
    usage = {"prompt_tokens": 8000, "server_tool_use_details": {"web_search_requests": 2}}
    chunk = {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}], "usage": usage}
    reply = (await decode_response("compatible", encode_sse(chunk, "[DONE]"))).reply
    assert (reply.search_count, reply.usage.input, reply.prompt_tokens) == (2, 8000, None)


@pytest.mark.parametrize(
    ("template", "expected"), [("{{ enable_thinking }}", ("none", "high")), ("{{ tools }}", None)]
)
async def test_llamacpp_efforts_come_from_the_chat_template(template, expected):
    pages = {
        "/v1/models": {"data": [{"id": "m", "owned_by": "llamacpp"}]},
        "/props": {"chat_template": template},
    }
    [model] = await fetch_listed_models("compatible", pages)
    assert model.efforts == expected


@pytest.mark.parametrize(
    "message",
    [
        "input length (9000 tokens) exceeds the model's maximum context length (8192 tokens)",
        "The prompt is too long: 9000, model maximum context length: 8192",
    ],
)
async def test_ollama_overflow_gives_both_sizes(message):
    error = (
        await decode_response("ollama", json.dumps({"error": message}), "application/json", 400)
    ).error
    assert isinstance(error, ContextOverflowError)
    assert (error.sent_tokens, error.window_tokens) == (9000, 8192)


async def test_window_is_parsed_from_each_known_field():
    fields = ("context_window", "max_context_length", "max_model_len", "context_length")
    rows = [{"id": field, field: 9000} for field in fields] + [{"id": "text-embedding-3"}]
    models = await fetch_listed_models("compatible", {"/v1/models": {"data": rows}})
    assert {model.id: model.window_tokens for model in models} == dict.fromkeys(fields, 9000)


async def test_openrouter_list_provides_capabilities_and_prices():
    row = {
        "id": "a/b",
        "supported_parameters": ["reasoning"],
        "architecture": {"input_modalities": ["text", "image"]},
        "pricing": {"prompt": "0.000003", "completion": "0", "input_cache_read": "0.0000003"},
    }
    router = row | {"pricing": {"prompt": "-1", "completion": "-1"}}
    model, unpriced = await fetch_listed_models(
        "compatible", {"/v1/models": {"data": [row, router]}}
    )
    assert (model.tools, model.images, model.pdf, len(model.efforts)) == (False, True, False, 3)
    assert (model.prices, unpriced.prices) == (Prices(3, 0, 0.3), None)


async def test_lm_studio_window_is_the_loaded_window():
    loaded_instances = [{"config": {"context_length": 4096}}]
    pages = {
        "/v1/models": {"data": [{"id": "g", "owned_by": "organization_owner"}]},
        "/api/v1/models": {
            "models": [
                {"key": "g", "max_context_length": 262_144, "loaded_instances": loaded_instances}
            ]
        },
    }
    assert await fetch_listed_models("compatible", pages) == [
        ListedModel("g", window_tokens=4096, local=True)
    ]


@pytest.mark.parametrize(
    ("loaded_tokens", "parameters", "expected_tokens"),
    [(4096, "", 16_384), (32_768, "", 32_768), (0, "num_ctx  2048", 2048)],
)
async def test_ollama_window_is_raised_above_its_default(
    loaded_tokens, parameters, expected_tokens
):
    info = {"general.architecture": "q", "q.context_length": 40_960}
    pages = {
        "/api/tags": {"models": [{"name": "q"}]},
        "/api/ps": {"models": [{"name": "q", "context_length": loaded_tokens}]},
        "/api/show": {"model_info": info, "parameters": parameters, "capabilities": ["completion"]},
    }
    [model] = await fetch_listed_models("ollama", pages)
    assert (model.window_tokens, model.tools) == (expected_tokens, False)


async def test_anthropic_list_is_paginated_and_provides_efforts():
    supported, unsupported = {"supported": True}, {"supported": False}
    capabilities = {
        "thinking": supported
        | {"types": {"adaptive": supported, "disabled": unsupported, "between_tools": supported}},
        "effort": {"low": supported, "xhigh": None, "max": supported},
    }
    retired = {"type": "model", "id": "old", "lifecycle": "retired"}
    pages = {
        "/v1/models?limit=1000": {"data": [retired], "has_more": True, "last_id": "old"},
        "/v1/models?limit=1000&after_id=old": {
            "data": [{"type": "model", "id": "new", "capabilities": capabilities}]
        },
    }
    [model] = await fetch_listed_models("anthropic", pages)
    assert (model.efforts, model.quirks) == (("none", "low", "max"), ("off_is_between_tools",))
