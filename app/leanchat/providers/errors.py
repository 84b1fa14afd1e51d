"""Exceptions raised while a response is read. `error_mapping` converts them to `ProviderError`."""

import ssl
from collections.abc import Mapping
from typing import Any

import httpx

from leanchat.core.errors import ProviderError


class EndpointNotFoundError(ProviderError):
    """The server responded, but does not serve the wire format at this URL."""

    remedy = "connection"


class ApiStatusError(Exception):
    """The server reported an error. `status` is None for an error event inside a stream."""

    def __init__(
        self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status)
        self.body = body
        self.status = status
        self.headers = headers or {}


class MalformedResponseError(Exception):
    """The response cannot be parsed. `description` names its content, such as "a web page"."""

    def __init__(self, description: str) -> None:
        super().__init__(description)
        self.description = description


class IncompleteStreamError(Exception):
    """The stream ended before the reply was complete."""


REQUEST_ERRORS = (
    ApiStatusError,
    MalformedResponseError,
    IncompleteStreamError,
    httpx.HTTPError,
    httpx.InvalidURL,
    ssl.SSLError,
)
"""The exceptions that `map_error` accepts. Any other exception from a request is a bug."""
