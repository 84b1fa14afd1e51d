"""Base URL normalization, preset detection and the connection probe."""

import httpx
import pytest

from leanchat.core.errors import LeanchatError, ProviderError
from leanchat.core.request import ModelRequest
from leanchat.providers.endpoints import find_preset, get_api, get_base_url, load_presets, needs_key
from leanchat.providers.options import ConnectionOptions
from tests.providers.support import (
    HELLO_STREAM,
    KEY,
    collect_stream,
    create_client,
    create_model,
    create_options,
    create_response,
    create_user_message,
)


@pytest.mark.parametrize(
    ("api", "pasted", "expected_url"),
    [
        (None, " HTTPS://api.example.com/v1/\u200b\n", "https://api.example.com/v1"),
        (None, '"api.example.com"', "https://api.example.com/v1"),
        (None, "localhost:1234", "http://localhost:1234/v1"),
        (None, "192.168.1.20:8000/v1/models#top", "http://192.168.1.20:8000/v1"),
        (None, "[::1]:8080", "http://[::1]:8080/v1"),
        (None, "https://x.test/d/chat/completions?version=2", "https://x.test/d?version=2"),
        (None, "openrouter.ai", "https://openrouter.ai/api/v1"),
        (None, "https://api.groq.com/openai", "https://api.groq.com/openai/v1"),
        (
            None,
            "https://me.openai.azure.com/openai/deployments/d?api-version=1",
            "https://me.openai.azure.com/openai/v1",
        ),
        ("anthropic", None, "https://api.anthropic.com/v1"),
        ("anthropic", "https://api.anthropic.com/v1/messages", "https://api.anthropic.com/v1"),
        (
            "anthropic",
            "https://api.deepseek.com/anthropic",
            "https://api.deepseek.com/anthropic/v1",
        ),
        ("openai", "https://x.test/v1/responses", "https://x.test/v1"),
        ("gemini", "https://x.test", "https://x.test/v1beta"),
        ("gemini", "https://x.test/v1/models/g:generateContent?key=AIza", "https://x.test/v1"),
        ("ollama", "box.local:11434/api/chat", "http://box.local:11434"),
    ],
)
def test_pasted_url_is_normalized(api, pasted, expected_url):
    assert get_base_url(ConnectionOptions(api=api, base_url=pasted)) == expected_url


@pytest.mark.parametrize(
    "pasted", ["ftp://x.test", "http://", "two words", "http://x:port", "http://[::1", "a..b"]
)
def test_invalid_url_is_rejected(pasted):
    with pytest.raises(LeanchatError, match="not a web address"):
        get_base_url(ConnectionOptions(base_url=pasted))


def test_blank_base_url_counts_as_missing():
    with pytest.raises(LeanchatError, match="needs an address"):
        get_base_url(ConnectionOptions(base_url=" "))


def test_missing_url_and_unknown_preset_are_reported():
    with pytest.raises(LeanchatError, match="needs an address"):
        get_base_url(ConnectionOptions(preset="azure"))
    with pytest.raises(LeanchatError, match=r"“grok”.*groq"):
        get_base_url(ConnectionOptions(preset="grok"))


def test_preset_is_found_by_name_host_or_api():
    assert find_preset(ConnectionOptions(preset=" Mistral")).id == "mistral"
    assert find_preset(ConnectionOptions(base_url="https://api.mistral.ai/v1")).id == "mistral"
    assert find_preset(ConnectionOptions(api="openai")).id == "openai"
    assert find_preset(ConnectionOptions(api="openai", base_url="http://127.0.0.1:8080")) is None
    google_url = "https://generativelanguage.googleapis.com/v1beta"
    assert get_api(ConnectionOptions(base_url=google_url)) == "gemini"
    assert get_api(ConnectionOptions(base_url=f"{google_url}/openai/")) == "compatible"


def test_cloud_presets_require_a_key_and_have_a_key_url():
    for name, preset in load_presets().items():
        is_cloud = not preset.local and name != "compatible"
        assert needs_key(ConnectionOptions(preset=name)) == is_cloud
        assert preset.key_url.startswith("https://") == is_cloud
        assert not (is_cloud and preset.base_url.startswith("http:"))


def create_handler(prefix, *, has_model_list=True):
    def handle_request(request):
        if has_model_list and request.url.path == f"{prefix}/models":
            return httpx.Response(200, json={"data": [{"id": "one"}]})
        if request.url.path != f"{prefix}/chat/completions":
            return httpx.Response(404, json={"detail": "Not Found"})
        return httpx.Response(400) if request.content == b"{}" else create_response(HELLO_STREAM)

    return handle_request


@pytest.mark.parametrize("has_model_list", [True, False])
@pytest.mark.parametrize(
    ("pasted", "prefix", "expected_path"),
    [
        ("", "/v1", "/v1"),
        ("/v1", "/v1", "/v1"),
        ("/v1/", "/v1", "/v1"),
        ("/v1/chat/completions", "/v1", "/v1"),
        ("/api/paas/v4", "/api/paas/v4", "/api/paas/v4"),
        ("/api", "/api/v1", "/api/v1"),
        ("/api", "/api", "/api"),
        ("", "", "/chat/completions"),
    ],
)
async def test_probe_and_chat_find_the_base_path(pasted, prefix, expected_path, has_model_list):
    options = ConnectionOptions(base_url=f"https://x.test{pasted}")
    handler = create_handler(prefix, has_model_list=has_model_list)
    request = ModelRequest(create_model("compatible"), (create_user_message("Hi"),))
    probe = await create_client(options, handler).probe_connection()
    assert probe.base_url == f"https://x.test{expected_path}"
    assert [model.id for model in probe.models] == ["one"] * has_model_list
    assert (await collect_stream(create_client(options, handler), request)).text == "Hello"
    assert get_base_url(ConnectionOptions(base_url=probe.base_url)) == f"https://x.test{prefix}"


async def test_unserved_path_is_reported():
    with pytest.raises(ProviderError, match=r"serves nothing at models\.test/v1"):
        await create_client(create_options(), create_handler("/elsewhere")).probe_connection()


async def test_html_response_fails_the_probe():
    page = httpx.Response(200, html="<!doctype html><title>Sign in</title>")
    with pytest.raises(ProviderError, match="sent a web page"):
        await create_client(create_options(), lambda _: page).probe_connection()


@pytest.mark.parametrize("options", [ConnectionOptions(preset="openrouter"), create_options()])
async def test_probe_checks_the_key_when_the_model_list_is_public(options):
    def handle_request(request):
        status = 200 if request.url.path.endswith("/models") else 401
        return httpx.Response(status, json={"data": [{"id": "one"}]})

    with pytest.raises(ProviderError, match="refused the key"):
        await create_client(options, handle_request).probe_connection()


@pytest.mark.parametrize(
    ("fields", "header"),
    [
        ({"api": "anthropic"}, "x-api-key"),
        ({"api": "gemini"}, "x-goog-api-key"),
        ({"preset": "azure"}, "api-key"),
        ({"api": "ollama"}, "authorization"),
    ],
)
async def test_key_is_sent_in_one_header_and_redirects_are_not_followed(fields, header):
    sent_requests = []

    def handle_request(request):
        sent_requests.append(request)
        return httpx.Response(307, headers={"location": "https://other.test/v1"})

    options = create_options(**fields)
    result = await collect_stream(
        create_client(options, handle_request),
        ModelRequest(create_model(get_api(options)), (create_user_message("Hi"),)),
    )
    [request] = sent_requests
    assert [name for name, value in request.headers.items() if KEY in value] == [header]
    assert KEY not in f"{request.url} {request.content}"
    assert "https://other.test/v1" in result.error.message
