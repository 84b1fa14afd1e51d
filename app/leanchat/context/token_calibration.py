"""Converts token estimates to a model's tokens, using the count in its latest response."""

from collections.abc import Sequence
from dataclasses import dataclass

from leanchat.core.messages import Message
from leanchat.core.model import Model
from leanchat.core.tokens import estimate_non_ascii_tokens, estimate_tokens

MIN_UNREPORTED_RATIO = 0.6
"""The lowest `token_ratio` for messages that no response has counted, which may be denser."""

_MIN_RATIO = 0.25
"""A count below this fraction of the estimate does not cover the whole prompt."""
_MAX_RATIO = 4
_MAX_REJECTED_COUNTS = 20


@dataclass(frozen=True)
class TokenCalibration:
    """A linear fit of the model's token count: `overhead_tokens + token_ratio * estimate`."""

    is_local: bool
    token_ratio: float = 1.0
    overhead_tokens: float = 0.0
    """What the server adds to any request, such as its chat template."""
    reported_through: int = 0
    """The last position that the reported count covers, or 0 if there is none."""
    reported_tokens: int = 0
    """The size of that request, before the server's clearing."""
    server_cleared_tokens: int = 0

    def convert_total(self, estimated_tokens: int) -> float:
        """Return the model's count of a request whose estimate is `estimated_tokens`."""
        return self.overhead_tokens + self.token_ratio * estimated_tokens

    def count_new_tokens(self, text: str) -> float:
        """Return a conservative count for text that no response has counted."""
        tokens = estimate_tokens(text)
        return max(tokens * self.token_ratio, tokens + compute_margin_tokens(text, self.is_local))


def compute_margin_tokens(text: str, is_local: bool) -> int:
    """Return the tokens that non-ASCII characters may need beyond their estimate.

    Each counts as at least one token. The small vocabularies of local models encode them as bytes,
    at nearly one token per byte.
    """
    if text.isascii():
        return 0
    non_ascii_count = len(text) - len(text.encode("ascii", "ignore"))
    continuation_bytes = len(text.encode(errors="replace")) - len(text)
    tokens = 1.3 * continuation_bytes - 0.2 * non_ascii_count if is_local else non_ascii_count
    return max(0, round(tokens - estimate_non_ascii_tokens(text)))


def compute_calibration(history: Sequence[Message], model: Model) -> TokenCalibration:
    rejected_count = 0
    for message in reversed(history):
        reply = message.reply
        if not (reply and reply.prompt_tokens and reply.is_from_model(model)):
            continue
        cleared, estimated = reply.server_cleared_tokens, reply.request.estimated_tokens
        reported = reply.prompt_tokens + cleared
        if 0 < _MIN_RATIO * estimated <= reported and not reply.truncation_suspected:
            ratio, overhead = _fit_ratio_and_overhead(model, reported, estimated)
            return TokenCalibration(
                model.local, ratio, overhead, message.position - 1, reported, cleared
            )
        if (rejected_count := rejected_count + 1) == _MAX_REJECTED_COUNTS:
            break
    return TokenCalibration(model.local)


def _fit_ratio_and_overhead(model: Model, reported: int, estimated: int) -> tuple[float, float]:
    if reported <= estimated:
        return reported / estimated, 0
    # A small request is mostly overhead, which must not multiply the large result that follows.
    damping = min(1000, model.window_tokens // 16)
    ratio = min((reported + damping) / (estimated + damping), _MAX_RATIO)
    overhead = min(reported - ratio * estimated, damping * _MAX_RATIO)
    return ratio, overhead
