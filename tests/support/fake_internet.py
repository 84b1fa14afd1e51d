"""Replaces DNS and HTTP for the web tools."""

import socket

import httpx

PUBLIC_ADDRESS = "93.184.216.34"


class FakeInternet:
    """A resolver and a transport that open no socket."""

    def __init__(self):
        self.addresses, self.pages, self.requests = {}, {}, []
        self.resolved_hosts = []

    async def resolve_host(self, host):
        self.resolved_hosts.append(host)
        if addresses := self.addresses.get(host, [PUBLIC_ADDRESS]):
            return addresses
        raise socket.gaierror

    def create_client(self, *_):
        return httpx.AsyncClient(transport=httpx.MockTransport(self._handle_request))

    def _handle_request(self, request):
        self.requests.append(request)
        page = self.pages.get(request.url.path, {"status_code": 200, "text": "A page."})
        return page(request) if callable(page) else httpx.Response(**page)
