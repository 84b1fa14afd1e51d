"""Discovery of model servers on loopback ports that the tests open."""

import contextlib
import json

import httpx
import pytest

from leanchat.providers.local import discovery
from leanchat.providers.local.discovery import DiscoveredModel, discover_servers
from leanchat.system.http import create_http_client
from tests.support.web_server import start_web_server

LM_STUDIO_RESPONSES = {
    "/api/v1/models": {
        "models": [
            {"type": "embedding", "key": "embed", "loaded_instances": []},
            {"type": "llm", "key": "idle", "loaded_instances": [], "max_context_length": 8192},
            {
                "type": "llm",
                "key": "big",
                "max_context_length": 262_144,
                "loaded_instances": [{"id": "big", "config": {"context_length": 4096}}],
            },
        ]
    }
}
VLLM_RESPONSES = {
    "/v1/models": {
        "object": "list",
        "data": [{"id": "org/m", "owned_by": "vllm", "max_model_len": 32_768}],
    }
}


def create_handler(responses):
    return lambda request: request.send_body(
        json.dumps(responses.get(request.path, {"error": "Unexpected"}))
    )


async def discover_with_handlers(*handlers):
    with contextlib.ExitStack() as stack:
        urls = [stack.enter_context(start_web_server(handler)) for handler in handlers]
        async with create_http_client() as client:
            return await discover_servers(client, [int(url.rpartition(":")[2]) for url in urls])


async def test_servers_are_discovered_with_their_loaded_models():
    lm_studio, vllm = await discover_with_handlers(
        create_handler(LM_STUDIO_RESPONSES), create_handler(VLLM_RESPONSES)
    )
    assert (lm_studio.name, vllm.name) == ("LM Studio", "vLLM")
    assert lm_studio.models == (DiscoveredModel("big", is_loaded=True), DiscoveredModel("idle"))
    assert vllm.models == (DiscoveredModel("org/m", is_loaded=True),)
    assert (vllm.options.api, vllm.options.base_url[-3:]) == ("compatible", "/v1")


async def test_recorded_llama_cpp_server_is_discovered(corpus):
    recording = json.loads((corpus / "recordings/compatible/llamacpp-models.json").read_bytes())
    (server,) = await discover_with_handlers(
        create_handler({"/v1/models": json.loads(recording["response"]["body"])})
    )
    assert (server.name, server.models[0].is_loaded) == ("llama.cpp", True)


async def test_real_ollama_is_discovered_with_its_loaded_model(ollama, monkeypatch):
    monkeypatch.setenv("LEANCHAT_DISCOVERY_PORTS", f" {ollama.port}, junk,99999")
    async with create_http_client() as client:
        load_request = {"model": ollama.model, "options": {"num_ctx": 2048}}
        (await client.post(f"{ollama.url}/api/generate", json=load_request)).raise_for_status()
        (server,) = await discover_servers(client)
    assert (server.name, server.options.api, server.options.base_url) == (
        "Ollama",
        "ollama",
        ollama.url,
    )
    assert server.models == (DiscoveredModel(ollama.model, is_loaded=True),)


async def test_unrelated_programs_are_skipped():
    def send_endless_body(request):
        request.start_response(200, {})
        while True:
            request.wfile.write(bytes(100_000))

    assert not await discover_with_handlers(
        send_endless_body,
        lambda request: request.send_body("<html>"),
        lambda request: request.send_body("[" * 100_000),
        lambda request: request.send_body('{"models": [1], "object": "list", "data": [{"id": 1}]}'),
        lambda request: request.wfile.write(b"SSH-2.0\r\n"),
    )


async def test_unresponsive_program_times_out(monkeypatch):
    monkeypatch.setattr(discovery, "PROBE_TIMEOUT_S", 0.05)
    assert not await discover_with_handlers(lambda request: request.has_client_disconnected(600))


async def test_empty_port_list_sends_no_request(monkeypatch):
    monkeypatch.setenv("LEANCHAT_DISCOVERY_PORTS", "")
    async with httpx.AsyncClient(transport=httpx.MockTransport(pytest.fail)) as client:
        assert await discover_servers(client) == []
