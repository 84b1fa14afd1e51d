"""A local server that implements the four cloud wire formats, and rejects invalid requests."""

from tests.support.fake_provider.provider import APIS, FakeProvider
from tests.support.fake_provider.received_request import ReceivedRequest
from tests.support.fake_provider.scripted_responses import (
    ErrorResponse,
    FakeCall,
    FakeReply,
    RawResponse,
)

__all__ = [
    "APIS",
    "ErrorResponse",
    "FakeCall",
    "FakeProvider",
    "FakeReply",
    "RawResponse",
    "ReceivedRequest",
]
