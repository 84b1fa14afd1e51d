"""The interface between `ProviderClient` and a wire format."""

from collections.abc import Callable
from dataclasses import dataclass

from leanchat.core.parts import JsonObject
from leanchat.core.request import ModelRequest
from leanchat.providers.formats.decoding import StreamDecoder
from leanchat.providers.history_adapter import RequestTurn


@dataclass(frozen=True)
class WireFormat:
    """The request and response syntax of one API. It performs no I/O and never sees the key."""

    get_path: Callable[[str], str]
    """Takes a model id, and returns the chat endpoint's path relative to the base URL."""
    encode_request: Callable[[ModelRequest, list[RequestTurn]], JsonObject]
    """Takes a request and its adapted history, and returns the body."""
    create_decoder: Callable[[], StreamDecoder]
    get_headers: Callable[[JsonObject], dict[str, str]] = lambda body: {}
    """Takes the body, and returns the headers that the API requires besides the key."""
    key_header: str = "authorization"
