"""Selects what to change before a request that the provider rejected is sent again."""

from dataclasses import dataclass

from msgspec import Struct

from leanchat.core.errors import (
    BadRequestError,
    ContextOverflowError,
    InvalidSignatureError,
    PrefixMismatchError,
    ProviderError,
    RequestTooLargeError,
    ToolsUnsupportedError,
)
from leanchat.core.request import ModelRequest

MAX_OVERFLOW_RETRIES = 6


@dataclass(frozen=True)
class OptionalFeatures:
    """The request features that a server may reject with an error that does not name them."""

    server_clearing: bool = True
    response_schema: bool = True

    @classmethod
    def from_request(cls, request: ModelRequest) -> "OptionalFeatures":
        return cls(request.server_clearing is not None, request.schema is not None)

    def list_fallbacks(self) -> list["OptionalFeatures"]:
        """Return the proper subsets. One feature is removed at a time, to isolate the cause."""
        subsets = [
            OptionalFeatures(self.server_clearing, response_schema=False),
            OptionalFeatures(server_clearing=False, response_schema=self.response_schema),
            OptionalFeatures(server_clearing=False, response_schema=False),
        ]
        return [subset for subset in dict.fromkeys(subsets) if subset != self]


class ShrinkWindow(Struct, frozen=True):
    """Plan again for the smaller context window that `error` implies."""

    error: ContextOverflowError


class ReduceRequestBytes(Struct, frozen=True):
    """Plan again without the oldest media, or for a smaller context window."""


class DropReasoning(Struct, frozen=True):
    """Plan again without the signed reasoning of earlier replies."""

    is_bound_to_prefix: bool
    """Whether the error shows that the model's signatures cover the preceding messages."""


class DisableTools(Struct, frozen=True):
    """Record that the model does not support tools, and plan again without them."""


class RestrictFeatures(Struct, frozen=True):
    """Plan again with only `features`."""

    features: OptionalFeatures


RecoveryAction = ShrinkWindow | ReduceRequestBytes | DropReasoning | DisableTools | RestrictFeatures


class ErrorRecovery:
    """The retry state of one reply. Transient errors are retried earlier, by `ProviderClient`."""

    def __init__(self, *, is_context_managed: bool) -> None:
        self.overflow_count = 0
        self._is_context_managed = is_context_managed
        self._has_dropped_reasoning = False
        self._rejected_features: OptionalFeatures | None = None
        """The features of the first request that failed with a `BadRequestError`."""
        self._untried_features: list[OptionalFeatures] = []

    def select_action(self, error: ProviderError, request: ModelRequest) -> RecoveryAction | None:
        """Return what to change after `request` failed with `error`, or None to give up."""
        match error:
            case ContextOverflowError() if self._is_context_managed:
                self.overflow_count += 1
                return ShrinkWindow(error) if self.overflow_count <= MAX_OVERFLOW_RETRIES else None
            case RequestTooLargeError() if self._is_context_managed:
                return ReduceRequestBytes()
            case InvalidSignatureError() if not self._has_dropped_reasoning:
                self._has_dropped_reasoning = True
                return DropReasoning(is_bound_to_prefix=isinstance(error, PrefixMismatchError))
            case ToolsUnsupportedError() if request.tools:
                return DisableTools()
            case BadRequestError():
                if self._rejected_features is None:
                    self._rejected_features = OptionalFeatures.from_request(request)
                    self._untried_features = self._rejected_features.list_fallbacks()
                if self._untried_features:
                    return RestrictFeatures(self._untried_features.pop(0))
        return None

    def is_server_clearing_rejected(self, accepted_request: ModelRequest) -> bool:
        """Return whether a request failed with server clearing, and then succeeded without it."""
        return (
            self._rejected_features is not None
            and self._rejected_features.server_clearing
            and accepted_request.server_clearing is None
        )
