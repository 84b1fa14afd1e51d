"""The window that is requested from an Ollama server with a default of its own."""

import json
from types import SimpleNamespace

import pytest

from tests.support.settings_file import write_settings
from tests.support.web_server import start_web_server


@pytest.fixture
def server():
    """A fake Ollama that reveals its default window only by loading the model."""
    server = SimpleNamespace(
        default_tokens=4096, memory_tokens=10**6, loaded_tokens=0, load_count=0, show_fields={}
    )

    def handle_request(request):
        status, body = 200, {"done": True, "message": {"content": "Hello."}}
        if request.path == "/api/show":
            model_info = {"general.architecture": "q", "q.context_length": 131_072}
            body = {"model_info": model_info, **server.show_fields}
        elif request.path == "/api/tags":
            body = {"models": [{"name": "q"}]}
        elif request.path == "/api/ps":
            loaded = {"name": "q", "context_length": server.loaded_tokens}
            body = {"models": [loaded] if server.loaded_tokens else []}
        else:
            tokens = (
                json.loads(request.body).get("options", {}).get("num_ctx", server.default_tokens)
            )
            if tokens > server.memory_tokens:
                status, body = 500, {"error": "model requires more system memory"}
            elif (tokens := min(tokens, 131_072)) != server.loaded_tokens:
                server.loaded_tokens = tokens
                server.load_count += 1
        request.send_body(json.dumps(body), status, {"content-type": "application/json"})

    with start_web_server(handle_request) as server.url:
        yield server


@pytest.mark.parametrize(
    ("state", "overrides", "expected_tokens", "expected_load_count"),
    [
        ({"default_tokens": 4096}, "", 16_384, 2),
        ({"default_tokens": 32_768}, "", 32_768, 1),
        ({"default_tokens": 32_768, "loaded_tokens": 2048}, "", 32_768, 1),
        ({"default_tokens": 262_144}, "", 131_072, 1),
        ({"default_tokens": 262_144, "memory_tokens": 20_000}, "", 16_384, 1),
        ({"show_fields": {"serving_context_length": 64_000}}, "", 64_000, 1),
        ({"default_tokens": 32_768}, "context_window = 8192", 8192, 1),
    ],
)
async def test_default_window_is_raised_but_never_lowered(
    server, home, open_chat, state, overrides, expected_tokens, expected_load_count
):
    vars(server).update(state)
    connections = {"ollama": {"api": "ollama", "base_url": server.url}}
    write_settings(home, "q", connections, f"[connections.ollama.models.q]\n{overrides}")
    driver = await open_chat()

    await driver.send_message("Hi")
    await driver.send_message("Hi again")

    assert (server.loaded_tokens, server.load_count) == (expected_tokens, expected_load_count)
    assert (await driver.engine.models.describe_model("ollama/q")).window_tokens == expected_tokens


async def test_listing_keeps_the_window_of_an_unloaded_model(server, home, open_chat):
    server.default_tokens = 32_768
    write_settings(home, "q", {"ollama": {"api": "ollama", "base_url": server.url}})
    driver = await open_chat()
    await driver.send_message("Hi")
    server.loaded_tokens = 0

    await driver.engine.models.refresh_models("ollama")

    assert server.loaded_tokens == 0
    assert (await driver.engine.models.describe_model("ollama/q")).window_tokens == 32_768
