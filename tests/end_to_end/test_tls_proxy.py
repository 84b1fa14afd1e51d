"""Behind a proxy that inspects TLS, where only the proxy can look names up."""

import json
import os
import socket

import httpx
import pytest

from tests.support.fake_provider import FakeCall
from tests.support.mcp_servers.reference_servers import start_everything_server
from tests.support.settings_file import write_settings
from tests.support.tls_proxy import start_tls_proxy


@pytest.fixture
def network(fake, home, tmp_path, monkeypatch):
    """One external host serves the provider, a page, and each path prefix in `upstream`."""
    upstream = {"v1": fake.url}

    def relay_request(request):
        if not (server := upstream.get(request.path.split("/")[1])):
            return request.send_body("The page.", headers={"content-type": "text/plain"})
        if (request.command, request.path) == ("GET", "/mcp"):
            return request.send_body(status=405)  # an endless stream, which this cannot relay
        headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
        response = relay.request(
            request.command, server + request.path, headers=headers, content=request.body
        )
        response_headers = {
            name: value
            for name, value in response.headers.items()
            if name in ("content-type", "mcp-session-id")
        }
        return request.send_body(response.content, response.status_code, response_headers)

    def resolve_loopback_only(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **options)

    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with httpx.Client(timeout=60) as relay, start_tls_proxy(tmp_path, relay_request) as tls_proxy:
        monkeypatch.setenv("HTTPS_PROXY", tls_proxy.proxy)
        connection = fake.get_connection_options() | {"base_url": f"{tls_proxy.url}/v1"}
        write_settings(home, "fake-model", {"work": connection}, "[tools]\nfetch_url = true")
        yield tls_proxy, upstream


async def test_provider_web_tool_and_remote_mcp_all_connect(
    network, fake, home, tmp_path, monkeypatch, open_chat
):
    tls_proxy, upstream = network
    monkeypatch.setenv("SSL_CERT_FILE", str(tls_proxy.authority_file))
    servers = {"far": {"type": "http", "url": f"{tls_proxy.url}/mcp"}}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    fetch = FakeCall("fetch_url", {"url": f"{tls_proxy.url}/page"})
    fake.queue_responses([fetch, FakeCall("far__echo", {"message": "Hi"})])
    with start_everything_server("streamableHttp", tmp_path) as upstream["mcp"]:
        driver = await open_chat()
        await driver.engine.tools.start_servers()
        await driver.engine.tools.mcp.wait_for_startup()
        await driver.send_message("Go")
        await driver.engine.tools.close()
    page, echo = fake.requests[-1].results
    assert "The page." in page
    assert echo == "Echo: Hi"


async def test_an_untrusted_authority_is_reported_and_the_key_is_not_sent(network, fake, open_chat):
    ended = await (await open_chat()).try_send_message("Go")
    assert "certificate" in ended.error.message
    assert fake.requests == []
