"""An HTTP server on loopback, in threads, so that it serves any event loop and any process."""

import contextlib
import select
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class RequestHandler(BaseHTTPRequestHandler):
    """One request, with methods that write its response."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _handle_request(self) -> None:
        self.close_connection = True
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with contextlib.suppress(ConnectionError):
            self.server.request_callback(self)

    do_GET = do_HEAD = do_POST = do_CONNECT = _handle_request

    def log_message(self, *arguments: object) -> None:
        pass

    def start_response(self, status: int, headers: Mapping[str, object]) -> None:
        self.send_response(status)
        for name, value in {"connection": "close", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_body(
        self, body: str | bytes = b"", status: int = 200, headers: Mapping[str, object] = {}
    ) -> None:
        data = body.encode() if isinstance(body, str) else body
        self.start_response(status, {"content-length": len(data), **headers})
        if self.command != "HEAD":
            self.wfile.write(data)

    def send_chunk(self, data: bytes) -> None:
        """Write one chunk of a chunked body. Empty `data` ends the body."""
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def has_client_disconnected(self, wait_s: float) -> bool:
        return bool(select.select([self.connection], [], [], wait_s)[0])


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self) -> None:
        # The inherited method also looks up this machine's name, which can take seconds.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


@contextlib.contextmanager
def start_web_server(
    handle_request: Callable[[RequestHandler], None],
    *,
    port: int = 0,
    tls: ssl.SSLContext | None = None,
) -> Iterator[str]:
    """Yield the server's origin."""
    with _Server(("127.0.0.1", port), RequestHandler) as server:
        server.request_callback = handle_request
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
