"""Expected runtime errors. Any other exception is a bug."""

from typing import Literal

Remedy = Literal["retry", "connection", "model", "context", "tools", "settings", "none"]
"""The action that the button beside an error message offers."""


class LeanchatError(Exception):
    """An expected error. `message` is one sentence for the user that names the cause."""

    remedy: Remedy = "none"

    def __init__(self, message: str, *, details: str = "", remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.details = details
        self.remedy = remedy or self.remedy


class ProviderError(LeanchatError):
    """A request to a model provider has failed."""

    remedy: Remedy = "retry"


class AuthenticationError(ProviderError):
    """The API key is missing or was rejected."""

    remedy: Remedy = "connection"


class WorkspaceError(ProviderError):
    """The connection's `workspace_id` is missing, malformed or rejected by the server."""

    remedy: Remedy = "connection"


class ProviderConnectionError(ProviderError):
    """The provider's server cannot be reached."""


class BadRequestError(ProviderError):
    """An HTTP 400 response that matches no more specific error."""


class ToolsUnsupportedError(ProviderError):
    """The model or its server does not support tools. The same request may work without them."""

    remedy: Remedy = "model"


class InvalidSignatureError(ProviderError):
    """The provider rejects the signature of reasoning that was sent back to it."""


class PrefixMismatchError(InvalidSignatureError):
    """The reasoning is bound to the request prefix that preceded it, which has since changed."""


class RequestTooLargeError(ProviderError):
    """The request body exceeds a byte limit of the server or of a gateway."""

    remedy: Remedy = "context"


class ContextOverflowError(ProviderError):
    """The prompt exceeds the context window. The sizes are set if the server states them."""

    remedy: Remedy = "context"

    def __init__(
        self,
        message: str,
        *,
        details: str = "",
        window_tokens: int | None = None,
        sent_tokens: int | None = None,
    ) -> None:
        super().__init__(message, details=details)
        self.window_tokens = window_tokens
        self.sent_tokens = sent_tokens
