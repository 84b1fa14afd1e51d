import asyncio
import contextlib

import httpx
import psutil
import pytest

from leanchat.system.http import create_http_client, get_origin
from leanchat.system.http_transport import IsolatedPoolTransport
from tests.support.polling import wait_until


@pytest.fixture
def port(loop):
    """Start a keep-alive server that responds with the client's port, and yield its own port."""

    async def handle_connection(reader, writer):
        with (
            contextlib.closing(writer),
            contextlib.suppress(asyncio.IncompleteReadError, ConnectionError),
        ):
            while await reader.readuntil(b"\r\n\r\n"):
                client_port = writer.get_extra_info("peername")[1]
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\n%5d" % client_port)

    server = loop.run_until_complete(asyncio.start_server(handle_connection, "127.0.0.1", 0))
    yield server.sockets[0].getsockname()[1]
    server.close()
    loop.run_until_complete(wait_until(lambda: len(asyncio.all_tasks()) == 1))


async def test_request_canceled_at_any_step_leaks_no_socket(port):
    def list_open_sockets():
        return [
            connection
            for connection in psutil.Process().net_connections()
            if connection.raddr and connection.raddr.port == port
        ]

    url, step_count = f"http://127.0.0.1:{port}", 0
    async with create_http_client() as client:
        while True:
            await client.get(url)
            request = asyncio.ensure_future(client.get(url))
            for _ in range(step_count := step_count + 1):
                await asyncio.sleep(0)
            if not request.cancel():
                break
            await asyncio.wait([request])
        assert step_count > 10
        await wait_until(lambda: not list_open_sockets(), timeout_s=10)


async def test_connection_is_reused_only_after_response_is_fully_read(port):
    url = f"http://127.0.0.1:{port}"
    transport = IsolatedPoolTransport(lambda _: httpx.AsyncHTTPTransport(), get_origin)
    async with httpx.AsyncClient(transport=transport) as client:
        first, second = [(await client.get(url)).text for _ in range(2)]
        async with client.stream("GET", url):
            pass
        assert first == second != (await client.get(url)).text
