"""A TLS-inspecting network: a private certificate authority and a proxy to one test server."""

import contextlib
import select
import socket
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import trustme

from tests.support.web_server import RequestHandler, start_web_server

HOST = "service.test"
"""Has no DNS record, so only the proxy can reach it."""


@dataclass(frozen=True)
class TlsProxy:
    proxy: str
    authority_file: Path
    tunnels: list[dict[str, str]] = field(default_factory=list)
    """The headers of each CONNECT."""
    url: str = f"https://{HOST}"


@contextlib.contextmanager
def start_tls_proxy(
    directory: Path, handle_request: Callable[[RequestHandler], None]
) -> Iterator[TlsProxy]:
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(tls)
    authority.cert_pem.write_to_path(directory / "company.pem")

    def open_tunnel(request: RequestHandler) -> None:
        tls_proxy.tunnels.append({name.lower(): value for name, value in request.headers.items()})
        with socket.create_connection(
            ("127.0.0.1", int(server_origin.rpartition(":")[2]))
        ) as server:
            request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {server: request.connection, request.connection: server}
            while data := (ready := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[ready].sendall(data)

    with (
        start_web_server(handle_request, tls=tls) as server_origin,
        start_web_server(open_tunnel) as proxy,
    ):
        tls_proxy = TlsProxy(proxy, directory / "company.pem")
        yield tls_proxy
